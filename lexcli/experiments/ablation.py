"""Ablation of a pair network's features, with a permutation test over seeds."""

from collections.abc import Sequence
from itertools import batched, combinations
from math import comb
from pathlib import Path
from typing import Any

import numpy as np

from lexcli.errors import UsageError
from lexcli.experiments.experiment import (
    GROUP_FIELDS,
    Experiment,
    RunGroup,
    compute_mean,
    get_test_scores,
    summarize_group,
)
from lexcli.records import DECIMAL_PLACES
from lexcli.training.pairs.recipe import FEATURES, PairRecipe

_MAX_PERMUTATION_COUNT = 20_000
SIGNIFICANCE_LEVEL = 0.05
PAIR_ABLATION_FIELDS = ("system", *GROUP_FIELDS, "change", "p", "within_noise")


def compute_permutation_p_value(scores1: Sequence[float], scores2: Sequence[float]) -> float:
    """Return the two-sided p-value of the difference of means; ties count as extreme.

    The test is exact for small samples, and otherwise uses seeded Monte Carlo sampling.
    """
    scores = np.array([*scores1, *scores2])
    if comb(len(scores), len(scores1)) <= _MAX_PERMUTATION_COUNT:
        samples = np.array(list(combinations(range(len(scores)), len(scores1))))
    else:
        sort_keys = np.random.default_rng(0).random((_MAX_PERMUTATION_COUNT, len(scores)))
        samples = sort_keys.argsort()[:, : len(scores1)]
    deviations = np.abs(scores[samples].mean(1) - scores.mean())
    return float((deviations >= abs(np.mean(scores1) - scores.mean()) - 1e-12).mean())


def _get_f1_scores(group: RunGroup) -> list[float]:
    return get_test_scores(group, "f1") or [result.dev_f1 for result in group.results]


def _compare_groups(group: RunGroup, baseline: RunGroup) -> dict[str, Any]:
    scores = _get_f1_scores(group)
    baseline_scores = _get_f1_scores(baseline)
    p_value = round(compute_permutation_p_value(scores, baseline_scores), DECIMAL_PLACES)
    return {
        "change": compute_mean([a - b for a, b in zip(scores, baseline_scores, strict=True)]),
        "p": p_value,
        "within_noise": p_value >= SIGNIFICANCE_LEVEL,
    }


def run_pair_ablation(experiment: Experiment, run_directory: Path | None) -> list[dict[str, Any]]:
    """Return records of the full model and of the model without each feature.

    `change` is the difference in test F1, or in dev F1 if there is no test data.

    Raises:
        UsageError: The architecture has no features to exclude.
    """
    values = experiment.selection.values
    if "excluded_features" not in PairRecipe.get_architecture(values["arch"]).settings:
        supported = " or ".join(PairRecipe.list_architectures("excluded_features"))
        raise UsageError(
            f"--arch {values['arch']} has no features to ablate: use --arch {supported}"
        )
    excluded_features = values["excluded_features"]
    features = [feature for feature in FEATURES if feature not in excluded_features]
    variants = [{}, *({"excluded_features": (*excluded_features, name)} for name in features)]
    records = []
    for baseline, *groups in batched(experiment.run(variants, run_directory), len(variants)):
        empty_record = dict.fromkeys(PAIR_ABLATION_FIELDS)
        records.append(empty_record | {"system": "full"} | summarize_group(baseline))
        for feature, group in zip(features, groups, strict=True):
            comparison = _compare_groups(group, baseline)
            records.append({"system": f"without {feature}"} | summarize_group(group) | comparison)
    return records
