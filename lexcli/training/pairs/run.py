"""One run of a pair recipe: training, scoring and saving."""

from pathlib import Path

from lexcli.evaluation.pairs import predict_probabilities, score_probabilities
from lexcli.pairs.model import PairModel
from lexcli.pairs.seen import SEEN_PAIRS_FILE, measure_overlap, save_seen_pairs
from lexcli.records import ScoreRecord
from lexcli.training.cache import DatasetCache
from lexcli.training.identity import identify_run
from lexcli.training.pairs.dataset import PairDatasets
from lexcli.training.pairs.embeddings import open_vector_model
from lexcli.training.pairs.recipe import PairRecipe
from lexcli.training.pairs.splits import Splits
from lexcli.training.pairs.trainer import PairTrainer
from lexcli.training.pairs.vector_trainer import VectorTrainer
from lexcli.training.result import RunResult
from lexcli.training.saving import save_and_evaluate
from lexcli.types import Label

# Stored keys that do not affect `PairDatasets`, like the architecture's `network_settings`.
_OPTIMIZATION_KEYS = (
    "arch",
    "width",
    "epochs",
    "batch",
    "rate",
    "halve_every",
    "patience",
    "seed",
    "similarity",
    "bits",
)


def _create_trainer(recipe: PairRecipe, cache: DatasetCache) -> PairTrainer:
    if not recipe.architecture.uses_vectors:
        from lexcli.training.pairs.cross_trainer import CrossTrainer  # imports transformers

        return CrossTrainer(recipe, Splits(recipe))
    settings = recipe.get_settings()
    network_keys = [settings[name].key for name in recipe.architecture.network_settings]
    identity = identify_run(recipe, excluded_keys=[*_OPTIMIZATION_KEYS, *network_keys])
    datasets = cache.get((recipe.device, identity), lambda: PairDatasets(recipe), slot="pairs")
    return VectorTrainer(recipe, datasets)


def run_pair_recipe(
    recipe: PairRecipe,
    output_directory: Path | None = None,
    *,
    force: bool = False,
    cache: DatasetCache | None = None,
) -> RunResult:
    """Train a pair model, and return its best dev F1 and its test scores.

    Args:
        recipe: The settings.
        output_directory: If given, the model is saved there and scored in its exported form.
        force: Whether saving may replace files that the user edited.
        cache: Shares datasets with other runs.
    """
    trainer = _create_trainer(recipe, cache or DatasetCache())
    dev_f1 = trainer.fit()
    splits = trainer.splits

    def export_model(directory: Path) -> None:
        trainer.export(directory)
        save_seen_pairs(directory / SEEN_PAIRS_FILE, splits.seen_pairs)

    def evaluate_model(directory: Path) -> dict[str, list[ScoreRecord]]:
        model = PairModel.load(directory)
        # A dev set without antonyms and synonyms only calibrates: its F1 is undefined.
        dev_sets = {
            name: pairs
            for name, pairs in splits.dev_sets.items()
            if any(pair.label != Label.NEITHER for pair in pairs)
        }
        return {
            name: score_probabilities(recipe.arch, name, pairs, predict_probabilities(model, pairs))
            for name, pairs in (dev_sets | splits.test_sets).items()
        }

    if output_directory:
        base_models = [source for source in recipe.vectors if not open_vector_model(source)]
        scores = save_and_evaluate(
            output_directory,
            recipe,
            export=export_model,
            evaluate=evaluate_model,
            base_models=base_models if recipe.vectors else [recipe.encoder],
            parents=list(filter(None, map(open_vector_model, recipe.vectors))),
            force=force,
        )
    else:
        scores = {
            name: score_probabilities(recipe.arch, name, pairs, trainer.predict_probabilities(name))
            for name, pairs in splits.test_sets.items()
        }
    test_scores = {
        name: {
            **scores[name][0],
            **measure_overlap(splits.seen_pairs, pairs).to_record(),
            **trainer.compute_statistics(name),
        }
        for name, pairs in splits.test_sets.items()
    }
    return RunResult(dev_f1=dev_f1, test_scores=test_scores)
