"""One run of a sense recipe: train, evaluate, and optionally save."""

import logging
import shutil
from pathlib import Path
from statistics import fmean

from lexcli.evaluation.metrics import KeysByInstance, compute_credit
from lexcli.evaluation.senses import SenseTestSet
from lexcli.senses.model import SenseModel
from lexcli.storage.model_directory import open_model
from lexcli.training.cache import DatasetCache
from lexcli.training.checkpoint import CheckpointError, lock_directory
from lexcli.training.identity import identify_run
from lexcli.training.model_card import list_sense_encoders
from lexcli.training.result import DatasetScores, RunResult
from lexcli.training.saving import save_and_evaluate
from lexcli.training.senses.builders import Training, build_training
from lexcli.training.senses.recipe import SenseRecipe


def _score_predictions(
    system: str, test_set: SenseTestSet, predictions: KeysByInstance
) -> DatasetScores:
    """Return the overall score, each subset's F1, and `hits`: a 1 or 0 for each instance."""
    overall, *subsets = test_set.compute_scores(system, predictions)
    hits = "".join(
        f"{compute_credit(gold_keys, predictions.get(instance_id, ())):.0f}"
        for instance_id, gold_keys in test_set.gold_keys.items()
    )
    return {**overall, "subsets": {row["subset"]: row["f1"] for row in subsets}, "hits": hits}


def _save_model(
    training: Training, test_sets: dict[str, SenseTestSet], output_directory: Path, *, force: bool
) -> dict[str, DatasetScores]:
    def evaluate(directory: Path) -> dict[str, list[DatasetScores]]:
        model = SenseModel.load(directory)
        arch = model.directory.manifest.arch
        return {
            name: [_score_predictions(arch, test_set, test_set.predict_gold_spans(model))]
            for name, test_set in test_sets.items()
        }

    recipe = training.trainer.recipe
    teacher = open_model("senses", recipe.teacher) if recipe.teacher else None
    parent_names = filter(None, [recipe.base_model, recipe.sense_table_model])
    scores = save_and_evaluate(
        output_directory,
        recipe,
        export=training.export,
        evaluate=evaluate,
        base_models=list_sense_encoders(recipe.serialize(), teacher),
        parents=[open_model("senses", name) for name in parent_names],
        force=force,
    )
    return {name: rows[0] for name, rows in scores.items()}


def _train(recipe: SenseRecipe, cache: DatasetCache, checkpoint_directory: Path) -> Training:
    training = build_training(recipe, cache)
    training.trainer.fit(checkpoint_directory)
    return training


def run_sense_recipe(
    recipe: SenseRecipe,
    output_directory: Path | None = None,
    *,
    force: bool = False,
    cache: DatasetCache | None = None,
) -> RunResult:
    """Train a model, or resume an interrupted run, and score it on its dev and test sets.

    Args:
        recipe: The settings.
        output_directory: Where to save the model. A saved model is scored as exported.
        force: Whether saving may replace files that the user edited.
        cache: Preprocessed data to share with other runs.
    """
    cache = cache or DatasetCache()
    with lock_directory(identify_run(recipe)) as checkpoint_directory:
        try:
            training = _train(recipe, cache, checkpoint_directory)
        except CheckpointError as error:
            logging.getLogger("lexcli").warning("%s: training starts again", str(error))
            shutil.rmtree(checkpoint_directory, ignore_errors=True)
            training = _train(recipe, cache, checkpoint_directory)
        datasets = training.trainer.datasets
        test_sets = {name: SenseTestSet(p) for name, p in datasets.evaluation_passages.items()}
        if output_directory:
            scores = _save_model(training, test_sets, output_directory, force=force)
        else:
            scores = {}
            for name, test_set in test_sets.items():
                keys = training.trainer.predict_sense_keys(name)
                predictions = {**test_set.first_sense_keys, **keys}
                scores[name] = _score_predictions(recipe.arch, test_set, predictions)
    for name, overlap in datasets.count_overlaps().items():
        scores[name] |= overlap
    return RunResult(
        dev_f1=fmean(scores[name]["f1"] for name in datasets.dev_passages),
        dev_scores={name: scores[name] for name in datasets.dev_passages},
        test_scores={name: scores[name] for name in datasets.test_passages},
    )
