"""A training corpus as flat arrays of words and targets, independent of any tokenizer."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from lexcli.storage.arrays import Array
from lexcli.types import PARTS_OF_SPEECH

UNLABELLED = -100  # torch's default `ignore_index`
UNKNOWN_JOIN = -1  # the join label in a possible multiword, if the corpus does not decide it
NO_CANDIDATES = -1  # in place of the index of a candidate list


def compute_starts(lengths: Array) -> Array:
    """Return the first index of each of the consecutive segments that have these `lengths`."""
    starts: Array = lengths.cumsum(dtype=np.int64) - lengths
    return starts


def expand_ranges(starts: Array, lengths: Array) -> Array:
    """Return the concatenation of `range(start, start + length)` for each start and length."""
    offsets = np.repeat(starts - compute_starts(lengths), lengths)
    indices: Array = offsets + np.arange(len(offsets))
    return indices


@dataclass(frozen=True, kw_only=True)
class _Columns:
    """Arrays that have the same rows."""

    def select_rows(self, rows: Array) -> Self:
        """Return the rows that an index array or a mask selects."""
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of all `parts`."""
        names = (field.name for field in fields(cls))
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})


@dataclass(frozen=True, kw_only=True)
class Words(_Columns):
    """A row for each word.

    Attributes:
        spellings: An index into `Corpus.vocabulary`.
        pos_labels: An index into `POS_LABELS`, or `UNLABELLED`.
        join_labels: Whether the word continues a multiword, `UNKNOWN_JOIN` or `UNLABELLED`.
    """

    spellings: Array
    pos_labels: Array
    join_labels: Array


@dataclass(frozen=True, kw_only=True)
class Sentences(_Columns):
    """A row for each sentence: its word count, and whether it continues the previous row's text."""

    lengths: Array
    continues_document: Array


@dataclass(frozen=True, kw_only=True)
class Phrases(_Columns):
    """A row for each possible multiword: its word indices, and its form's index in `vocabulary`."""

    starts: Array
    lengths: Array
    spellings: Array


@dataclass(frozen=True, kw_only=True)
class Candidates(_Columns):
    """A row for each sense of each candidate list, with its `PRIOR_FEATURES`."""

    senses: Array
    prior_features: Array


@dataclass(frozen=True, kw_only=True)
class Labels(_Columns):
    """A row for each candidate of each target. `soft_labels` are zeros if a target has none."""

    gold_mask: Array
    soft_labels: Array


@dataclass(frozen=True, kw_only=True)
class Targets(_Columns):
    """A row for each ambiguous span, sorted by `starts`.

    Attributes:
        starts: The index of its first word.
        lengths: Its word count.
        candidate_lists: An index into `Corpus.list_lengths`.
        label_starts: The index of its first row in `Corpus.labels`.
        gold_senses: Its first gold sense.
        source_indices: The index of its training corpus, which selects the prior.
        weights: Its loss weight.
    """

    starts: Array
    lengths: Array
    candidate_lists: Array
    label_starts: Array
    gold_senses: Array
    source_indices: Array
    weights: Array


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Sentences, their words, and the targets among those.

    Attributes:
        vocabulary: The spellings of words and phrases.
        list_lengths: The number of rows of `candidates` in each candidate list.
        lists_by_spelling: [spelling, part of speech]; a candidate list, or `NO_CANDIDATES`. Like
            `phrases`, it is filled only for distillation.
    """

    vocabulary: list[str]
    words: Words
    sentences: Sentences
    phrases: Phrases
    targets: Targets
    labels: Labels
    candidates: Candidates
    list_lengths: Array
    lists_by_spelling: Array

    @cached_property
    def sentence_starts(self) -> Array:
        """The index of each sentence's first word."""
        return compute_starts(self.sentences.lengths)

    @cached_property
    def _list_starts(self) -> Array:
        return compute_starts(self.list_lengths)

    def select_candidates(self, candidate_lists: Array) -> tuple[Candidates, Array]:
        """Return the rows of these lists, and their mask in a padded [list, candidate] matrix."""
        lengths = self.list_lengths[candidate_lists]
        rows = expand_ranges(self._list_starts[candidate_lists], lengths)
        mask = np.arange(lengths.max(initial=1)) < lengths[:, None]
        return self.candidates.select_rows(rows), mask

    def find_targets(self, word_starts: Array, word_counts: Array) -> tuple[Array, Array]:
        """Return the first target's index and the number of targets in each range of words."""
        first_targets = self.targets.starts.searchsorted(word_starts)
        stop_targets = self.targets.starts.searchsorted(word_starts + word_counts)
        return first_targets, stop_targets - first_targets


def concatenate_corpora(corpora: Sequence[Corpus]) -> Corpus:
    """Return one corpus with the sentences of all `corpora`, in order."""
    vocabulary = [*dict.fromkeys(spelling for c in corpora for spelling in c.vocabulary)]
    spelling_indices = {spelling: index for index, spelling in enumerate(vocabulary)}
    lists_by_spelling = np.full((len(vocabulary), len(PARTS_OF_SPEECH)), NO_CANDIDATES, np.int32)
    words = []
    phrases = []
    targets = []
    word_count = 0
    list_count = 0
    label_count = 0
    for corpus in corpora:
        new_indices = np.array([spelling_indices[s] for s in corpus.vocabulary], np.int32)
        words.append(replace(corpus.words, spellings=new_indices[corpus.words.spellings]))
        phrases.append(
            replace(
                corpus.phrases,
                starts=corpus.phrases.starts + word_count,
                spellings=new_indices[corpus.phrases.spellings],
            )
        )
        targets.append(
            replace(
                corpus.targets,
                starts=corpus.targets.starts + word_count,
                candidate_lists=corpus.targets.candidate_lists + list_count,
                label_starts=corpus.targets.label_starts + label_count,
            )
        )
        lists = corpus.lists_by_spelling
        lists_by_spelling[new_indices] = np.where(lists == NO_CANDIDATES, lists, lists + list_count)
        word_count += len(corpus.words.spellings)
        list_count += len(corpus.list_lengths)
        label_count += len(corpus.labels.gold_mask)
    return Corpus(
        vocabulary=vocabulary,
        words=Words.concatenate(words),
        sentences=Sentences.concatenate([corpus.sentences for corpus in corpora]),
        phrases=Phrases.concatenate(phrases),
        targets=Targets.concatenate(targets),
        labels=Labels.concatenate([corpus.labels for corpus in corpora]),
        candidates=Candidates.concatenate([corpus.candidates for corpus in corpora]),
        list_lengths=np.concatenate([corpus.list_lengths for corpus in corpora]),
        lists_by_spelling=lists_by_spelling,
    )
