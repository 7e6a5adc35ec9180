"""Saving a trained model with the scores of its exported form."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from lexcli.storage.model_directory import ModelDirectory
from lexcli.training.config import Recipe
from lexcli.training.destination import open_destination
from lexcli.training.model_card import write_model_metadata


def save_and_evaluate[Scores: Mapping[str, Sequence[Mapping[str, object]]]](
    output_directory: Path,
    recipe: Recipe,
    *,
    export: Callable[[Path], None],
    evaluate: Callable[[Path], Scores],
    base_models: Sequence[str],
    parents: Sequence[ModelDirectory] = (),
    force: bool = False,
) -> Scores:
    """Export a model, score the exported files, and record the scores in its metadata.

    Args:
        output_directory: The destination, which is replaced only if every step succeeds.
        recipe: The settings of the run.
        export: Writes the files that inference reads into the given directory.
        evaluate: Loads the model in the given directory, and returns the score rows of each
            dataset. A row has at least the fields of `ScoreRecord`; only those are stored.
        base_models: The encoders and word vectors that NOTICE credits.
        parents: The models that this one was adapted from.
        force: Whether to replace files that the user edited.

    Returns:
        The result of `evaluate`.

    Raises:
        UsageError: Saving would replace a user's file, and `force` is false.
    """
    with open_destination(output_directory, force=force) as staging_directory:
        export(staging_directory)
        write_model_metadata(staging_directory, recipe, base_models, {}, parents)
        scores = evaluate(staging_directory)
        write_model_metadata(staging_directory, recipe, base_models, scores, parents)
    return scores
