"""The probabilities of the candidate senses of many targets, computed on flat arrays.

A sense's probability is P(part of speech) * P(sense | part of speech). No operation mixes the
values of two targets, so a target's result does not depend on the others.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lexcli.senses.config import DECODING
from lexcli.senses.inventory import Sense
from lexcli.senses.inventory_scoring import InventoryScorer
from lexcli.senses.priors import expand_candidates
from lexcli.senses.prototypes import PrototypeEncoder
from lexcli.senses.table import SenseTable
from lexcli.senses.targets import Target
from lexcli.storage.arrays import Array
from lexcli.types import PARTS_OF_SPEECH

_POS_COUNT = len(PARTS_OF_SPEECH)


class SenseDistribution(NamedTuple):
    """The candidate senses of a target, by part of speech, and their probabilities."""

    senses: Sequence[Sense]
    probabilities: list[float]


def _normalize_logits(logits: Array, groups: Array, group_weights: Array) -> Array:
    """Return the softmax within each group, times the group's fraction of its target's weight.

    Args:
        logits: The logit of each sense.
        groups: For each sense, `target_index * _POS_COUNT + pos_index`.
        group_weights: The unnormalized probability of each group.
    """
    maxima = np.full(len(group_weights), -np.inf)
    np.maximum.at(maxima, groups, logits)
    scores = np.exp(logits - maxima[groups])
    scores *= group_weights[groups] / np.bincount(groups, scores)[groups]
    target_indices = groups // _POS_COUNT
    probabilities: Array = scores / np.bincount(target_indices, scores)[target_indices]
    return probabilities


class SenseScorer:
    """Scores the senses of WordNet together with those of an inventory.

    Attributes:
        table: The model's sense vectors.
        prototype_encoder: Encodes the senses that `table` lacks.
    """

    def __init__(self, table: SenseTable, prototype_encoder: PrototypeEncoder) -> None:
        self.table = table
        self.prototype_encoder = prototype_encoder
        self._inventory_scorer = InventoryScorer(table, prototype_encoder)

    def compute_distributions(
        self,
        targets: Sequence[Target],
        vectors: Array,
        pos_probabilities: Array,
        compute_context_vector: Callable[[int], Array],
    ) -> list[SenseDistribution]:
        """Return the distribution of each target.

        Args:
            targets: Each has entries or inventory senses.
            vectors: The mean of each target's token vectors.
            pos_probabilities: Each target's probabilities of `POS_LABELS`.
            compute_context_vector: Returns the unit vector of the words around a target, by index.
        """
        if self.table.uses_cosine:
            vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        candidates = expand_candidates((target.span.form, target.entries) for target in targets)
        scores = self.table.score_candidates(candidates, vectors)
        groups = candidates.target_indices * _POS_COUNT + scores.pos_indices
        group_log_counts = np.zeros(len(targets) * _POS_COUNT)
        np.maximum.at(group_log_counts, groups, scores.log_counts)

        senses: list[Sense] = scores.senses.tolist()
        added_groups = []
        added_logits = []
        for index, target in enumerate(targets):
            if added_senses := target.inventory_senses:
                senses += added_senses
                first_group = index * _POS_COUNT
                added_groups += [first_group + PARTS_OF_SPEECH.index(s.pos) for s in added_senses]
                added_logits += self._inventory_scorer.score_added_senses(
                    added_senses,
                    scores.get_slice(*candidates.target_indices.searchsorted([index, index + 1])),
                    vectors[index],
                    compute_context_vector(index),
                )
        groups = np.append(groups, np.array(added_groups, np.intp))
        pos_priors = np.exp(DECODING.pos_count_exponent * group_log_counts)
        group_weights = pos_probabilities[:, :_POS_COUNT].ravel() * pos_priors
        probabilities = _normalize_logits(
            np.append(scores.logits, added_logits), groups, group_weights
        )

        order = groups.argsort(stable=True)
        sorted_senses = [senses[index] for index in order.tolist()]
        sorted_probabilities = probabilities[order].tolist()
        bounds = groups[order].searchsorted(np.arange(len(targets) + 1) * _POS_COUNT).tolist()
        return [
            SenseDistribution(sorted_senses[start:stop], sorted_probabilities[start:stop])
            for start, stop in pairwise(bounds)
        ]
