"""The `antonyms` and `synonyms` commands."""

from collections.abc import Callable, Iterable
from typing import Annotated

from lexcli.cli import options
from lexcli.cli.commands import Argument, Option
from lexcli.cli.fields import parse_fields
from lexcli.cli.inputs import create_path_argument_error, is_existing_path, list_input_files
from lexcli.cli.results import check_output, open_writer
from lexcli.errors import UsageError
from lexcli.io.line_reader import LineReader
from lexcli.io.queries import Query, read_queries
from lexcli.io.text_tables import TextColumns
from lexcli.io.writers import RecordBatch
from lexcli.runtime.input_batches import RowParser
from lexcli.runtime.streaming import FILE_FIELD, get_output_fields, stream_predictions
from lexcli.validation import check_probability

_QUERIES_PER_BATCH = 256
_HELP = """List the {label}s of a word, best first.

With no WORD, read a table, or one word on each line with an optional tab and context.
The optional fields are replacement (the candidate, inflected like the word) and sentence.

\b
Examples:
  lexcli {label}s enormous
  lexcli {label}s light --context "The bag was light"
  lexcli {label}s bought --context "She bought a car" --fields replacement,sentence
"""


def _create_command(label: str) -> Callable[..., None]:
    """Return the command that lists a word's candidates for `label`: `antonym` or `synonym`."""

    def list_candidates(
        *,
        word: Annotated[str | None, Argument(metavar="[WORD]")] = None,
        context: Annotated[
            str | None,
            Option(metavar="TEXT", help="Weight the word's senses by this text."),
        ] = None,
        pos: options.Pos = None,
        top: Annotated[int, Option(min_value=1, metavar="N", help="List at most N.")] = 10,
        min_p: options.CandidateMinP = None,
        lexicon: options.Lexicon = True,
        offensive: Annotated[
            bool, Option("--offensive", help="Also list slurs and obscenities.")
        ] = False,
        inputs: options.Inputs = None,
        output: options.Output = None,
        output_format: options.Format = None,
        fields: options.Fields = None,
        header: options.Header = None,
        model: options.Model = "default",
        sense_model: options.ContextModel = "default",
        text_column: options.TextColumn = None,
        word_column: options.WordColumn = None,
        encoding: options.Encoding = None,
    ) -> None:
        columns = TextColumns(text=text_column, word=word_column)
        if word is not None:
            if inputs:
                raise UsageError("give WORD, or -i before each file, not both")
            if is_existing_path(word):
                raise create_path_argument_error("WORD", word)
            if columns != TextColumns():
                raise UsageError("--text-column and --word-column apply to -i, not to WORD")
        from lexcli.runtime.executor import create_serial_executor
        from lexcli.thesaurus.model import (
            DEFAULT_FIELDS,
            OPTIONAL_FIELDS,
            SearchOptions,
            Thesaurus,
            create_query,
        )
        from lexcli.wordnet.database import parse_pos

        if min_p is not None:
            check_probability("--min-p", min_p)
        pos = parse_pos(pos)
        selected_fields = parse_fields(fields, [*DEFAULT_FIELDS, *OPTIONAL_FIELDS, FILE_FIELD])
        paths = list_input_files(inputs) if word is None else []
        check_output(output, output_format, paths)
        optional_fields = [name for name in OPTIONAL_FIELDS if name in (selected_fields or ())]
        record_fields = [*DEFAULT_FIELDS, *optional_fields]
        search_options = SearchOptions(
            label=label,
            top=top,
            min_p=min_p,
            lexicon=lexicon,
            offensive=offensive,
            fields=record_fields,
        )
        thesaurus = Thesaurus(model, sense_model)

        def answer_batch(rows: list[tuple[LineReader, Query]]) -> Iterable[RecordBatch]:
            queries = []
            reasons = []
            for reader, row in rows:
                reason = row.error_message
                if not reason:
                    try:
                        query = create_query(row.word or "", row.context or context, row.pos or pos)
                        queries.append(query)
                    except UsageError as error:
                        reason = reader.report_error(row.line, str(error))
                reasons.append(reason)
            answers = thesaurus.answer_queries(queries, search_options)
            batches: list[RecordBatch] = []
            for (_, row), reason in zip(rows, reasons, strict=True):
                error_record = dict.fromkeys(record_fields) | {"word": row.word, "reason": reason}
                batches.append([error_record] if reason else next(answers))
            return batches

        parser = RowParser(
            read_rows=lambda reader: ((reader, query) for query in read_queries(reader, columns)),
            encoding=encoding,
            batch_size=_QUERIES_PER_BATCH,
        )
        executor = create_serial_executor(answer_batch)
        with open_writer(
            output,
            output_format,
            get_output_fields(DEFAULT_FIELDS, paths),
            header=header,
            selected_fields=selected_fields,
            optional_fields=[*OPTIONAL_FIELDS, FILE_FIELD],
        ) as writer:
            if word is not None:
                query = create_query(word.strip(), context, pos)
                writer.write(next(thesaurus.answer_queries([query], search_options)))
                return
            status = stream_predictions(
                paths, parser, executor, writer, record_fields, selected_fields=selected_fields
            )
        raise SystemExit(status)

    list_candidates.__doc__ = _HELP.format(label=label)
    return list_candidates


list_antonyms = _create_command("antonym")
list_synonyms = _create_command("synonym")
