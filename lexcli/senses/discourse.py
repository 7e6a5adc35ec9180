"""One sense per discourse: a noun tends to keep its sense (Gale, Church and Yarowsky 1992).

On dev data, the same prior lowers the score for other parts of speech. It applies only to a model
whose encoder reads one sentence at a time.
"""

from math import exp

from lexcli.senses.config import DECODING
from lexcli.senses.inventory import Sense, get_sense_pos
from lexcli.senses.scoring import SenseDistribution
from lexcli.senses.tokenization import Window
from lexcli.types import PartOfSpeech


class Discourse:
    """The history of the noun senses in the earlier windows of one document."""

    def __init__(self) -> None:
        self._decayed_counts: dict[Sense, float] = {}
        self._window: Window | None = None
        self._window_distributions: list[SenseDistribution] = []

    def rescore_senses(self, window: Window, distribution: SenseDistribution) -> SenseDistribution:
        """Return the `distribution` of a target in `window`, shifted towards its earlier senses."""
        if window is not self._window:
            self._start_window(window)
        self._window_distributions.append(distribution)
        senses, probabilities = distribution
        if self._decayed_counts.keys().isdisjoint(senses):
            return distribution
        counts = [self._decayed_counts.get(sense, 0.0) for sense in senses]
        weight = DECODING.discourse_weight / (1 + sum(counts))
        scores = [p * exp(weight * count) for p, count in zip(probabilities, counts, strict=True)]
        total = sum(scores)
        return SenseDistribution(senses, [score / total for score in scores])

    def _start_window(self, window: Window) -> None:
        for senses, probabilities in self._window_distributions:
            for sense, probability in zip(senses, probabilities, strict=True):
                if get_sense_pos(sense) != PartOfSpeech.NOUN:
                    break  # nouns come first
                count = self._decayed_counts.get(sense, 0.0)
                self._decayed_counts[sense] = DECODING.discourse_decay * count + probability
        self._window = window
        self._window_distributions = []
