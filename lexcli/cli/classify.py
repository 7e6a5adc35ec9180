"""The `classify` command."""

from functools import partial
from typing import Annotated, Literal

from lexcli.cli import options
from lexcli.cli.commands import Argument, Option
from lexcli.cli.fields import parse_fields
from lexcli.cli.inputs import create_path_argument_error, is_existing_path, list_input_files
from lexcli.cli.results import check_output, open_writer
from lexcli.errors import UsageError
from lexcli.records import RELATION_FIELDS, PairRecord, get_field_names

_FIELDS = get_field_names(PairRecord)


def classify_pairs(
    *,
    words: Annotated[list[str] | None, Argument(metavar="[WORD1 WORD2]")] = None,
    input_paths: options.Inputs = None,
    output: options.Output = None,
    output_format: options.Format = None,
    header: options.Header = None,
    fields: options.Fields = None,
    model: options.Model = "default",
    pos: options.Pos = None,
    lexicon: options.Lexicon = True,
    min_p: Annotated[
        float,
        Option(metavar="P", help="Output unknown if the label's probability is below P."),
    ] = 0.0,
    input_format: Annotated[
        Literal["table", "solr"] | None,
        Option(
            metavar="table|solr",
            help="`table` is TSV, CSV or JSON Lines, and `solr` a synonyms file. "
            "[default: detected]",
        ),
    ] = None,
    columns: options.Columns = None,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Classify two words as antonyms, synonyms or neither.

    With no words, read pairs as TSV, CSV, JSON, .xlsx or Parquet and write one row for each.
    A Solr synonyms file gives a row for every pair of each group and rule.

    \b
    Examples:
      lexcli classify happy sad
      lexcli classify dog animal --fields label,relation,p_relation
      lexcli classify -i pairs.csv --columns left,right -o labelled.csv
    """
    if words and all(map(is_existing_path, words)):
        raise create_path_argument_error("WORD1", words[0])
    if words and (len(words) != 2 or input_paths or not all(map(str.strip, words))):
        raise UsageError("give two words, with quotes around a phrase, or else -i before each file")
    if columns is not None or delimiter is not None:
        if input_format == "solr":
            raise UsageError("--columns and --delimiter apply to tables, not --input-format solr")
        input_format = "table"
    from lexcli.pairs.model import PairModel, parse_min_p
    from lexcli.wordnet.database import parse_pos

    selected_fields = parse_fields(fields, _FIELDS + RELATION_FIELDS, has_input_columns=not words)
    include_relation = not set(RELATION_FIELDS).isdisjoint(selected_fields or ())
    predicted_fields = _FIELDS + RELATION_FIELDS if include_relation else _FIELDS
    predict_columns = partial(
        PairModel.predict_columns,
        pos=parse_pos(pos),
        lexicon=lexicon,
        min_p=parse_min_p(min_p),
        jobs=1,
        include_relation=include_relation,
    )
    paths = [] if words else list_input_files(input_paths)
    check_output(output, output_format, paths)
    pair_model = PairModel.load(model)
    if words:
        with open_writer(
            output, output_format, predicted_fields, header=header, selected_fields=selected_fields
        ) as writer:
            writer.write(predict_columns(pair_model, [words[0].strip()], [words[1].strip()]))
        return

    from lexcli.cli.pair_batches import (
        count_pairs,
        open_column_predictor,
        predict_pair_items,
        read_pair_items,
    )
    from lexcli.io.pairs import ReadOptions
    from lexcli.runtime.executor import open_executor
    from lexcli.runtime.input_batches import RowParser
    from lexcli.runtime.session import count_cores
    from lexcli.runtime.streaming import FILE_FIELD, get_output_fields, stream_predictions

    batch_size = pair_model.scorer.chunk_size
    parser = RowParser(
        read_rows=partial(
            read_pair_items, input_format, ReadOptions(columns, delimiter), batch_size
        ),
        encoding=encoding,
        measure_row=count_pairs,
        batch_size=batch_size,
    )
    core_count = 1 if cluster else jobs or count_cores()
    with (
        open_column_predictor(predict_columns, pair_model, paths, core_count) as predict,
        open_writer(
            output,
            output_format,
            get_output_fields(_FIELDS, paths),
            header=header,
            has_input_columns=True,
            selected_fields=selected_fields,
            optional_fields=[*RELATION_FIELDS, FILE_FIELD],
        ) as writer,
        open_executor(pair_model, partial(predict_pair_items, predict), jobs, cluster) as executor,
    ):
        status = stream_predictions(
            paths, parser, executor, writer, predicted_fields, selected_fields=selected_fields
        )
    raise SystemExit(status)
