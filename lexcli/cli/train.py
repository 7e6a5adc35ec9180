"""The `train` commands."""

import logging
from typing import Annotated

from lexcli.cli.commands import CommandGroup, Option
from lexcli.cli.fields import parse_fields
from lexcli.cli.options import Force, OutputDirectory
from lexcli.cli.recipes import ExperimentOptions, add_experiment_options, split_commas
from lexcli.cli.results import require_output_directory, write_records, write_scores
from lexcli.records import ScoreRecord, get_field_names
from lexcli.training.pairs.recipe import PairRecipe
from lexcli.training.senses.recipe import SenseRecipe

_Seed = Annotated[int, Option(min_value=0, max_value=2**32 - 1, metavar="N", help="The seed.")]

app = CommandGroup(
    help="""Train a model. This needs the train extra.

    \b
    Example:
      lexcli train senses --config models/senses/default/recipe.toml -o my-model
    """,
)


@app.command("pairs")
@add_experiment_options(PairRecipe, excluded=["cluster"])
def train_pairs(options: ExperimentOptions) -> None:
    """Train an antonym and synonym classifier, and print its scores.

    It has three labels if the training pairs include `neither`, and otherwise two. With
    --test, -o is optional. Several models get a subdirectory each, such as DIR/moe-verb.

    \b
    Example:
      lexcli train pairs --train train.tsv --dev dev.tsv --vectors words.vec -o my-model
    """
    from lexcli.experiments.experiment import ARCHITECTURE_FIELDS, summarize_architectures
    from lexcli.pairs.seen import Overlap

    parse_fields(options.fields, ARCHITECTURE_FIELDS)
    values = options.selection.values
    if not values["test"]:
        require_output_directory(options.output)
    variants = [{"arch": arch} for arch in split_commas(values["arch"]) or [""]]
    groups = options.create_experiment().run(variants, model_directory=options.output)
    records = summarize_architectures(groups)
    for subset, record in {record["subset"]: record for record in records if record["n"]}.items():
        overlap = Overlap(*(record[name] for name in ("seen_pairs", "n", "seen_words", "words")))
        logging.getLogger("lexcli").info("test data (%s): %s", subset, overlap)
    write_scores(records, options.output_format, header=options.header, fields=options.fields)


@app.command("senses")
@add_experiment_options(SenseRecipe, excluded=["runs", "each", "cluster"])
def train_senses(options: ExperimentOptions) -> None:
    """Train a bi-encoder for word sense disambiguation, and print its scores.

    After an interruption, the same command resumes from the last checkpoint.

    \b
    Examples:
      lexcli train senses --train semcor --dev semeval2007 --epochs 2 -o my-model
      lexcli train senses --from default --train tagged.jsonl -o my-domain
    """
    parse_fields(options.fields, get_field_names(ScoreRecord))
    experiment = options.create_experiment()
    (group,) = experiment.run([{}], model_directory=require_output_directory(options.output))
    (result,) = group.results
    records = [
        {field: scores[field] for field in get_field_names(ScoreRecord)} | {"subset": name}
        for name, scores in (result.dev_scores | result.test_scores).items()
    ]
    write_records(
        records, None, options.output_format, header=options.header, fields=options.fields
    )


@app.command("thesaurus")
def train_thesaurus(
    *,
    output: OutputDirectory = None,
    untagged: Annotated[
        str,
        Option(metavar="DATA", help="Count adjacent words in prose, a corpus or a text file."),
    ] = "written-prose",
    seed: _Seed = 0,
    force: Force = False,
) -> None:
    """Compile the thesaurus index and train its rankers.

    Run it whenever a default model changes. It needs the data sets coinco, fallows, fernald,
    subtitle-counts and swords-dev, whose sentences it excludes.

    \b
    Example:
      lexcli train thesaurus -o models/thesaurus
    """
    output_directory = require_output_directory(output)
    from lexcli.training.thesaurus import run

    run.train_thesaurus(output_directory, seed, untagged, force=force)


@app.command("relations")
def train_relations(
    *,
    output: OutputDirectory = None,
    seed: _Seed = 0,
    force: Force = False,
) -> None:
    """Train the network behind the relation field of classify.

    Run it whenever the default pair model changes. It needs the data sets fallows and fernald,
    and cogalex and gre, whose pairs it excludes. It is calibrated on cogalex.

    \b
    Example:
      lexcli train relations -o models/relations
    """
    output_directory = require_output_directory(output)
    from lexcli.training.pairs.relation_trainer import train_relation_network

    train_relation_network(output_directory, seed, force=force)
