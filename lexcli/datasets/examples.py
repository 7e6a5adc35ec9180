"""WordNet's example sentences as a sense-tagged corpus."""

import re
from collections.abc import Collection, Iterator

from lexcli.types import Annotation, Passage, SenseId, SynsetId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

_WORD = re.compile(r"[^\W_]+")


def find_occurrences(
    text: str, senses: Collection[SenseId], *, inflected: bool = True
) -> Iterator[Annotation]:
    """Yield an annotation for each span that is a form of one of `senses`, longest span first.

    Args:
        text: The text to search.
        senses: The senses whose lemmas to find.
        inflected: Whether inflected forms match as well as the lemma itself.
    """
    wordnet = load_wordnet()
    sense_by_entry = {wordnet.get_entry(sense): sense for sense in senses}
    word_spans = [match.span() for match in _WORD.finditer(text)]
    word_counts = {len(_WORD.findall(wordnet.get_lemma(entry))) for entry in sense_by_entry}
    for word_count in sorted(word_counts, reverse=True):
        for (start, _), (_, end) in zip(word_spans, word_spans[word_count - 1 :], strict=False):
            form = normalize_form(text[start:end])
            for entry in filter(sense_by_entry.__contains__, find_entries(form)):
                lemma = wordnet.get_lemma(entry)
                if inflected or normalize_hyphens(lemma) == normalize_hyphens(form):
                    keys = (wordnet.get_sense_key(sense_by_entry[entry]),)
                    yield Annotation(start, end, lemma, wordnet.get_pos(entry), sense_keys=keys)
                    break


def read_wordnet_examples() -> Iterator[Passage]:
    """Yield each example that contains a lemma of its synset, with that lemma annotated."""
    wordnet = load_wordnet()
    for synset in map(SynsetId, range(len(wordnet.lexfiles))):
        for index, text in enumerate(wordnet.get_examples(synset)):
            if annotation := next(find_occurrences(text, wordnet.get_members(synset)), None):
                yield Passage(text, f"{synset}-{index}", annotations=(annotation,))


def find_sense_example(sense: SenseId, *, inflected: bool) -> tuple[str, Annotation] | None:
    """Return the first example of the synset of `sense` that contains its lemma, and the span."""
    wordnet = load_wordnet()
    for text in wordnet.get_examples(wordnet.get_synset(sense)):
        for annotation in find_occurrences(text, [sense], inflected=inflected):
            return text, annotation
    return None
