"""Converting passages to a `Corpus`: their words, tag labels, and targets with candidate senses."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from lexcli.senses.priors import expand_candidates
from lexcli.senses.spans import Span, align_annotations, find_phrases
from lexcli.senses.tokenization import Window, WindowTokenizer
from lexcli.senses.words import AUXILIARIES, FUNCTION_WORDS
from lexcli.storage.arrays import Array
from lexcli.training.senses.corpus import (
    NO_CANDIDATES,
    UNKNOWN_JOIN,
    UNLABELLED,
    Candidates,
    Corpus,
    Labels,
    Phrases,
    Sentences,
    Targets,
    Words,
)
from lexcli.types import (
    FUNCTION_WORD,
    PARTS_OF_SPEECH,
    POS_LABELS,
    PROPER_NAME,
    Annotation,
    EntryId,
    InstanceId,
    Passage,
)
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries, find_entries_with_pos
from lexcli.wordnet.normalization import normalize_form

type _AlignedAnnotations = Sequence[tuple[Annotation, int, int]]  # with start and stop word indices


def _create_join_labels(
    window: Window,
    annotations: _AlignedAnnotations,
    phrases: Sequence[Span],
    *,
    is_fully_annotated: bool,
) -> list[int]:
    """Label each non-initial word of a possible multiword with whether the corpus joins it.

    A corpus that annotates only some words shows which phrases are joined, but not which are not.
    """
    pos_by_joined_word = {
        word_index: annotation.pos
        for annotation, start, stop in annotations
        for word_index in range(start + 1, stop)
    }
    labels = [UNLABELLED] * len(window.words)
    for phrase in phrases:
        for word_index in range(phrase.start + 1, phrase.stop):
            is_joined = word_index in pos_by_joined_word
            if pos_by_joined_word.get(word_index) != PROPER_NAME:
                labels[word_index] = is_joined if is_joined or is_fully_annotated else UNKNOWN_JOIN
    return labels


def _create_pos_labels(
    window: Window, annotations: _AlignedAnnotations, *, is_fully_annotated: bool
) -> list[int]:
    """Label each word with its part of speech.

    A corpus that annotates only content words would bias the tagger against function words in its
    genre. There, function words are labelled from a list, and possible auxiliaries not at all.
    """
    labels = [UNLABELLED] * len(window.words)
    if annotations and not is_fully_annotated:
        function_word_label = POS_LABELS.index(FUNCTION_WORD)
        labels = [
            function_word_label if word.form in FUNCTION_WORDS else UNLABELLED
            for word in window.words
        ]
    for annotation, start, stop in annotations:
        is_reliable = is_fully_annotated or annotation.lemma not in AUXILIARIES
        if is_reliable and annotation.pos in POS_LABELS:
            labels[start:stop] = [POS_LABELS.index(annotation.pos)] * (stop - start)
    return labels


def _create_soft_labels(annotation: Annotation, candidates: Sequence[int]) -> list[float]:
    """Return the distribution of the annotation's soft labels over `candidates`, or else zeros.

    A label's probability is divided among its keys. Keys that are not candidates are ignored.
    """
    probabilities = dict.fromkeys(candidates, 0.0)
    for sense_keys, probability in annotation.soft_labels:
        senses = probabilities.keys() & map(load_wordnet().find_sense, sense_keys)
        for sense in senses:
            probabilities[sense] += probability / len(senses)
    total = sum(probabilities.values()) or 1
    return [probability / total for probability in probabilities.values()]


class _CorpusBuilder:
    """Accumulates the columns of a `Corpus`. The arguments are those of `create_corpus`."""

    def __init__(self, *, uses_gold_lemma: bool, is_distilled: bool) -> None:
        self._uses_gold_lemma = uses_gold_lemma
        self._is_distilled = is_distilled
        self._spelling_indices = defaultdict[str, int](count().__next__)
        self._list_indices: dict[tuple[str, tuple[EntryId, ...]], int] = {}
        self._list_senses: list[list[int]] = []
        self._spellings = array("i")
        self._pos_labels = array("b")
        self._join_labels = array("b")
        self._gold_mask = array("b")
        self._soft_labels = array("f")
        self._sentences: list[tuple[int, bool]] = []
        self._phrases: list[tuple[int, int, int]] = []
        self._targets: list[tuple[int, int, int, int, int]] = []
        self.target_ids: list[InstanceId] = []

    def _get_list_index(self, form: str, entries: tuple[EntryId, ...]) -> int:
        if (form, entries) not in self._list_indices:
            self._list_indices[form, entries] = len(self._list_senses)
            self._list_senses.append([*chain(*map(load_wordnet().get_senses, entries))])
        return self._list_indices[form, entries]

    def _add_target(self, text: str, annotation: Annotation, start: int, stop: int) -> None:
        wordnet = load_wordnet()
        senses = map(wordnet.find_sense, annotation.sense_keys)
        gold_senses = [sense for sense in senses if sense is not None]
        if not gold_senses:
            return
        form = normalize_form(text[annotation.start : annotation.end])
        form_entries = () if self._uses_gold_lemma else find_entries_with_pos(form, annotation.pos)
        entries = tuple(sorted({*form_entries, *map(wordnet.get_entry, gold_senses)}))
        list_index = self._get_list_index(form, entries)
        candidates = self._list_senses[list_index]
        gold_mask = [sense in gold_senses for sense in candidates]
        if all(gold_mask):
            return
        gold_sense = candidates[gold_mask.index(True)]
        start_index = len(self._spellings) + start
        self._targets.append(
            (start_index, stop - start, list_index, len(self._gold_mask), gold_sense)
        )
        self._gold_mask.extend(gold_mask)
        self._soft_labels.extend(_create_soft_labels(annotation, candidates))
        self.target_ids.append(annotation.id)

    def add_sentence(
        self,
        passage: Passage,
        window: Window,
        *,
        continues_document: bool,
        is_fully_annotated: bool,
    ) -> None:
        annotations = list(align_annotations(window, passage.annotations or ()))
        for annotation, start, stop in annotations:
            if annotation.sense_keys:
                self._add_target(passage.text, annotation, start, stop)
        phrases = []
        has_multiword = any(stop > start + 1 for _, start, stop in annotations)
        if is_fully_annotated or has_multiword or self._is_distilled:
            phrases = [phrase for start in window.core for phrase in find_phrases(window, start)]
        if self._is_distilled:
            self._phrases += [
                (len(self._spellings) + start, stop - start, self._spelling_indices[form])
                for start, stop, form in phrases
            ]
        self._pos_labels.extend(
            _create_pos_labels(window, annotations, is_fully_annotated=is_fully_annotated)
        )
        self._join_labels.extend(
            _create_join_labels(window, annotations, phrases, is_fully_annotated=is_fully_annotated)
        )
        self._spellings.extend([self._spelling_indices[word.spelling] for word in window.words])
        self._sentences.append((len(window.words), continues_document))

    def _list_candidates_by_spelling(self) -> Array:
        lists = np.full((len(self._spelling_indices), len(PARTS_OF_SPEECH)), NO_CANDIDATES)
        wordnet = load_wordnet()
        for spelling, index in self._spelling_indices.items() if self._is_distilled else ():
            form = normalize_form(spelling)
            for pos in {*map(wordnet.get_pos, find_entries(form))}:
                entries = tuple(sorted(find_entries_with_pos(form, pos)))
                if sum(len(wordnet.get_senses(entry)) for entry in entries) > 1:
                    lists[index, PARTS_OF_SPEECH.index(pos)] = self._get_list_index(form, entries)
        return lists

    def build(self) -> Corpus:
        lists_by_spelling = self._list_candidates_by_spelling()
        candidates = expand_candidates(self._list_indices)
        sentences = np.array(self._sentences, np.int64).reshape(-1, 2).T.copy()
        phrases = np.array(self._phrases, np.int64).reshape(-1, 3).T.copy()
        targets = np.array(self._targets, np.int64).reshape(-1, 5).T.copy()
        return Corpus(
            vocabulary=list(self._spelling_indices),
            words=Words(
                spellings=np.array(self._spellings),
                pos_labels=np.array(self._pos_labels),
                join_labels=np.array(self._join_labels),
            ),
            sentences=Sentences(lengths=sentences[0], continues_document=sentences[1] > 0),
            phrases=Phrases(starts=phrases[0], lengths=phrases[1], spellings=phrases[2]),
            targets=Targets(
                starts=targets[0],
                lengths=targets[1],
                candidate_lists=targets[2],
                label_starts=targets[3],
                gold_senses=targets[4],
                source_indices=np.zeros(len(self._targets), np.int16),
                weights=np.ones(len(self._targets), np.float32),
            ),
            labels=Labels(
                gold_mask=np.array(self._gold_mask, bool),
                soft_labels=np.array(self._soft_labels, np.float32),
            ),
            candidates=Candidates(senses=candidates.senses, prior_features=candidates.features),
            list_lengths=np.array([*map(len, self._list_senses)], np.int64),
            lists_by_spelling=lists_by_spelling,
        )


def create_corpus(
    passages: Sequence[Passage],
    window_tokenizer: WindowTokenizer,
    *,
    uses_gold_lemma: bool,
    is_distilled: bool = False,
) -> tuple[Corpus, list[InstanceId]]:
    """Return the corpus of `passages`, and the annotation id of each of its targets.

    Args:
        passages: The passages of one source.
        window_tokenizer: Splits untagged passages into sentences, and long sentences into windows.
        uses_gold_lemma: Whether the candidates are only the gold lemma's senses, as in the test
            sets. Otherwise they are the senses of every lemma of the word form, as in plain text.
        is_distilled: Whether to list the candidates of every word and phrase, for a teacher.
    """
    builder = _CorpusBuilder(uses_gold_lemma=uses_gold_lemma, is_distilled=is_distilled)
    is_fully_annotated = any(
        annotation.pos == FUNCTION_WORD
        for passage in passages
        for annotation in passage.annotations or ()
    )
    previous_document = None
    for passage in passages:
        continues_document = passage.document is not None and passage.document == previous_document
        is_untagged = passage.annotations is None
        for window in window_tokenizer.split_windows(passage.text, split_sentences=is_untagged):
            builder.add_sentence(
                passage,
                window,
                continues_document=continues_document and window.core.start == 0,
                is_fully_annotated=is_fully_annotated,
            )
            continues_document = True
            previous_document = passage.document
    return builder.build(), builder.target_ids
