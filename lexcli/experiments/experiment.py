"""Training the variants of a recipe on several datasets, with several seeds."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, product
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import msgspec

from lexcli.errors import UsageError
from lexcli.experiments.job import Job
from lexcli.experiments.runs import run_jobs
from lexcli.records import DECIMAL_PLACES
from lexcli.training.config import InputKind, Recipe, Values
from lexcli.training.destination import check_destination
from lexcli.training.result import RunResult
from lexcli.training.revisions import pin_revisions
from lexcli.training.selection import Selection

PLACEHOLDER = "{}"
_TEST_STATISTICS = ("unanswered", "seen_pairs", "seen_words", "words", "with_path")
_TEST_SCORE_FIELDS = ("precision", "recall", "f1", "f1_sd")
_DEV_SCORE_FIELDS = ("runs", "dev_f1", "dev_f1_sd")
GROUP_FIELDS = ("subset", *_DEV_SCORE_FIELDS, *_TEST_SCORE_FIELDS)
ARCHITECTURE_FIELDS = (
    *("system", "subset", "n"),
    *_TEST_SCORE_FIELDS,
    *_DEV_SCORE_FIELDS,
    *_TEST_STATISTICS,
)


@dataclass(frozen=True, kw_only=True)
class RunGroup:
    """The results of one variant on one dataset, one for each seed."""

    variant: Values
    subset: str
    results: Sequence[RunResult]


def _fill_placeholder(subset: str, kind: InputKind, name: str) -> str:
    is_file = kind in (InputKind.DATA, InputKind.VECTORS)
    return name.replace(PLACEHOLDER, subset) if is_file else name


def _report_overlap(results: Sequence[RunResult]) -> None:
    overlaps = dict.fromkeys(
        (role, name, scores["seen_sentences"], scores["sentences"])
        for result in results
        for role, scores_by_name in (("dev", result.dev_scores), ("test", result.test_scores))
        for name, scores in scores_by_name.items()
        if scores.get("seen_sentences")
    )
    for overlap in overlaps:
        logging.getLogger("lexcli").warning(
            "%s data (%s): %d of %d sentences are also in the training data; "
            "the overlap inflates the score",
            *overlap,
        )


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """A command's settings, and how to repeat and distribute its runs.

    Attributes:
        subsets: The values that replace `{}` in file names.
        run_count: The number of seeds.
        core_count: The maximum number of cores, or None for all.
        cluster: The address of a Dask scheduler, or None to train on this machine.
        force: Whether output may replace files that the user edited.
    """

    selection: Selection
    subsets: Sequence[str] = ()
    run_count: int = 1
    core_count: int | None = None
    cluster: str | None = None
    force: bool = False

    def _create_recipes(self, variants: Sequence[Values]) -> list[Recipe]:
        """Return a recipe for each subset and variant."""
        recipes = self.selection.create_recipes(variants)
        if not self.subsets:
            return recipes
        if not all(any(PLACEHOLDER in name for _, name in r.list_inputs()) for r in recipes):
            raise UsageError("--each needs {} in a file name, as in --train nguyen/{}-pairs.train")
        return [
            replace(recipe, **recipe.rename_inputs(partial(_fill_placeholder, subset)))
            for subset, recipe in product(self.subsets, recipes)
        ]

    def run(
        self,
        variants: Sequence[Values],
        run_directory: Path | None = None,
        model_directory: Path | None = None,
    ) -> list[RunGroup]:
        """Train each variant, and return a group for each subset and variant, in that order.

        Args:
            variants: Values that override the settings, by field name.
            run_directory: Where to store finished runs, so that they are not repeated.
            model_directory: Where to save the first seed's model; several groups get a
                subdirectory each.
        """
        recipes = self._create_recipes(variants)
        group_keys = list(product(self.subsets or ["all"], variants))
        output_directories = []
        for subset, variant in group_keys:
            directory = model_directory
            if directory and len(group_keys) > 1:
                name_parts = [*variant.values(), subset] if self.subsets else variant.values()
                directory /= "-".join(map(str, name_parts))
            if directory:
                check_destination(directory, self.selection.recipe_class.FAMILY, force=self.force)
            output_directories.append(directory)
        jobs = [
            Job(
                recipe=replace(recipe, seed=recipe.seed + run_index),
                output_directory=None if run_index else directory,
                force=self.force,
            )
            for recipe, directory in zip(pin_revisions(recipes), output_directories, strict=True)
            for run_index in range(self.run_count)
        ]
        results = run_jobs(jobs, self.core_count, run_directory, self.cluster)
        _report_overlap(results)
        return [
            RunGroup(variant=variant, subset=subset, results=group_results)
            for (subset, variant), group_results in zip(
                group_keys, batched(results, self.run_count), strict=True
            )
        ]


def compute_mean(values: Sequence[float]) -> float | None:
    """Return the rounded mean, or None if `values` is empty."""
    return round(fmean(values), DECIMAL_PLACES) if values else None


def compute_standard_deviation(values: Sequence[float]) -> float | None:
    """Return the rounded sample standard deviation, or None for fewer than two values."""
    return round(stdev(values), DECIMAL_PLACES) if len(values) > 1 else None


def get_test_scores(group: RunGroup, metric: str) -> list[float]:
    """Return each run's mean of `metric` over its test sets; empty without test sets."""
    runs = [result.test_scores.values() for result in group.results if result.test_scores]
    return [fmean(scores[metric] for scores in run) for run in runs]


def summarize_group(group: RunGroup) -> dict[str, Any]:
    """Return the `GROUP_FIELDS`: the means and deviations of the dev and test scores."""
    dev_f1s = [result.dev_f1 for result in group.results]
    return {
        "subset": group.subset,
        "runs": len(dev_f1s),
        "dev_f1": compute_mean(dev_f1s),
        "dev_f1_sd": compute_standard_deviation(dev_f1s),
        **{
            metric: compute_mean(get_test_scores(group, metric))
            for metric in ("precision", "recall", "f1")
        },
        "f1_sd": compute_standard_deviation(get_test_scores(group, "f1")),
    }


def _split_by_test_set(group: RunGroup) -> list[RunGroup]:
    names = group.results[0].test_scores
    if len(names) < 2:
        return [group]
    return [
        RunGroup(
            variant=group.variant,
            subset=name,
            results=[
                msgspec.structs.replace(result, test_scores={name: result.test_scores[name]})
                for result in group.results
            ],
        )
        for name in names
    ]


def summarize_architectures(groups: Sequence[RunGroup]) -> list[dict[str, Any]]:
    """Return the `ARCHITECTURE_FIELDS` of each architecture and test set, by architecture."""
    variants = [group.variant for group in groups]
    records = []
    for variant_group in sorted(groups, key=lambda group: variants.index(group.variant)):
        for group in _split_by_test_set(variant_group):
            scores = next(iter(group.results[0].test_scores.values()), {})
            record = {name: scores.get(name) for name in ARCHITECTURE_FIELDS}
            records.append(record | {"system": group.variant["arch"]} | summarize_group(group))
    return records
