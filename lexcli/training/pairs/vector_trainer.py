"""Training and export of the networks that read two word vectors."""

import pkgutil
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from lexcli.errors import UsageError
from lexcli.nn.calibration import Calibration
from lexcli.nn.devices import use_mixed_precision
from lexcli.nn.export import export_onnx
from lexcli.pairs.scorers import swap_negated_logits
from lexcli.pairs.vocabulary import WORDS_FILE
from lexcli.progress import track_progress
from lexcli.runtime.batching import softmax
from lexcli.storage.arrays import Array, encode_pairs, pack_strings, quantize_rows, save_arrays
from lexcli.storage.model_directory import NETWORK_FILE
from lexcli.training.pairs import networks
from lexcli.training.pairs.dataset import PairDatasets, PairExamples
from lexcli.training.pairs.networks.antsynnet import PathScorer
from lexcli.training.pairs.networks.base import LossFunction, PairNetwork
from lexcli.training.pairs.networks.word_encoder import WordEncoder
from lexcli.training.pairs.recipe import ARCHITECTURES, PairRecipe
from lexcli.training.pairs.similarity import (
    SimilarityCalibration,
    SimilarityNetwork,
    SimilarityProjection,
)
from lexcli.training.pairs.trainer import PairTrainer

_EVALUATION_BATCH_SIZE = 256
_PATH_BATCH_SIZE = 2048
_SIMILARITY_MAGNITUDE = 0.5  # relative to the embedding; at 5 bits, dev F1 equals that at 8


def _create_network(recipe: PairRecipe, input_size: int, label_count: int) -> PairNetwork:
    architecture = recipe.architecture
    if label_count > 2 and not architecture.is_multiclass:
        names = ", ".join(name for name, entry in ARCHITECTURES.items() if entry.is_multiclass)
        raise UsageError(f"--arch {recipe.arch} has no label `neither`: use one of {names}")
    network_class = pkgutil.resolve_name(f"{networks.__name__}.{architecture.network}")
    settings = {name: getattr(recipe, name) for name in architecture.network_settings}
    network: PairNetwork = network_class(input_size, label_count, **settings)
    return network


class _CalibratedNetwork(nn.Module):
    def __init__(self, network: nn.Module, calibration: Calibration) -> None:
        super().__init__()
        self.network = network
        self.calibration = calibration

    def forward(self, first: Tensor, second: Tensor, feature: Tensor) -> Tensor:
        logits: Tensor = self.calibration(self.network(first, second, feature))
        return logits


