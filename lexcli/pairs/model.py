"""The public pair model: WordNet lookup followed by a `PairScorer`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched, chain
from pathlib import Path
from typing import Any

import numpy as np

from lexcli.errors import InputError, UsageError
from lexcli.io.probability_column import CODE_SCALE, MISSING_CODE, ProbabilityColumn
from lexcli.pairs.blending import BlendedScorer, open_blend_partner
from lexcli.pairs.scorers import CrossScorer, PairScorer, VectorScorer
from lexcli.pairs.wordnet_lookup import look_up_pairs
from lexcli.records import (
    RELATION_FIELDS,
    PairRecord,
    RecordColumns,
    get_field_names,
    iterate_records,
)
from lexcli.runtime.session import map_in_threads
from lexcli.storage.arrays import Array
from lexcli.storage.model_directory import TOKENIZER_FILE, ModelDirectory, open_model
from lexcli.types import LABELS
from lexcli.validation import (
    check_boolean,
    check_model_name,
    check_positive_integer,
    check_probability,
    check_signature,
    is_missing,
    iterate_items,
    parse_fields,
)
from lexcli.wordnet.database import parse_pos

PairInput = Sequence[str] | Mapping[str, Any]
_DEFAULT_FIELDS = get_field_names(PairRecord)


class _MissingWord(str):
    """Stands for None or NaN: it is scored as the empty string, and reported as None."""


class PairModel:
    """A classifier of word pairs as antonyms, synonyms or neither.

    Create one with `PairModel.load`. An instance is thread-safe, and it can be pickled for another
    process, which reloads it from its directory.

    Attributes:
        labels: The labels that the model was trained on: `antonym`, `synonym` and, for a three-way
            model, `neither`.
        directory: The model's directory and manifest.
        source_directories: `directory`, followed by that of the default model if it is blended in.
        scorer: The component that computes the probabilities.
    """

    @check_signature
    def __init__(self, directory: ModelDirectory, scorer: PairScorer | None = None) -> None:
        """Open the model in `directory`. A given `scorer` replaces its own, without blending."""
        if not isinstance(directory, ModelDirectory):
            raise UsageError(
                f"directory is {directory!r:.60}: call PairModel.load(name) to load a model"
            )
        self.directory = directory
        self.source_directories = [directory]
        self.scorer: PairScorer
        if scorer:
            self.scorer = scorer
        elif TOKENIZER_FILE not in directory.manifest.files:
            self.scorer = VectorScorer(directory)
        elif not directory.manifest.recipe.get("blend"):
            self.scorer = CrossScorer(directory)
        else:
            partner = open_blend_partner(directory)
            self.source_directories.append(partner)
            self.scorer = BlendedScorer(CrossScorer(directory), VectorScorer(partner))
        self.labels = tuple(self.scorer.labels)

    @classmethod
    @check_signature
    def load(cls, name: str | Path = "default") -> PairModel:
        """Load a pair model.

        Args:
            name: The name of a shipped model (`default` or `accurate`), or a model directory.

        Returns:
            The model, with its files verified against the manifest's checksums.

        Raises:
            LexcliError: `name` is invalid, the model is missing or corrupt, or it is an adapter
                whose first use needs the `train` extra.
        """
        check_model_name("name", name)
        return cls(open_model("pairs", name))

    def __reduce__(self) -> tuple[object, tuple[Path]]:
        return type(self).load, (self.directory.path.resolve(),)

    @check_signature
    def predict(
        self,
        pairs: Iterable[PairInput],
        pos: str | None = None,
        lexicon: bool = True,  # noqa: FBT001, FBT002
        jobs: int | None = None,
        min_p: float = 0.0,
        *,
        fields: Sequence[str] | None = None,
    ) -> Iterator[PairRecord]:
        """Classify pairs lazily, in batches.

        Args:
            pairs: Sequences of two words, mappings with `word1` and `word2`, or a pandas DataFrame
                with those columns. A word that is None or NaN gives `unknown`, with a reason.
            pos: The part of speech to which WordNet lookups are limited: `noun`, `verb`, `adj` or
                `adv`. By default, all four.
            lexicon: Whether a pair that WordNet lists as antonyms or synonyms gets that label,
                with probability 1, instead of the model's.
            jobs: The number of threads; by default, one per core.
            min_p: The probability below which the label, or the relation, becomes `unknown`.
            fields: The fields of each record, in order; also `relation` and `p_relation`. Except
                for antonyms, these come from a network over the `default` model and WordNet.

        Returns:
            An iterator with one record per pair, in input order. Its keys are `word1`, `word2`,
            `label`, `p_antonym`, `p_synonym`, `p_neither`, `source` (`lexicon` or `model`) and
            `reason`. A pair with an out-of-vocabulary word has the label `unknown`, and None for
            its probabilities and source.

        Raises:
            LexcliError: An argument is invalid or, during iteration, an item is not a pair.
        """
        items = iterate_items("pairs", pairs)
        pos = parse_pos(pos)
        check_boolean("lexicon", lexicon)
        check_positive_integer("jobs", jobs, optional=True)
        check_probability("min_p", min_p)
        names = parse_fields(fields, PairRecord) or _DEFAULT_FIELDS

        def predict_chunk(chunk: Sequence[tuple[str, str]]) -> Iterator[PairRecord]:
            columns = self.predict_columns(
                *zip(*chunk, strict=True),
                pos=pos,
                lexicon=lexicon,
                min_p=min_p,
                jobs=jobs,
                include_relation=not set(names).isdisjoint(RELATION_FIELDS),
            )
            return iterate_records({name: columns[name] for name in names})

        chunks = batched(map(_parse_pair, items), self.scorer.chunk_size)
        return chain.from_iterable(map(predict_chunk, chunks))

    def compute_probabilities(
        self, first_words: Sequence[str], second_words: Sequence[str], jobs: int | None = 1
    ) -> Array:
        """Compute the scorer's probabilities, without WordNet lookup or rounding.

        Args:
            first_words: The first word of each pair.
            second_words: The second word of each pair.
            jobs: The number of threads, or None for one per core.

        Returns:
            An array with a row per pair and a column per label of `labels`. The row of a pair with
            an out-of-vocabulary word is zero.
        """

        def score_batch(start: int) -> Array:
            batch = slice(start, start + self.scorer.batch_size)
            return self.scorer.score_pairs(first_words[batch], second_words[batch])

        starts = range(0, len(first_words), self.scorer.batch_size)
        batches = map_in_threads(score_batch, starts, jobs)
        return np.concatenate([np.zeros((0, len(self.labels))), *batches])

    def predict_columns(
        self,
        first_words: Sequence[str],
        second_words: Sequence[str],
        *,
        pos: str | None,
        lexicon: bool,
        min_p: float,
        jobs: int | None,
        include_relation: bool = False,
    ) -> RecordColumns:
        """Classify one chunk of pairs, without validating the arguments.

        Args:
            first_words: The first word of each pair.
            second_words: The second word of each pair.
            pos: As in `predict`.
            lexicon: As in `predict`.
            min_p: As in `predict`.
            jobs: As in `predict`.
            include_relation: Whether to append `relation` and `p_relation` to the default fields.

        Returns:
            The records of `predict` as one sequence per field.
        """
        pair_count = len(first_words)
        lookups = look_up_pairs(first_words, second_words, pos) if lexicon else {}
        probabilities = self._score_unlisted_pairs(first_words, second_words, list(lookups), jobs)
        codes = np.full((len(LABELS), pair_count), MISSING_CODE)
        codes[: len(self.labels)] = np.rint(probabilities.T * CODE_SCALE)
        confidences = codes.max(0) / CODE_SCALE
        labels = np.array(self.labels, object)[probabilities.argmax(1)].tolist()
        given_words: list[Sequence[str | None]] = [first_words, second_words]
        has_missing_words = False
        sources: list[str | None] = ["model"] * pair_count
        reasons: list[str | None] = [None] * pair_count
        is_unscored = confidences == 0
        for index in (is_unscored | (confidences < min_p)).nonzero()[0].tolist():
            if index in lookups:
                labels[index], reasons[index] = lookups[index]
                sources[index] = "lexicon"
            elif confidences[index]:
                reasons[index] = f"{labels[index]} is likeliest, but below {min_p}"
                labels[index] = "unknown"
            else:
                reasons[index] = self._describe_unknown_pair(
                    first_words[index], second_words[index]
                )
                labels[index] = "unknown"
                sources[index] = None
                has_missing_words |= not (first_words[index] and second_words[index])
        if has_missing_words:
            given_words = [
                [None if isinstance(word, _MissingWord) else word for word in words]
                for words in given_words
            ]
        np.copyto(codes, MISSING_CODE, where=is_unscored)
        if lookups:
            listed_labels = np.array([label for label, _ in lookups.values()])
            codes[:, list(lookups)] = CODE_SCALE * (listed_labels == np.array(LABELS)[:, None])
        columns = (*given_words, labels, *map(ProbabilityColumn, codes), sources, reasons)
        records: RecordColumns = dict(zip(_DEFAULT_FIELDS, columns, strict=True))
        if include_relation:
            from lexcli.pairs.relations import load_relation_classifier

            records |= load_relation_classifier().predict_columns(
                records, pos=pos, lexicon=lexicon, min_p=min_p, jobs=jobs
            )
        return records

    def _score_unlisted_pairs(
        self,
        first_words: Sequence[str],
        second_words: Sequence[str],
        listed_indices: list[int],
        jobs: int | None,
    ) -> Array:
        """Return the result of `compute_probabilities`, but zeros at sorted `listed_indices`."""
        if not listed_indices:
            return self.compute_probabilities(first_words, second_words, jobs)
        unlisted_first_words = list(first_words)
        unlisted_second_words = list(second_words)
        for index in reversed(listed_indices):
            del unlisted_first_words[index], unlisted_second_words[index]
        probabilities = np.zeros((len(first_words), len(self.labels)))
        probabilities[np.delete(np.arange(len(first_words)), listed_indices)] = (
            self.compute_probabilities(unlisted_first_words, unlisted_second_words, jobs)
        )
        return probabilities

    def _describe_unknown_pair(self, word1: str, word2: str) -> str:
        if not (word1 and word2):
            return f"word{2 if word1 else 1} is missing"
        words = [word for word in dict.fromkeys([word1, word2]) if not self.scorer.match_word(word)]
        return f"the model does not know {' or '.join(map(repr, words))}"


def parse_min_p(min_p: float) -> float:
    """Return the value of the `--min-p` option, or raise UsageError if it is no probability."""
    check_probability("--min-p", min_p)
    return min_p


def _parse_pair(item: object) -> tuple[str, str]:
    try:
        # The type tests spare dicts and tuples the slower test against an abstract class.
        if type(item) is dict or (type(item) is not tuple and isinstance(item, Mapping)):
            word1 = item["word1"]
            word2 = item["word2"]
        else:
            word1, word2 = item  # type: ignore[misc]
        if isinstance(word1, str) and isinstance(word2, str) and not isinstance(item, str):
            return word1, word2
        if is_missing(word1) or is_missing(word2):
            return _parse_pair([_MissingWord() if is_missing(w) else w for w in (word1, word2)])
    except KeyError, TypeError, ValueError:
        pass
    raise InputError(
        f"{item!r:.80} in pairs is not a pair: give two strings, or word1 and word2 by name"
    )
