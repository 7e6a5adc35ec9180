"""The ablation of a sense recipe: its architecture, its use of examples, and its data."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lexcli.evaluation.significance import DIFFERENCE_FIELDS, compute_paired_difference
from lexcli.experiments.ablation import SIGNIFICANCE_LEVEL
from lexcli.experiments.experiment import (
    GROUP_FIELDS,
    Experiment,
    RunGroup,
    compute_mean,
    summarize_group,
)
from lexcli.training.config import Values
from lexcli.training.result import DatasetScores
from lexcli.training.senses.recipe import ARCHITECTURES, FIXED_SENSE_SETTINGS, SenseRecipe

SENSE_ABLATION_FIELDS = (
    *("system", *GROUP_FIELDS, "rarer_f1"),
    *("against", *DIFFERENCE_FIELDS, "within_noise"),
)


@dataclass(frozen=True, kw_only=True)
class _Variant:
    name: str
    overrides: Values
    baseline: str | None  # the name of the variant that this one is compared with


def _list_variants(values: Values) -> Iterator[_Variant]:
    base = values["arch"]
    settings = SenseRecipe.get_settings()
    yield _Variant(name=base, overrides={}, baseline=None)
    arch_by_flag = {}
    if not any(values[name] for name in FIXED_SENSE_SETTINGS):
        for arch in ARCHITECTURES:
            if arch != base:
                yield _Variant(name=arch, overrides={"arch": arch}, baseline=base)
        arch_by_flag = {"use_inflected_examples": "bem2", "skip_first_sense_examples": "bem2"}
    if not any(source.partition(":")[0] == "examples" for source in values["train"]):
        arch_by_flag["add_wordnet_examples"] = base
    for flag, arch in arch_by_flag.items():
        label = settings[flag].option.removeprefix("--")
        name = f"{arch} {'without' if values[flag] else 'with'} {label}"
        yield _Variant(name=name, overrides={"arch": arch, flag: not values[flag]}, baseline=arch)
    for field in ("mask_probability", "class_weight_exponent"):
        if values[field]:
            name = f"{base} without {settings[field].key}"
            yield _Variant(name=name, overrides={field: 0.0}, baseline=base)
    for source in values["train"][1:]:
        train = tuple(other for other in values["train"] if other != source)
        removed_names = {source, source.partition(":")[0]} - {s.partition(":")[0] for s in train}
        weights = (w for w in values["corpus_weights"] if w.rpartition("=")[0] not in removed_names)
        overrides = {"train": train, "corpus_weights": tuple(weights)}
        yield _Variant(name=f"{base} without {source}", overrides=overrides, baseline=base)


def _list_scores(group: RunGroup) -> list[list[DatasetScores]]:
    """Return each run's scores on the test sets or, if it has none, on the dev sets."""
    return [list((result.test_scores or result.dev_scores).values()) for result in group.results]


def _list_hits(group: RunGroup) -> list[list[float]]:
    return [[float(hit) for row in rows for hit in row["hits"]] for rows in _list_scores(group)]


def run_sense_ablation(
    experiment: Experiment, run_directory: Path | None
) -> list[dict[str, object]]:
    """Return a record for the recipe and each variant, with its difference from its baseline."""
    variants = list(_list_variants(experiment.selection.values))
    overrides = [variant.overrides for variant in variants]
    groups_by_name = {}
    records = []
    for index, group in enumerate(experiment.run(overrides, run_directory=run_directory)):
        variant = variants[index % len(variants)]
        groups_by_name[variant.name] = group
        subsets = [row["subsets"] for rows in _list_scores(group) for row in rows]
        rarer_f1s = [f1s["rarer senses"] for f1s in subsets if "rarer senses" in f1s]
        record: dict[str, object] = {
            **dict.fromkeys(SENSE_ABLATION_FIELDS),
            "system": variant.name,
            **summarize_group(group),
            "rarer_f1": compute_mean(rarer_f1s),
            "against": variant.baseline,
        }
        if variant.baseline:
            baseline_hits = _list_hits(groups_by_name[variant.baseline])
            difference = compute_paired_difference(baseline_hits, _list_hits(group))
            record |= difference.to_record()
            record["within_noise"] = difference.p >= SIGNIFICANCE_LEVEL
        records.append(record)
    return records
