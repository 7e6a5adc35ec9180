"""Writing a command's records in the format that -o, -f and the terminal select."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from lexcli.cli.fields import FieldSelector, parse_fields
from lexcli.cli.output_formats import (
    OUTPUT_FORMATS,
    RECORD_FORMATS,
    OutputFormat,
    Writer,
    WriterSettings,
    resolve_format,
)
from lexcli.errors import UsageError
from lexcli.io.output import check_destination, open_output
from lexcli.io.writers import Record


def check_output(
    output: Path | None,
    requested_format: str | None,
    inputs: Iterable[Path | str | None] = (),
    formats: Mapping[str, OutputFormat] = RECORD_FORMATS,
) -> None:
    """Validate the values of -o and -f before any work starts.

    Raises:
        UsageError: `output` is a directory, one of `inputs`, a closed file descriptor, or has
            the suffix of a format that is not in `formats`.
        ModuleNotFoundError: The format needs an extra that is not installed.
    """
    format_name = resolve_format(output, requested_format, formats)
    if module_name := formats[format_name].required_module:
        import_module(module_name)
    if format_name == "parquet" and output and output.suffix.lower() == ".gz":
        raise UsageError(f"-o {output}: Parquet is already compressed: remove .gz")
    check_destination(output, inputs)


@contextmanager
def open_writer(
    output: Path | None,
    output_format: str | None,
    fields: Sequence[str],
    *,
    header: bool | None,
    hidden_fields: Sequence[str] = (),
    has_input_columns: bool = False,
    selected_fields: Sequence[str] | None = None,
    optional_fields: Sequence[str] = (),
) -> Iterator[Writer]:
    """Yield a writer of records.

    Args:
        output: The value of -o; None or "-" is standard output.
        output_format: The value of -f; by default it is inferred from `output`.
        fields: The default fields, which are the first columns.
        header: Whether to write the column names; by default only in CSV.
        hidden_fields: The default fields that the table format omits.
        has_input_columns: Whether any record may add a column, which defers the header.
        selected_fields: The result of `parse_fields`: the only fields to write.
        optional_fields: The command's other fields, to list if a selected one does not exist.
    """
    settings = WriterSettings(
        fields=selected_fields or fields,
        header=header,
        hidden_fields=() if selected_fields else hidden_fields,
        has_input_columns=has_input_columns and not selected_fields,
        has_selected_fields=bool(selected_fields),
    )
    create_writer = OUTPUT_FORMATS[resolve_format(output, output_format)].create_writer
    with open_output(output) as file:
        writer = create_writer(file, settings)
        if selected_fields:
            writer = FieldSelector(writer, selected_fields, [*fields, *optional_fields])
        yield writer
        writer.close()


def write_records(
    records: Sequence[Record],
    output: Path | None,
    output_format: str | None,
    *,
    header: bool | None,
    fields: str | None = None,
) -> None:
    """Write `records`, whose first columns are those of the first. `fields` is --fields."""
    default_fields = list(records[0]) if records else []
    selected_fields = parse_fields(fields, default_fields, has_input_columns=True)
    with open_writer(
        output, output_format, default_fields, header=header, selected_fields=selected_fields
    ) as writer:
        writer.write(records)


def write_scores(
    records: Sequence[Record],
    output_format: str | None,
    *,
    header: bool | None,
    fields: str | None = None,
) -> None:
    """Write scores to standard output. A table has a column for each dataset."""
    subsets = {record["subset"] for record in records if record["f1"] is not None}
    if len(subsets) > 1 and fields is None and resolve_format(None, output_format) == "table":
        from lexcli.cli.table import write_score_table

        with open_output(None) as file:
            write_score_table(file, records)
    else:
        write_records(records, None, output_format, header=header, fields=fields)


def require_output_directory(output: Path | None) -> Path:
    """Return the value of -o, or raise UsageError if it is missing."""
    if output is None:
        raise UsageError("-o is missing: give an output directory")
    return output
