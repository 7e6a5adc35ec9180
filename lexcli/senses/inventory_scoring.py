"""Scoring inventory senses together with WordNet's.

The logit of a sense without a row in the sense table is a weighted sum of the similarities
between a target's two vectors and those of the sense's prototype. That also applies to a WordNet
sense that has no row because it is the only sense of its lemma.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from lexcli.senses.config import INVENTORY
from lexcli.senses.inventory import InventorySense, load_modern_senses
from lexcli.senses.prototypes import PrototypeEncoder
from lexcli.senses.table import SenseScores, SenseTable
from lexcli.storage.arrays import Array
from lexcli.types import PARTS_OF_SPEECH, SenseId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries_with_pos

_ROW_CACHE_SIZE = 1 << 14
_SAMPLE_ROW_COUNT = 512  # of the table, to estimate its mean and scale
_CALIBRATION_SENSE_COUNT = 24
_CALIBRATION_STRIDE = 12  # spreads that sample over the alphabet
_MIN_CALIBRATION_TAG_COUNT = 20


def define_wordnet_sense(sense: SenseId) -> InventorySense:
    """Return a WordNet sense as the inventory row with its gloss and examples."""
    wordnet = load_wordnet()
    synset = wordnet.get_synset(sense)
    return InventorySense(
        id=wordnet.get_sense_key(sense),
        lemma=wordnet.get_sense_lemma(sense),
        pos=wordnet.get_sense_pos(sense),
        gloss=wordnet.get_definition(synset),
        examples=tuple(wordnet.get_examples(synset)),
    )


def list_shipped_definitions(table: SenseTable) -> Iterator[InventorySense]:
    """Yield the modern senses, and their competitors in WordNet that have no row in `table`."""
    for modern_sense in load_modern_senses():
        yield modern_sense
        for entry in find_entries_with_pos(modern_sense.lemma, modern_sense.pos):
            senses = np.array(load_wordnet().get_senses(entry))
            yield from map(define_wordnet_sense, senses[~table.find_rows(senses)[1]].tolist())


def _select_calibration_senses() -> list[SenseId]:
    """Return a fixed sample of frequent senses of ambiguous lemmas, each with two examples."""
    wordnet = load_wordnet()
    frequent_senses = np.flatnonzero(wordnet.sense_counts > _MIN_CALIBRATION_TAG_COUNT)
    return [
        sense
        for sense in map(SenseId, frequent_senses[::_CALIBRATION_STRIDE].tolist())
        if len(wordnet.get_examples(wordnet.get_synset(sense))) > 1
        and len(wordnet.get_senses(wordnet.get_entry(sense))) > 2
    ][:_CALIBRATION_SENSE_COUNT]


def _compute_bias(sense: InventorySense, log_count: float) -> float:
    """Return the bias of a sense whose lemma has `log_count`, the log of its WordNet tag count."""
    if sense.is_shipped:
        return INVENTORY.modern_bias - INVENTORY.modern_count_weight * log_count
    return INVENTORY.example_bias if sense.examples else INVENTORY.gloss_bias


class InventoryScorer:
    """Scores the senses that `table` has no row for, through their prototypes."""

    def __init__(self, table: SenseTable, prototype_encoder: PrototypeEncoder) -> None:
        self._table = table
        self._prototype_encoder = prototype_encoder
        self._get_row = lru_cache(_ROW_CACHE_SIZE)(self._build_row)

    @cached_property
    def _row_statistics(self) -> tuple[Array, float]:
        """The mean of the table's rows, and their mean distance from it."""
        sample = slice(None, None, max(1, len(self._table.vectors) // _SAMPLE_ROW_COUNT))
        rows = self._table.vectors[sample] * self._table.scales[sample, None]
        return rows.mean(0), float(np.linalg.norm(rows - rows.mean(0), axis=1).mean())

    @cached_property
    def _calibration_bias(self) -> float:
        """The correction for an encoder whose vectors of one sense are more or less alike.

        For some WordNet senses, it compares two logits of the first example: by the sense's
        prototype, and by its row in the table. The weights were fitted to the default network.
        """
        if self._prototype_encoder.precomputed_vectors:
            return 0.0
        table = self._table
        _, scale = self._row_statistics
        senses = _select_calibration_senses()
        margins = []
        for sense, row, has_row in zip(senses, *table.find_rows(np.array(senses)), strict=True):
            if has_row:
                definition = define_wordnet_sense(sense)
                held_out = definition._replace(gloss="", examples=definition.examples[:1])
                vectors = self._prototype_encoder.compute_prototype(held_out)
                built_row = self._build_row(definition._replace(examples=definition.examples[1:2]))
                table_logit = table.vectors[row] @ vectors[0] * table.scales[row]
                margins.append((built_row * vectors).sum() - table_logit)
        return INVENTORY.reference_margin * scale - float(np.mean(margins)) if margins else 0.0

    def _build_row(self, sense: InventorySense | SenseId) -> Array:
        """Return the weights of a target's vector and of its context's vector."""
        if not isinstance(sense, InventorySense):
            sense = define_wordnet_sense(sense)
        mean_row, scale = self._row_statistics
        weights = np.array(INVENTORY.similarity_weights, np.float32)
        row: Array = scale * weights @ self._prototype_encoder.compute_prototype(sense)
        row[0] += mean_row
        return row

    def score_added_senses(
        self,
        senses: Sequence[InventorySense],
        wordnet_scores: SenseScores,
        vector: Array,
        context_vector: Array,
    ) -> list[float]:
        """Return the logits of a target's inventory `senses`.

        Args:
            senses: The inventory senses.
            wordnet_scores: The target's WordNet senses. The logits of those that compete with
                `senses` and have no row are updated in place.
            vector: The target's vector, as `SenseTable.score_candidates` takes it.
            context_vector: The unit vector of the words around the target.
        """
        if len(senses) + len(wordnet_scores.senses) == 1:
            return [0.0]  # without encoding its prototype
        features = np.array([vector, context_vector * np.linalg.norm(vector)])

        def score_prototype(sense: InventorySense | SenseId) -> float:
            return float(np.vdot(self._get_row(sense), features)) + self._calibration_bias

        logits = []
        for sense in senses:
            is_rival = wordnet_scores.pos_indices == PARTS_OF_SPEECH.index(sense.pos)
            log_count = wordnet_scores.log_counts.max(where=is_rival, initial=0)
            logit = score_prototype(sense) + _compute_bias(sense, log_count)
            if is_rival.any():  # it inherits the prior that the lemma gives its WordNet senses
                logit += wordnet_scores.prior_logits[is_rival].max() - self._table.prior_weights[0]
            logits.append(logit)
            for index in np.flatnonzero(is_rival & ~wordnet_scores.has_row):
                bias = wordnet_scores.prior_logits[index] + INVENTORY.monosemous_bias
                rival = wordnet_scores.senses.item(index)
                wordnet_scores.logits[index] = score_prototype(rival) + bias
        return logits
