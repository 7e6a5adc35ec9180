"""The bar charts of `count --plot`. Labels are plain text, never math or TeX."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import shorten

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lexcli.io.writers import Record, escape_control_characters
from lexcli.storage.filesystem import write_file_atomically

_MAX_BAR_COUNT = 30
_MAX_SERIES_COUNT = 9  # matplotlib's color cycle has 10 colors
_MAX_LABEL_LENGTH = 70
_FIGURE_WIDTH = 10  # inches
_MARGIN_HEIGHT = 1.2
_ROW_HEIGHT = 0.28


def _format_sense(record: Record) -> str:
    label = f"{record['lemma']} ({record['pos']}): {record['gloss'] or record['sense_id']}"
    return shorten(escape_control_characters(label), _MAX_LABEL_LENGTH, placeholder=" …")


def _format_path(path: str) -> str:
    path = escape_control_characters(path)
    return path if len(path) <= _MAX_LABEL_LENGTH else f"…{path[-_MAX_LABEL_LENGTH:]}"


class SensePlot:
    """Collects the records of `count`, and keeps only those that fit in a chart."""

    def __init__(self, *, by_file: bool) -> None:
        self._by_file = by_file
        self._records_by_file: dict[str, Sequence[Record]] = {}
        self._file_count = 0

    def add_records(self, records: Sequence[Record]) -> None:
        """Add the records of one file, or those of the whole corpus."""
        if records:
            self._file_count += 1
            if self._file_count <= _MAX_BAR_COUNT:
                self._records_by_file[records[0].get("file", "")] = records

    def save(self, path: Path) -> None:
        """Write the chart in the format that the suffix of `path` names."""
        with (
            rc_context({"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(layout="constrained")
            axes = figure.subplots()
            row_count = self._draw_files(axes) if self._by_file else self._draw_senses(axes)
            axes.invert_yaxis()
            axes.spines[["top", "right"]].set_visible(False)
            figure.set_size_inches(_FIGURE_WIDTH, _MARGIN_HEIGHT + _ROW_HEIGHT * row_count)
            with write_file_atomically(path) as temporary_path:
                figure.savefig(temporary_path, format=path.suffix[1:].lower(), dpi=150)

    def _draw_senses(self, axes: Axes) -> int:
        """Draw a bar for each of the most frequent senses, and return the number of bars."""
        all_records = next(iter(self._records_by_file.values()), ())
        records = sorted(all_records, key=lambda record: -record["count"])[:_MAX_BAR_COUNT]
        bars = axes.barh(range(len(records)), [record["count"] for record in records])
        axes.bar_label(bars, [f"{record['count']:,}" for record in records], padding=3)
        axes.set_yticks(range(len(records)), list(map(_format_sense, records)))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.margins(x=0.1, y=0.02)
        axes.set_xlabel("occurrences")
        if len(records) < len(all_records):
            axes.set_title(f"The {len(records)} most frequent of {len(all_records):,} senses")
        return len(records)

    def _draw_files(self, axes: Axes) -> int:
        """Draw a stacked bar for each file, and return the number of bars and legend rows."""
        labels: dict[str | None, str] = {None: "other senses"}
        sense_counts = Counter[str]()
        for records in self._records_by_file.values():
            labels |= {record["sense_id"]: _format_sense(record) for record in records}
            sense_counts.update({record["sense_id"]: record["count"] for record in records})
        series: list[str | None] = [s for s, _ in sense_counts.most_common(_MAX_SERIES_COUNT)]
        if len(sense_counts) > len(series):
            series.append(None)
        file_counts = [_sum_series(records, series) for records in self._records_by_file.values()]
        totals = [sum(counts.values()) for counts in file_counts]
        offsets = [0.0] * len(totals)
        handles = []
        for key in series:
            shares = [c[key] / total for c, total in zip(file_counts, totals, strict=True)]
            color = None if key else "lightgray"
            handles.append(axes.barh(range(len(shares)), shares, left=offsets, color=color)[0])
            offsets = [offset + share for offset, share in zip(offsets, shares, strict=True)]
        paths = map(_format_path, self._records_by_file)
        file_labels = [f"{path} ({total:,})" for path, total in zip(paths, totals, strict=True)]
        axes.set_yticks(range(len(totals)), file_labels)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.margins(y=0.02)
        axes.set(xlim=(0, 1), xlabel="share of the file's occurrences")
        if len(totals) < self._file_count:
            axes.set_title(f"The first {len(totals)} of {self._file_count:,} files with hits")
        if series:
            series_labels = [labels[key] for key in series]
            axes.figure.legend(handles, series_labels, loc="outside lower center", frameon=False)
        return len(totals) + len(series)


def _sum_series(
    records: Sequence[Record], series: Sequence[str | None]
) -> Mapping[str | None, int]:
    """Return the count of each sense in `series`, and under None that of all other senses."""
    counts = Counter[str | None]()
    for record in records:
        counts[record["sense_id"] if record["sense_id"] in series else None] += record["count"]
    return counts
