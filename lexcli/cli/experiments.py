"""The `grid` and `ablate` commands."""

from typing import Annotated

from lexcli.cli.commands import CommandGroup, Option
from lexcli.cli.fields import parse_fields
from lexcli.cli.recipes import ExperimentOptions, add_experiment_options
from lexcli.cli.results import require_output_directory, write_records, write_scores
from lexcli.training.pairs.recipe import PairRecipe
from lexcli.training.senses.recipe import SenseRecipe

GridAssignments = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=V1,V2", help="A setting's values to search. Repeatable."),
]

grid = CommandGroup(
    help="""Run a grid search over hyperparameters. This needs the train extra.

    \b
    Example:
      lexcli grid pairs --config my-model/recipe.toml -o grid
    """,
)
ablate = CommandGroup(
    help="""Run an ablation study. This needs the train extra.

    \b
    Example:
      lexcli ablate pairs --config my-model/recipe.toml -o ablation
    """,
)


def _search_grid(options: ExperimentOptions, assignments: list[str] | None) -> None:
    from lexcli.experiments.grid import list_grid_fields, parse_axes, run_grid

    axes = parse_axes(options.selection, assignments or [])
    parse_fields(options.fields, list_grid_fields(options.selection, axes))
    records = run_grid(options.create_experiment(), axes, require_output_directory(options.output))
    write_records(
        records, None, options.output_format, header=options.header, fields=options.fields
    )


@grid.command("pairs")
@add_experiment_options(PairRecipe)
def search_pair_grid(options: ExperimentOptions, *, assignments: GridAssignments = None) -> None:
    """Train every combination of settings, and flag the one with the best dev F1.

    Without --set, experts and dims each range from 2 to 256 for moe; other architectures vary rate
    and batch. Finished runs and the plots are stored in DIR, so the same command resumes.

    \b
    Example:
      lexcli grid pairs --config my-model/recipe.toml --set experts=4,16,64 --set dims=2,4 -o grid
    """
    _search_grid(options, assignments)


@ablate.command("pairs")
@add_experiment_options(PairRecipe, excluded=["force"], default_run_count=5)
def ablate_pairs(options: ExperimentOptions) -> None:
    """Train MoE-ASD without each of its features, and test each change for significance.

    Finished runs are stored in DIR, so the same command resumes. With fewer than four runs, no
    change can be significant.

    \b
    Example:
      lexcli ablate pairs --config my-model/recipe.toml --runs 10 -o ablation
    """
    from lexcli.experiments.ablation import PAIR_ABLATION_FIELDS, run_pair_ablation

    parse_fields(options.fields, PAIR_ABLATION_FIELDS)
    records = run_pair_ablation(options.create_experiment(), options.output)
    write_scores(records, options.output_format, header=options.header, fields=options.fields)


@grid.command("senses")
@add_experiment_options(SenseRecipe)
def search_sense_grid(options: ExperimentOptions, *, assignments: GridAssignments = None) -> None:
    """Train every combination of settings, and flag the one with the best dev F1.

    Without --set, all architectures are compared. Finished runs and the plots are stored in DIR,
    so the same command resumes.

    \b
    Example:
      lexcli grid senses --layers 0 --set arch=bem,bem2 --set rate=3e-4,1e-3 --test ALL -o grid
    """
    _search_grid(options, assignments)


@ablate.command("senses")
@add_experiment_options(SenseRecipe, excluded=["force"])
def ablate_senses(options: ExperimentOptions) -> None:
    """Change one setting at a time, and test each change for significance.

    The variants use each other architecture, toggle each option for WordNet's examples, and remove
    the recipe's masking, balance and additional corpora in turn. Finished runs are stored in DIR.

    \b
    Example:
      lexcli ablate senses --config benchmarks/examples.toml -o study
    """
    from lexcli.experiments.sense_ablation import SENSE_ABLATION_FIELDS, run_sense_ablation

    parse_fields(options.fields, SENSE_ABLATION_FIELDS)
    records = run_sense_ablation(options.create_experiment(), options.output)
    write_records(
        records, None, options.output_format, header=options.header, fields=options.fields
    )
