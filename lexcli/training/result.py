"""The result of a training run. This module does not import torch."""

from typing import Any

import msgspec

type DatasetScores = dict[str, Any]  # the fields of `ScoreRecord`, and family-specific ones


class RunResult(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The scores of one run. `msgspec.field(name=...)` gives the keys of a stored run.

    Attributes:
        dev_f1: The F1 that model selection uses.
        dev_scores: The scores of each dev set, by its name. Pair runs have none.
        test_scores: The scores of each test set, by its name.
    """

    dev_f1: float = msgspec.field(name="dev_f1")
    dev_scores: dict[str, DatasetScores] = msgspec.field(name="devs", default_factory=dict)
    test_scores: dict[str, DatasetScores] = msgspec.field(name="tests")
