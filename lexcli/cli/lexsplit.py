"""The `lexsplit` command."""

from collections import Counter
from contextlib import ExitStack
from typing import Annotated

from lexcli.cli import options
from lexcli.cli.commands import Argument, Option
from lexcli.cli.results import open_writer, require_output_directory, write_records
from lexcli.errors import InputError, UsageError
from lexcli.io.output import refuse_existing_files, refuse_to_overwrite
from lexcli.io.pairs import ReadOptions
from lexcli.types import LABELS, LabelledPair

_SPLIT_NAMES = ("train", "dev", "test")
_LABEL_CODES = {"antonym": "1", "synonym": "0", "neither": "neither"}  # as in the Nguyen files


def _parse_proportions(text: str) -> list[float]:
    try:
        proportions = [float(value) for value in text.replace("/", ",").split(",")]
    except ValueError:
        proportions = []
    is_in_range = all(0 <= proportion < 1e9 for proportion in proportions)
    if len(proportions) != len(_SPLIT_NAMES) or not is_in_range or not proportions[0]:
        raise UsageError(
            "--shares takes three numbers, for train (above 0), dev and test, as in 80,10,10, "
            f"not {text!r}"
        )
    return proportions


def _create_pair_record(pair: LabelledPair, **extra_fields: str) -> dict[str, str]:
    return pair._asdict() | {"label": _LABEL_CODES[pair.label], **extra_fields}


def split_pairs(
    *,
    files: Annotated[list[str], Argument(metavar="FILE...")],
    output: options.OutputDirectory = None,
    force: options.Force = False,
    proportions_text: Annotated[
        str,
        Option("--shares", metavar="A,B,C", help="The relative sizes of train, dev and test."),
    ] = "70,5,25",
    seed: Annotated[int, Option(help="The random seed.")] = 0,
    columns: options.Columns = None,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = None,
    output_format: options.Format = None,
    header: options.Header = None,
    fields: options.Fields = None,
) -> None:
    """Split labelled pairs into sets with disjoint vocabularies.

    The sets are written to train.tsv, dev.tsv and test.tsv. The pairs that belong to none are
    written to dropped.tsv, each with the reason.

    \b
    Example:
      lexcli lexsplit pairs.tsv more-pairs.csv -o splits
    """
    from lexcli.datasets.labelled_pairs import load_pairs
    from lexcli.datasets.lexical_split import split_lexically

    proportions = _parse_proportions(proportions_text)
    output_directory = require_output_directory(output)
    paths = [output_directory / f"{name}.tsv" for name in (*_SPLIT_NAMES, "dropped")]
    for path in paths:
        refuse_to_overwrite(path, files)
    refuse_existing_files(paths, force=force)
    read_options = ReadOptions(columns=columns, delimiter=delimiter, encoding=encoding)
    pairs = [pair for file in files for pair in load_pairs(file, read_options)]
    splits, dropped_pairs = split_lexically(pairs, proportions, seed)
    for name, split, proportion in zip(_SPLIT_NAMES, splits, proportions, strict=True):
        if proportion and not split:
            raise InputError(
                f"no pair is left for {name}: there are too few pairs, or they share too many words"
            )
    tables = [list(map(_create_pair_record, split)) for split in splits]
    tables.append([_create_pair_record(pair, reason=reason) for pair, reason in dropped_pairs])
    with ExitStack() as stack:  # no file is replaced unless all four are written
        for path, table in zip(paths, tables, strict=True):
            writer = open_writer(path, "tsv", LabelledPair._fields, header=False)
            stack.enter_context(writer).write(table)
    groups = dict(zip(_SPLIT_NAMES, splits, strict=True))
    for pair, reason in dropped_pairs:
        groups.setdefault(f"dropped: {reason}", []).append(pair)
    records = []
    for name, group in groups.items():
        counts = Counter(pair.label for pair in group)
        label_counts = {str(label): counts[label] for label in LABELS}
        records.append({"split": name, "pairs": len(group), **label_counts})
    write_records(records, None, output_format, header=header, fields=fields)
