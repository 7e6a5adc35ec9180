"""The `compare` command."""

from typing import Annotated, Literal

from lexcli.cli import options
from lexcli.cli.commands import Argument, Option
from lexcli.cli.fields import parse_fields
from lexcli.cli.results import check_output, open_writer
from lexcli.io.pairs import ReadOptions


def compare_predictions(
    *,
    system_a: Annotated[str, Argument(metavar="A")],
    system_b: Annotated[str, Argument(metavar="B")],
    test_set: Annotated[
        str | None,
        Option(
            "-i",
            "--input",
            "--data",
            metavar="DATA",
            help="The test set: sense-tagged text or labelled pairs, as for `eval`. [default: ALL]",
        ),
    ] = None,
    difference_kind: Annotated[
        Literal["fixed", "broken", "both"] | None,
        Option(
            "--show",
            metavar="fixed|broken|both",
            help="Instead of totals, list the items that only B (fixed) or only A (broken) "
            "predicts correctly.",
        ),
    ] = None,
    columns: options.Columns = None,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = None,
    output: options.Output = None,
    output_format: options.Format = None,
    header: options.Header = None,
    fields: options.Fields = None,
) -> None:
    """Compare the accuracy of two systems with McNemar's test.

    A and B are each a model or a prediction file.

    \b
    Examples:
      lexcli compare default my-model -i ALL.data.xml
      lexcli compare old.tsv new.tsv -i labelled.tsv --show broken
    """
    from lexcli.evaluation.comparison import ITEM_FIELDS, TOTAL_FIELDS, compare_systems
    from lexcli.io.key_files import list_test_set_files

    default_fields = ITEM_FIELDS if difference_kind else TOTAL_FIELDS
    selected_fields = parse_fields(fields, default_fields)
    input_files = [system_a, system_b, *list_test_set_files(test_set or "ALL")]
    check_output(output, output_format, input_files)
    read_options = ReadOptions(columns=columns, delimiter=delimiter, encoding=encoding)
    comparison = compare_systems(system_a, system_b, test_set, read_options)
    records = list(
        comparison.list_differences(difference_kind)
        if difference_kind
        else comparison.compute_totals()
    )
    with open_writer(
        output, output_format, default_fields, header=header, selected_fields=selected_fields
    ) as writer:
        writer.write(records)
