"""Converting text to the encoder's input: sentences, split into overlapping windows of tokens."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from lexcli.senses.word_splitting import (
    CLOSING_PUNCTUATION,
    SENTENCE_TERMINATORS,
    TREEBANK_ESCAPES,
    WORD_PATTERN,
    expand_clipped_form,
)
from lexcli.types import CAPITAL, LOWER, UPPER
from lexcli.wordnet.morphology import FORM_CACHE_SIZE
from lexcli.wordnet.normalization import normalize_characters, normalize_form

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MAX_WINDOW_TOKEN_COUNT = 192
OVERLAP_TOKEN_COUNT = 32  # the minimum context of a target on each side of a window boundary
_MAX_WORD_TOKEN_COUNT = 8
_MAX_WORD_LENGTH = 100


class Word(NamedTuple):
    """A word or punctuation mark: its normalized form, subword tokens and letter case."""

    form: str
    token_ids: tuple[int, ...]
    case: int
    spelling: str  # `WindowTokenizer.get_word` of any tokenizer accepts it


class Window(NamedTuple):
    """Words that are encoded together. Those in `core` may be targets; the others are context."""

    words: list[Word]
    spans: list[tuple[int, int]]  # the character offsets of each word
    core: range  # word indices
    token_ids: list[int]
    cases: list[int]  # of each token
    word_starts: list[int]  # each word's first token index, then the index after the last word

    def get_form(self, index: int) -> str:
        """Return the form of word `index`, or a full stop past the last word."""
        return self.words[index].form if index < len(self.words) else "."


class WindowTokenizer:
    """Splits text into windows for the encoder that `tokenizer` belongs to."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer = tokenizer
        sample = tokenizer.encode("a")
        indices = [i for i, is_special in enumerate(sample.special_tokens_mask) if not is_special]
        self.prefix_ids = sample.ids[: indices[0]]
        self.suffix_ids = sample.ids[indices[-1] + 1 :]
        self.get_word = lru_cache(FORM_CACHE_SIZE)(self._create_word)

    def _create_word(self, spelling: str) -> Word:
        token_ids = self._encode_word(
            normalize_characters(TREEBANK_ESCAPES.get(spelling, spelling))
        )
        case = CAPITAL if spelling[0].isupper() else LOWER
        if len(spelling) > 1 and spelling.isupper():
            case = UPPER
        form = normalize_form(spelling) or spelling
        return Word(form, token_ids or self._encode_word("*"), case, spelling)

    def _encode_word(self, spelling: str) -> tuple[int, ...]:
        token_ids = self._tokenizer.encode(f" {spelling}", add_special_tokens=False).ids
        return tuple(token_ids[:_MAX_WORD_TOKEN_COUNT])

    def split_windows(self, text: str, *, split_sentences: bool = True) -> Iterator[Window]:
        """Yield windows whose cores cover each word of `text` once.

        Args:
            text: The text.
            split_sentences: Start a new window, with no overlap, at each sentence.
        """
        words: list[Word] = []
        spans: list[tuple[int, int]] = []
        token_count = 0
        core_start = 0
        follows_terminator = False
        for match in WORD_PATTERN.finditer(text):
            if match.lastgroup == "terminal_code":
                continue
            spelling = match[0]
            is_terminator = spelling in SENTENCE_TERMINATORS
            gap = text[spans[-1][1] : match.start()] if split_sentences and words else ""
            if gap and ((follows_terminator and not is_terminator) or gap.count("\n") > 1):
                yield self.create_window(words, spans, range(core_start, len(words)))
                words = []
                spans = []
                token_count = 0
                core_start = 0
            follows_terminator = is_terminator or (
                follows_terminator and spelling in CLOSING_PUNCTUATION
            )
            if match.lastgroup == "clipped":
                spelling = expand_clipped_form(match)
            word = self.get_word(spelling[:_MAX_WORD_LENGTH])
            if token_count + len(word.token_ids) > MAX_WINDOW_TOKEN_COUNT:
                core_stop = _find_overlap_start(words, len(words))
                yield self.create_window(words, spans, range(core_start, core_stop))
                overlap_start = _find_overlap_start(words, core_stop)
                words = words[overlap_start:]
                spans = spans[overlap_start:]
                core_start = core_stop - overlap_start
                token_count = sum(len(w.token_ids) for w in words)
            words.append(word)
            spans.append(match.span())
            token_count += len(word.token_ids)
        if words:
            yield self.create_window(words, spans, range(core_start, len(words)))

    def create_window(self, words: list[Word], spans: list[tuple[int, int]], core: range) -> Window:
        """Return the window of `words`. The arguments are the fields of `Window`."""
        token_counts = [len(word.token_ids) for word in words]
        word_starts = list(accumulate(token_counts, initial=len(self.prefix_ids)))
        return Window(words, spans, core, *self.encode_words(words), word_starts)

    def encode_words(self, words: Sequence[Word]) -> tuple[list[int], list[int]]:
        """Return the token ids of `words` between the special tokens, and each token's case."""
        token_ids = [token_id for word in words for token_id in word.token_ids]
        cases = [word.case for word in words for _ in word.token_ids]
        return (
            self.prefix_ids + token_ids + self.suffix_ids,
            [LOWER] * len(self.prefix_ids) + cases + [LOWER] * len(self.suffix_ids),
        )


def _find_overlap_start(words: list[Word], end_index: int) -> int:
    """Return the index of the word that starts `OVERLAP_TOKEN_COUNT` tokens before `end_index`."""
    start_index = end_index
    token_count = 0
    while token_count < OVERLAP_TOKEN_COUNT:
        start_index -= 1
        token_count += len(words[start_index].token_ids)
    return start_index