class VectorTrainer(PairTrainer):
    """Trains a `PairNetwork`, with a word encoder for `--width` and paths for `--corpus`."""

    def __init__(self, recipe: PairRecipe, datasets: PairDatasets) -> None:
        super().__init__(recipe, datasets.splits)
        self.datasets = datasets
        input_size = datasets.vectors.shape[1]
        label_count = len(self.splits.labels)
        self.word_encoder = None
        if recipe.embedding_size:
            self.word_encoder = WordEncoder(datasets.words, input_size, recipe.embedding_size)
        self.network = _create_network(recipe, recipe.embedding_size or input_size, label_count)
        if not self.word_encoder:
            self.network.fit_input_statistics(datasets.vectors)
        self.calibration = Calibration(label_count)
        self.similarity_calibration = SimilarityCalibration(label_count)
        self.projection = None
        if recipe.similarity_size:
            first_vectors = datasets.vectors[:, : datasets.first_source_size]
            self.projection = SimilarityProjection(first_vectors, recipe.similarity_size)
        self.path_scorer = None
        if recipe.corpus:
            train_pairs = datasets.get_row_pairs(datasets.train_examples)
            self.path_scorer = PathScorer(datasets.path_counts, train_pairs)
        modules = (self.network, self.calibration, self.word_encoder, self.path_scorer)
        self.model = nn.ModuleList(filter(None, modules)).to(datasets.vectors.device)

    def _compute_inputs(self, batch: PairExamples) -> tuple[Tensor, Tensor, Tensor]:
        indices = batch.vector_indices.T.flatten()
        vectors = self.datasets.vectors[indices]
        if self.word_encoder:
            with use_mixed_precision(vectors.device.type):
                vectors = self.word_encoder(vectors, self.datasets.table_rows[indices])
        first, second = vectors.chunk(2)
        feature = batch.prefix_feature
        if self.path_scorer:
            feature = self.path_scorer(self.datasets.get_row_pairs(batch))
        return first, second, feature.to(first.device)

    def _compute_loss(self, loss_function: LossFunction, batch_indices: Tensor) -> Tensor:
        batch = self.datasets.train_examples[batch_indices]
        uses_soft_labels = self.recipe.teacher and self.recipe.architecture.is_multiclass
        targets = batch.soft_labels if uses_soft_labels else batch.labels
        return loss_function(*self._compute_inputs(batch), targets.to(self.datasets.vectors.device))

    def _train_epoch(
        self, loss_function: LossFunction, optimizers: list[torch.optim.Optimizer]
    ) -> None:
        batches = torch.randperm(len(self.datasets.train_examples)).split(self.batch_size)
        self._train_batches(partial(self._compute_loss, loss_function), optimizers, batches)

    def fit(self) -> float:
        """Run the network's pre-training, then train with a step decay of the learning rate."""
        recipe = self.recipe
        learning_rate = recipe.learning_rate or self.network.default_learning_rate
        if epoch_count := self.network.pretraining_epoch_count:
            optimizer = torch.optim.Adam(self.network.parameters(), learning_rate, fused=True)
            for _ in track_progress(range(epoch_count), f"Pre-training {recipe.arch}", epoch_count):
                self._train_epoch(self.network.compute_pretraining_loss, [optimizer])
        sparse_weight = self.word_encoder.offsets.weight if self.word_encoder else None
        dense_weights = [w for w in self.model.parameters() if w is not sparse_weight]
        optimizers: list[torch.optim.Optimizer] = [torch.optim.Adam(dense_weights, fused=True)]
        if sparse_weight is not None:
            optimizers.append(torch.optim.SparseAdam([sparse_weight]))

        def train_epoch(epoch: int) -> None:
            halving_count = epoch // recipe.lr_halving_epochs
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = learning_rate / 2**halving_count
            self._train_epoch(self.network.compute_loss, optimizers)

        dev_f1 = self._train_with_early_stopping(train_epoch)
        dev_examples = self.datasets.dev_examples
        self.calibration.fit(self.compute_logits(dev_examples), dev_examples.labels)
        if self.projection:
            logits = self.compute_logits(dev_examples)
            words = self._project_examples(self.projection, dev_examples)
            self.similarity_calibration.fit(logits, *words, dev_examples.labels)
        return dev_f1

    def _project_examples(
        self, projection: SimilarityProjection, examples: PairExamples
    ) -> tuple[Tensor, Tensor]:
        vectors = self.datasets.vectors[examples.vector_indices.T.flatten()]
        first, second = projection.project_words(vectors).chunk(2)
        return first, second

    @torch.no_grad()
    def compute_logits(self, examples: PairExamples) -> Tensor:
        """Return the calibrated logits of `examples`, on the CPU."""
        self.model.eval()
        logits = [
            self.calibration(self.network(*self._compute_inputs(examples[batch_indices])))
            for batch_indices in torch.arange(len(examples)).split(_EVALUATION_BATCH_SIZE)
        ]
        return torch.cat(logits).cpu()

    def predict_probabilities(self, test_set_name: str | None = None) -> Array:
        """Return a row for each pair of a test set, or else of dev; zeros for unknown words."""
        examples = self.datasets.dev_examples
        pairs = self.splits.dev
        if test_set_name:
            examples = self.datasets.test_examples[test_set_name]
            pairs = self.splits.test_sets[test_set_name]
        probabilities = np.zeros((len(pairs), len(self.splits.labels)))
        if examples:
            logits = self.compute_logits(examples)
            if self.projection:
                words = self._project_examples(self.projection, examples)
                logits = self.similarity_calibration(logits, *words)
            swapped_logits = swap_negated_logits(logits.numpy(), examples.is_negated.numpy())
            probabilities[examples.pair_indices.numpy()] = softmax(swapped_logits)
        return probabilities

    def compute_statistics(self, test_set_name: str) -> dict[str, float]:
        """Return the fraction of pairs that have a dependency path, if paths are used."""
        if not self.path_scorer:
            return {}
        row_pairs = self.datasets.get_row_pairs(self.datasets.test_examples[test_set_name])
        covered_count = sum(pair in self.datasets.path_counts for pair in row_pairs)
        return {"with_path": round(covered_count / len(self.splits.test_sets[test_set_name]), 4)}

    def export(self, directory: Path) -> None:
        """Write the embedding table and the ONNX network."""
        datasets = self.datasets
        arrays: dict[str, Any] = {
            "words": pack_strings(datasets.words),
            "labels": pack_strings(self.splits.labels),
        }
        vectors, scales = datasets.quantized_table
        self.model.cpu().eval()
        network: nn.Module = self.network
        inputs = torch.as_tensor(vectors * scales[:, None])
        table = inputs
        with torch.no_grad():
            if self.word_encoder:
                table = self.word_encoder(inputs, torch.arange(len(inputs)))
                network, table = self.network.precompute_embeddings(table)
            if self.path_scorer:
                row_pairs = sorted(datasets.path_counts)
                scores = [self.path_scorer(batch) for batch in batched(row_pairs, _PATH_BATCH_SIZE)]
                arrays["path_pairs"] = encode_pairs(*np.array(row_pairs).T)
                arrays["path_scores"] = torch.cat(scores).numpy()
        network = _CalibratedNetwork(network, self.calibration)
        if self.projection:
            components = self.projection.project_words(inputs)
            network = SimilarityNetwork(network, self.similarity_calibration, components.shape[1])
            # Both parts of a row share its quantization step, so they get similar magnitudes.
            factor = _SIMILARITY_MAGNITUDE * table.square().mean().sqrt() / components.std()
            table = torch.cat([table, factor * components], 1)
        limit = 2 ** ((self.recipe.vector_bit_count or 8) - 1) - 1
        vectors, scales = quantize_rows(table.numpy(), limit)
        arrays |= {"vectors": vectors, "scales": scales, "saw_wordnet": datasets.uses_wordnet}
        save_arrays(directory / WORDS_FILE, arrays)
        input_sizes = {"first": vectors.shape[1], "second": vectors.shape[1], "feature": 1}
        sample_inputs = {name: torch.ones(5, size) for name, size in input_sizes.items()}
        onnx_model = export_onnx(network, sample_inputs, 1)
        onnx.save(onnx_model, directory / NETWORK_FILE)
