"""The registry of output formats. A writer's module is imported only when it is used."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol, TextIO

from lexcli.errors import UsageError
from lexcli.io.output import get_format_suffix, stat_regular_file
from lexcli.io.writers import JsonArrayWriter, RecordBatch, TextWriter, iterate_batch_records
from lexcli.records import SenseRecord
from lexcli.types import Passage


class Writer(Protocol):
    """Writes records to an open file."""

    def write(self, batch: RecordBatch, /) -> None:
        """Write or buffer a batch of records."""

    def flush(self) -> None:
        """Write the buffered records, if the format allows it before `close`."""

    def close(self) -> None:
        """Complete the output. It is not called after an error."""


class PassageWriter(Protocol):
    """Writes each input text together with its records."""

    def write_passage(
        self, passage: Passage, records: Sequence[SenseRecord], path: str | None, /
    ) -> None:
        """Write a text. Offsets index `passage.text`; `path` is None for a single input."""

    def close(self) -> None:
        """Complete the output. It is not called after an error."""


@dataclass(frozen=True, kw_only=True)
class WriterSettings:
    """The arguments of `open_writer` that a writer needs."""

    fields: Sequence[str]
    header: bool | None
    hidden_fields: Sequence[str]
    has_input_columns: bool
    has_selected_fields: bool


@dataclass(frozen=True, kw_only=True)
class OutputFormat:
    """A value of -f.

    Attributes:
        create_writer: Returns the writer for an open file.
        suffixes: The lowercase suffixes of -o that select the format.
        is_wsd_only: Whether only `wsd` writes it. Such a format has fixed fields.
        takes_passages: Whether its records are the `passage` and `records` of each text.
        min_top: The least value of --top that `wsd` predicts with.
        has_single_sense: Whether it holds only one sense per target.
        required_module: The package of an extra that the writer imports.
    """

    create_writer: Callable[[TextIO, WriterSettings], Writer]
    suffixes: tuple[str, ...] = ()
    is_wsd_only: bool = False
    takes_passages: bool = False
    min_top: int = 1
    has_single_sense: bool = False
    required_module: str | None = None


class _PassageAdapter:
    def __init__(
        self, create_writer: Callable[[TextIO], PassageWriter], file: TextIO, _: WriterSettings
    ) -> None:
        self._writer = create_writer(file)
        self._file = file

    def write(self, batch: RecordBatch) -> None:
        for text in iterate_batch_records(batch):
            self._writer.write_passage(text["passage"], text["records"], text.get("file"))

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._writer.close()


def _define_passage_format(
    create_writer: Callable[[TextIO], PassageWriter],
    *suffixes: str,
    min_top: int = 1,
    has_single_sense: bool = False,
) -> OutputFormat:
    return OutputFormat(
        create_writer=partial(_PassageAdapter, create_writer),
        suffixes=suffixes,
        is_wsd_only=True,
        takes_passages=True,
        min_top=min_top,
        has_single_sense=has_single_sense,
    )


def _create_table_writer(file: TextIO, settings: WriterSettings) -> Writer:
    from lexcli.cli.table import TableWriter

    return TableWriter(
        file, settings.fields, settings.hidden_fields, compact=not settings.has_selected_fields
    )


def _create_text_writer(format_name: str, file: TextIO, settings: WriterSettings) -> Writer:
    return TextWriter(
        file,
        format_name,
        settings.fields,
        header=format_name == "csv" if settings.header is None else settings.header,
        defer_header=settings.has_input_columns,
        is_stream=file is sys.stdout or not stat_regular_file(None, file),
    )


def _create_json_writer(file: TextIO, _: WriterSettings) -> Writer:
    return JsonArrayWriter(file)


def _create_parquet_writer(file: TextIO, settings: WriterSettings) -> Writer:
    from lexcli.io.parquet_writer import ParquetWriter

    if file.isatty():
        raise UsageError("-f parquet is binary: give -o FILE, or redirect standard output")
    return ParquetWriter(file.buffer, settings.fields)


def _create_html_writer(file: TextIO) -> PassageWriter:
    from lexcli.io.html_writer import HtmlWriter

    return HtmlWriter(file)


def _create_text_view(file: TextIO) -> PassageWriter:
    from lexcli.cli.text_view import TextView

    return TextView(file)


def _create_conllu_writer(file: TextIO) -> PassageWriter:
    from lexcli.cli.conllu_writer import ConlluWriter

    return ConlluWriter(file)


OUTPUT_FORMATS: Mapping[str, OutputFormat] = {
    "table": OutputFormat(create_writer=_create_table_writer),
    "tsv": OutputFormat(create_writer=partial(_create_text_writer, "tsv"), suffixes=(".tsv",)),
    "csv": OutputFormat(create_writer=partial(_create_text_writer, "csv"), suffixes=(".csv",)),
    "jsonl": OutputFormat(
        create_writer=partial(_create_text_writer, "jsonl"),
        suffixes=(".jsonl", ".jsonlines", ".ndjson"),
    ),
    "json": OutputFormat(create_writer=_create_json_writer, suffixes=(".json",)),
    "parquet": OutputFormat(
        create_writer=_create_parquet_writer,
        suffixes=(".parquet", ".parq", ".pq"),
        required_module="pyarrow",
    ),
    "conllu": _define_passage_format(_create_conllu_writer, ".conllu", has_single_sense=True),
    "key": OutputFormat(
        create_writer=partial(_create_text_writer, "key"), is_wsd_only=True, has_single_sense=True
    ),
    "html": _define_passage_format(_create_html_writer, ".html", ".htm", min_top=3),
    "text": _define_passage_format(_create_text_view),
}
RECORD_FORMATS = {name: value for name, value in OUTPUT_FORMATS.items() if not value.is_wsd_only}

_KNOWN_FORMAT_SUFFIXES = frozenset(
    """
    .arff .arrow .avro .bson .cbor .conll .conllu .conllup .db .dbf .doc .docx .dta .duckdb .epub
    .feather .geojson .gif .h5 .hdf .hdf5 .htm .html .ini .ipynb .joblib .jpeg .jpg .json5 .jsonld
    .markdown .mat .md .msgpack .npy .npz .numbers .ods .odt .orc .pdf .pickle .pkl .png .pptx .psv
    .rda .rdata .rdf .rds .rst .rtf .sas7bdat .sav .spacy .sql .sqlite .sqlite3 .svg .tex .toml
    .ttl .xhtml .xls .xlsb .xlsm .xlsx .xml .yaml .yml
    """.split()
)


def resolve_format(
    output: Path | None,
    requested_format: str | None,
    formats: Mapping[str, OutputFormat] = RECORD_FORMATS,
    *,
    terminal_format: str = "table",
    default_format: str = "tsv",
) -> str:
    """Return the name of the format that -o, -f and the terminal select.

    Args:
        output: The value of -o.
        requested_format: The value of -f.
        formats: The formats that the command writes.
        terminal_format: The default on a terminal.
        default_format: The default for a pipe, and for a suffix that names no format.

    Raises:
        UsageError: The suffix names an unsupported compression or, without `requested_format`,
            a format that is not in `formats`.
    """
    if output is None or str(output) == "-":
        return requested_format or (terminal_format if sys.stdout.isatty() else default_format)
    suffix = get_format_suffix(output)
    if requested_format:
        return requested_format
    for name, output_format in formats.items():
        if suffix in output_format.suffixes:
            return name
    if suffix in _KNOWN_FORMAT_SUFFIXES:
        suffixes = [value.suffixes[0] for value in formats.values() if value.suffixes]
        raise UsageError(
            f"-o {output}: this command does not write {suffix}: use {', '.join(suffixes)}, "
            "or set the format with -f"
        )
    return default_format
