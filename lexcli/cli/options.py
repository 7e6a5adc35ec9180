"""The options that commands share, each declared once."""

from pathlib import Path
from typing import Annotated, Literal

from lexcli.cli.commands import Option
from lexcli.cli.output_formats import OUTPUT_FORMATS, RECORD_FORMATS

Inputs = Annotated[
    list[Path] | None,
    Option(
        "-i",
        "--input",
        metavar="PATH",
        help="Read this file, or every file below this directory. Repeatable. "
        "[default: standard input]",
    ),
]
Output = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="Write to this file. [default: standard output]"),
]
OutputDirectory = Annotated[
    Path | None, Option("-o", "--output", metavar="DIR", help="The output directory.")
]
Force = Annotated[bool, Option("--force", help="Replace existing files.")]
_FORMAT_HELP = "The output format. [default: table on a terminal; by the suffix of -o; else tsv]"
Format = Annotated[
    Literal[*RECORD_FORMATS] | None,  # type: ignore[valid-type]
    Option("-f", "--format", metavar="|".join(RECORD_FORMATS), help=_FORMAT_HELP),
]
SenseFormat = Annotated[
    Literal[*OUTPUT_FORMATS] | None,  # type: ignore[valid-type]
    Option("-f", "--format", metavar="|".join(OUTPUT_FORMATS), help=_FORMAT_HELP),
]
Fields = Annotated[
    str | None,
    Option(
        "--fields",
        metavar="A,B,...",
        help="Write these fields in this order: default fields, optional ones or input columns.",
    ),
]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Write a header row. [default: only in csv]"),
]
Model = Annotated[
    str,
    Option(
        "--model", metavar="NAME|DIR", help="The name of a shipped model, or a model directory."
    ),
]
Inventory = Annotated[
    list[Path] | None,
    Option(
        "--inventory",
        metavar="FILE",
        help="Add the senses in this table or JSON Lines file: id, lemma, pos, gloss, examples. "
        "Repeatable.",
    ),
]
WordnetOnly = Annotated[
    bool, Option("--wordnet-only", help="Leave out the modern senses that ship with lexcli.")
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The input encoding. [default: detect UTF-8, UTF-16 or cp1252]"),
]
Columns = Annotated[
    str | None,
    Option(metavar="A,B", help="The two word columns, by name or 1-based index."),
]
TextColumn = Annotated[
    str | None,
    Option(metavar="COLUMN", help="The text column of a table, by name or 1-based index."),
]
WordColumn = Annotated[
    str | None,
    Option(metavar="COLUMN", help="The word column of a table, by name or 1-based index."),
]
IdColumn = Annotated[
    str | None,
    Option(metavar="COLUMN", help="The id column of a table, by name or 1-based index."),
]
Delimiter = Annotated[
    str | None,
    Option(metavar="D", help="The field delimiter: tab, comma, semicolon, space or a character."),
]
Pos = Annotated[str | None, Option(metavar="P", help="The part of speech: noun, verb, adj or adv.")]
Jobs = Annotated[
    int | None,
    Option(min_value=1, metavar="N", help="The number of CPU cores to use. [default: all]"),
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler address."),
]
Lexicon = Annotated[bool, Option(help="Prefer the relations that WordNet lists to the model.")]
Runs = Annotated[
    int,
    Option(
        min_value=1, metavar="N", help="Train with N seeds; report the mean and standard deviation."
    ),
]
Each = Annotated[
    str | None,
    Option(
        metavar="A,B",
        help="Repeat the experiment for each value, substituting it for {} in file names.",
    ),
]
ContextModel = Annotated[
    str, Option("--sense-model", metavar="NAME|DIR", help="The model that reads a context.")
]
CandidateMinP = Annotated[
    float | None,
    Option(
        "--min-p",
        metavar="P",
        help="List only those that are this likely. [default: 0.75; for the first synonym, 0.5; "
        "for synonyms in a context, 0.65 and 0.3]",
    ),
]
