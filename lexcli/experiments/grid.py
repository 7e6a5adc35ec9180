"""Grid search over settings, with model selection on dev data."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from itertools import batched, product
from pathlib import Path
from typing import Any, get_args

from lexcli.errors import UsageError
from lexcli.experiments.experiment import GROUP_FIELDS, Experiment, summarize_group
from lexcli.experiments.plot_files import check_plot_paths
from lexcli.experiments.plots import draw_grid, list_plot_names
from lexcli.training.selection import Selection
from lexcli.training.senses.recipe import FIXED_SENSE_SETTINGS

type Axes = Mapping[str, Sequence[Any]]  # values by field name

_BOOLEANS = {"true": True, "false": False}
_FIXED_KEYS = ("dev", "test", "notes")  # scores must be comparable, and notes change no result


def _parse_value(text: str, annotation: object) -> object:
    if annotation == tuple[str, ...]:
        return () if text == "none" else (text,)
    value_types = get_args(annotation) or (annotation,)
    if text == "none" and type(None) in value_types:
        return None
    value_type: Any = value_types[0]
    return _BOOLEANS[text.lower()] if value_type is bool else value_type(text)


def _get_default_axes(selection: Selection) -> Axes:
    recipe_class = selection.recipe_class
    values = selection.values
    if axes := recipe_class.get_architecture(values["arch"]).default_grid:
        return axes
    for name in FIXED_SENSE_SETTINGS:
        if values.get(name):
            option = recipe_class.get_settings()[name].option
            raise UsageError(f"{option} fixes the architecture: give --set, as in --set rate=A,B")
    return {"arch": tuple(recipe_class.ARCHITECTURES)}


def parse_axes(selection: Selection, assignments: Sequence[str]) -> Axes:
    """Return the values of each `KEY=V1,V2,...`; with none, the architecture's default grid.

    Raises:
        UsageError: A key is not a setting that can vary, or a value is not of its type.
    """
    annotations = {field.name: field.type for field in fields(selection.recipe_class)}
    axes: dict[str, Sequence[Any]] = {}
    for assignment in assignments:
        key, _, values = (part.strip() for part in assignment.partition("="))
        name = selection.recipe_class.find_name(key.replace("-", "_").rstrip("_"))
        if not name or key in _FIXED_KEYS or not values:
            raise UsageError(f"--set {assignment}: give a setting and values, as in experts=4,16")
        try:
            parsed_values = [
                _parse_value(value.strip(), annotations[name]) for value in values.split(",")
            ]
        except (ValueError, KeyError) as error:
            raise UsageError(f"--set {assignment}: {key} cannot take these values") from error
        axes[name] = [*dict.fromkeys(parsed_values)]
    return axes or _get_default_axes(selection)


def list_grid_fields(selection: Selection, axes: Axes) -> list[str]:
    """Return the fields of the records of `run_grid`."""
    settings = selection.recipe_class.get_settings()
    return [*(settings[name].key for name in axes), *GROUP_FIELDS, "best"]


def run_grid(experiment: Experiment, axes: Axes, output_directory: Path) -> list[dict[str, Any]]:
    """Train every combination of `axes`, and return a record for each combination and subset.

    Runs and plots are written to `output_directory`.
    """
    settings = experiment.selection.recipe_class.get_settings()

    def format_values(values: Mapping[str, Any]) -> dict[str, Any]:
        return {settings[name].key: _format_value(values[name]) for name in axes}

    varied_keys = [settings[name].key for name, values in axes.items() if len(values) > 1]
    plot_paths = [output_directory / name for name in list_plot_names(varied_keys)]
    check_plot_paths(plot_paths, force=experiment.force)
    variants = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    groups = experiment.run(variants, run_directory=output_directory)
    records = [format_values(group.variant) | summarize_group(group) for group in groups]
    for subset_records in batched(records, len(variants)):
        best_record = max(subset_records, key=lambda record: record["dev_f1"])
        for record in subset_records:
            record["best"] = record is best_record
    check_plot_paths(plot_paths, force=experiment.force)  # a grid can run for hours
    draw_grid(records, format_values(experiment.selection.values), output_directory)
    return records


def _format_value(value: object) -> object:
    return (",".join(value) or "none") if isinstance(value, tuple) else value
