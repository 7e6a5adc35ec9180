"""The plots of a grid search: F1 against each setting, and a heat map of the first two."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lexcli.experiments.plot_files import record_plot
from lexcli.storage.filesystem import write_file_atomically

type Records = Sequence[Mapping[str, Any]]

_PANEL_WIDTH = 4.6  # inches
_CURVE_HEIGHT = 3.2
_HEAT_MAP_HEIGHT = 4


def _list_distinct_values(records: Records, key: str) -> list[Any]:
    return list(dict.fromkeys(record[key] for record in records))


def _slice_grid(
    records: Records, defaults: Mapping[str, Any], free_keys: Sequence[str]
) -> tuple[Records, str]:
    """Return the records in which only `free_keys` vary, and a title.

    Another setting is fixed at its value in `defaults` if the grid has it, or else at the best.
    """
    best_record = next(record for record in records if record["best"])
    fixed_values = {
        key: value if value in _list_distinct_values(records, key) else best_record[key]
        for key, value in defaults.items()
        if key not in free_keys
    }
    title = ", ".join([records[0]["subset"], *(f"{k} = {v}" for k, v in fixed_values.items())])
    return [record for record in records if fixed_values.items() <= record.items()], title


def _draw_curve(axes: Axes, records: Records, keys: Sequence[str], title: str) -> None:
    (key,) = keys
    x_labels = [str(record[key]) for record in records]
    for field, label in (("dev_f1", "dev"), ("f1", "test")):
        if records[0][field] is not None:
            errors = [record[f"{field}_sd"] or 0 for record in records]
            axes.errorbar(x_labels, [r[field] for r in records], errors, marker="o", label=label)
    axes.set(xlabel=key, ylabel="F1", title=title)
    axes.grid(alpha=0.3)
    axes.legend()


def _draw_heat_map(axes: Axes, records: Records, keys: Sequence[str], title: str) -> None:
    row_key, column_key = keys
    rows = _list_distinct_values(records, row_key)
    columns = _list_distinct_values(records, column_key)
    scores = {(record[row_key], record[column_key]): record["dev_f1"] for record in records}
    matrix = [[scores[row, column] for column in columns] for row in rows]
    axes.imshow(matrix, origin="lower", aspect="auto")
    light_threshold = 0.45 * min(scores.values()) + 0.55 * max(scores.values())  # of cell colours
    for (row, column), score in scores.items():
        axes.text(
            columns.index(column),
            rows.index(row),
            f"{score:.3f}",
            ha="center",
            va="center",
            color="black" if score > light_threshold else "white",
            fontsize=7,
        )
    axes.set_xticks(range(len(columns)), list(map(str, columns)))
    axes.set_yticks(range(len(rows)), list(map(str, rows)))
    axes.set(xlabel=column_key, ylabel=row_key, title=f"{title}: dev F1")


def list_plot_names(varied_keys: Sequence[str]) -> list[str]:
    """Return the file name of each varied setting's plot, then the heat map's if two vary."""
    names = [f"{key}.png" for key in varied_keys]
    return [*names, "heat-map.png"] if len(varied_keys) > 1 else names


def draw_grid(records: Records, defaults: Mapping[str, Any], output_directory: Path) -> None:
    """Write `KEY.png` for each setting that varies, and `heat-map.png` if at least two do.

    Args:
        records: The result of `run_grid`. Each subset gets a panel.
        defaults: The value that each axis has outside the grid, by stored key.
        output_directory: Where to write the plots.
    """
    subsets = _list_distinct_values(records, "subset")

    def save_plot(
        name: str,
        draw_panel: Callable[[Axes, Records, Sequence[str], str], None],
        keys: Sequence[str],
        height: float,
    ) -> None:
        figure = Figure(figsize=(_PANEL_WIDTH * len(subsets), height), layout="constrained")
        panels = figure.subplots(1, len(subsets), squeeze=False)[0]
        for axes, subset in zip(panels, subsets, strict=True):
            subset_records = [record for record in records if record["subset"] == subset]
            slice_records, title = _slice_grid(subset_records, defaults, keys)
            draw_panel(axes, slice_records, keys, title)
        with write_file_atomically(output_directory / name) as temporary_path:
            figure.savefig(temporary_path, format="png", dpi=100)
        record_plot(output_directory / name)

    varied_keys = [key for key in defaults if len(_list_distinct_values(records, key)) > 1]
    names = list_plot_names(varied_keys)
    with rc_context({"text.parse_math": False}):
        for key, name in zip(varied_keys, names, strict=False):
            save_plot(name, _draw_curve, [key], _CURVE_HEIGHT)
        if len(varied_keys) > 1:
            save_plot(names[-1], _draw_heat_map, varied_keys[:2], _HEAT_MAP_HEIGHT)
