"""The `wsd` command."""

import os
from dataclasses import replace
from typing import Annotated

from lexcli.cli import options
from lexcli.cli.commands import Argument, Option
from lexcli.cli.fields import parse_fields
from lexcli.cli.inputs import create_path_argument_error, is_existing_path, list_input_files
from lexcli.cli.output_formats import OUTPUT_FORMATS, resolve_format
from lexcli.cli.passages import InputFormat, check_passages
from lexcli.cli.results import check_output, open_writer
from lexcli.cli.sense_batches import (
    DEFAULT_FIELDS,
    NESTED_FIELDS,
    OPTIONAL_FIELDS,
    PASSAGE_FIELDS,
    PASSAGE_RECORD_FIELDS,
    SenseRequest,
)
from lexcli.errors import UsageError
from lexcli.io.line_protocol import read_requests
from lexcli.io.passages import group_documents
from lexcli.io.text_tables import NO_COLUMNS, TextColumns
from lexcli.io.texts import read_passages
from lexcli.runtime.input_batches import RowParser
from lexcli.runtime.streaming import FILE_FIELD, get_output_fields, stream_predictions
from lexcli.types import Passage

_HIDDEN_FIELDS = ("start", "end", "lemma", "synset")  # in a terminal table
_CHARACTERS_PER_BATCH = 130_000  # the threads are idle between batches, so these are large


def tag_senses(
    *,
    text: Annotated[str | None, Argument(metavar="[TEXT]")] = None,
    word: Annotated[
        str | None, Option(metavar="W", help="Tag only this word, in any inflected form.")
    ] = None,
    pos: options.Pos = None,
    top: Annotated[
        int, Option(min_value=1, metavar="N", help="List the N most probable senses.")
    ] = 1,
    input_paths: options.Inputs = None,
    output: options.Output = None,
    output_format: options.SenseFormat = None,
    header: options.Header = None,
    fields: options.Fields = None,
    nested: Annotated[
        bool,
        Option(
            "--nested",
            help="Write one JSON line per text: its id, and its records as targets. "
            "Each line of standard input is answered.",
        ),
    ] = False,
    model: options.Model = "default",
    inventory: options.Inventory = None,
    wordnet_only: options.WordnetOnly = False,
    input_format: InputFormat = None,
    text_column: options.TextColumn = None,
    word_column: options.WordColumn = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Find the WordNet sense of a word, or of every content word.

    With no TEXT, read plain text, HTML, Markdown, CoNLL-U, Raganato XML or a table: TSV, CSV,
    JSON, .xlsx or Parquet.

    \b
    Examples:
      lexcli wsd "review the report" --word review
      lexcli wsd -i novel.txt -o senses.jsonl
    """
    columns = TextColumns(text=text_column, word=word_column, id=id_column)
    if text is not None:
        if input_paths:
            raise UsageError("give TEXT, or -i before each file, not both")
        if os.path.isfile(text) or is_existing_path(text):
            raise create_path_argument_error("TEXT", text)
        if columns != NO_COLUMNS or input_format not in (None, "text", "lines"):
            raise UsageError("--input-format and the column options apply to -i, not to TEXT")
    known_fields = [*DEFAULT_FIELDS, *OPTIONAL_FIELDS]
    selected_fields = parse_fields(fields, [*known_fields, FILE_FIELD], has_input_columns=not text)
    format_name = resolve_format(
        output,
        output_format,
        OUTPUT_FORMATS,
        terminal_format="jsonl" if nested else "table" if word or fields else "text",
        default_format="jsonl" if nested else "tsv",
    )
    _check_format(format_name, top=top, nested=nested, has_fields=bool(fields))
    format_traits = OUTPUT_FORMATS[format_name]
    if format_name == "key" and inventory:
        raise UsageError(
            "-f key holds only WordNet's sense keys: remove --inventory, or use -f tsv"
        )
    from lexcli.runtime.executor import open_executor
    from lexcli.senses.language import check_language
    from lexcli.senses.model import SenseModel

    paths = list_input_files(input_paths) if text is None else []
    check_output(output, format_name, [*paths, *(inventory or ())], OUTPUT_FORMATS)
    sense_model = SenseModel.load(
        model, inventory=inventory or (), wordnet_only=wordnet_only or format_name == "key"
    )
    sense_model.predict([], word, pos)  # validates the options before any input is read

    record_fields = [name for name in selected_fields or () if name in known_fields]
    other_fields = [name for name in selected_fields or () if name not in known_fields]
    request = SenseRequest(
        word=word,
        pos=pos,
        top=max(top, format_traits.min_top),
        jobs=1 if cluster else jobs,  # locally, one batch at a time uses all threads
        fields=PASSAGE_RECORD_FIELDS
        if format_traits.takes_passages
        else record_fields or DEFAULT_FIELDS,
    )
    predict_batch = request.predict_records
    batch_fields = request.fields
    if format_traits.takes_passages:
        predict_batch = request.predict_passages
        batch_fields = PASSAGE_FIELDS
    elif nested:
        predict_batch = request.predict_nested
        batch_fields = NESTED_FIELDS
        selected_fields = (*NESTED_FIELDS, *other_fields) if other_fields else None
    with open_writer(
        output,
        format_name,
        get_output_fields(batch_fields, paths),
        header=header,
        hidden_fields=_HIDDEN_FIELDS if text is None else (*_HIDDEN_FIELDS, "id"),
        selected_fields=selected_fields,
        optional_fields=[*known_fields, FILE_FIELD],
    ) as writer:
        if text is not None:
            passages = list(check_language([Passage(text, 1)], "TEXT"))
            for records in predict_batch(sense_model, [passages]):
                writer.write(records)
            return
        columns = replace(columns, keeps_input_columns=bool(other_fields))
        read = read_requests if nested else read_passages
        parser = RowParser[list[Passage]](
            read_rows=lambda reader: group_documents(
                check_passages(reader, read(reader, input_format, columns))
            ),
            encoding=encoding,
            measure_row=lambda document: sum(len(passage.text) + 1 for passage in document),
            batch_size=_CHARACTERS_PER_BATCH,
        )
        with open_executor(sense_model, predict_batch, 1, cluster) as executor:
            status = stream_predictions(
                paths, parser, executor, writer, batch_fields, selected_fields=selected_fields
            )
    raise SystemExit(status)


def _check_format(format_name: str, *, top: int, nested: bool, has_fields: bool) -> None:
    """Raise UsageError if the output format cannot hold what the other options ask for."""
    if nested and format_name not in ("jsonl", "json"):
        raise UsageError(f"--nested writes jsonl or json, not {format_name}")
    if OUTPUT_FORMATS[format_name].has_single_sense and top > 1:
        raise UsageError(f"-f {format_name} holds one sense per target: remove --top {top}")
    if OUTPUT_FORMATS[format_name].is_wsd_only and has_fields:
        raise UsageError(f"-f {format_name} has fixed fields: remove --fields")
