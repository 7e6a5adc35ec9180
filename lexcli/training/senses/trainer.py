"""The training loop of the bi-encoder, which resumes from its checkpoints."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from lexcli.evaluation.metrics import KeysByInstance
from lexcli.nn.devices import use_mixed_precision
from lexcli.progress import track_progress
from lexcli.storage.arrays import Array
from lexcli.training.checkpoint import read_tensors, restore_checkpoint, save_checkpoint
from lexcli.training.pruning import prune_encoder
from lexcli.training.schedule import compute_lr_multiplier
from lexcli.training.senses.augmentation import Augmenter
from lexcli.training.senses.collation import SenseBatch, collate_sequences
from lexcli.training.senses.dataset import SenseDatasets
from lexcli.training.senses.examples import Examples, Sequences
from lexcli.training.senses.gloss_training import train_gloss_encoder
from lexcli.training.senses.network import BiEncoder, compute_sense_loss
from lexcli.training.senses.recipe import SenseRecipe
from lexcli.training.senses.sampling import sample_batches
from lexcli.wordnet.database import load_wordnet

CHECKPOINT_INTERVAL_SECONDS = 180
_FINAL_STAGE_LR_SCALE = 0.6
_PRUNING_EXAMPLE_COUNT = 3000
_WARMUP_FRACTION = 0.04
# The loss is divided by tokens, not targets, so that a target has the same weight in densely and
# sparsely tagged corpora. This nominal density keeps it near a mean over targets.
_TARGETS_PER_TOKEN = 0.15

log = logging.getLogger("lexcli")


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    """The settings whose defaults depend on the training method."""

    epoch_count: int
    learning_rate: float
    batch_token_count: int


@dataclass(frozen=True, kw_only=True)
class SenseTrainer:
    """Trains and evaluates a `BiEncoder`. `builders.build_training` creates one from a recipe.

    Attributes:
        create_optimizers: Returns new optimizers for a stage, with each group's `lr` at its peak.
            The gradient of the first optimizer's first group is clipped.
    """

    recipe: SenseRecipe
    network: BiEncoder
    datasets: SenseDatasets
    hyperparameters: Hyperparameters
    augmenter: Augmenter | None
    create_optimizers: Callable[[], list[Optimizer]]
    device: str

    def fit(self, checkpoint_directory: Path) -> None:
        """Train or resume, and leave the network at its best epoch on dev data.

        Raises:
            CheckpointError: A checkpoint in `checkpoint_directory` cannot be used.
        """
        recipe = self.recipe
        if not self.hyperparameters.epoch_count:
            return
        accuracy = self._fit_stage(
            self.datasets.train_examples, self.hyperparameters.epoch_count, checkpoint_directory
        )
        if not recipe.has_final_stage:
            return
        examples = self.datasets.final_stage_examples
        if recipe.pruned_width:
            stride = 1 + len(examples.sentences) // _PRUNING_EXAMPLE_COUNT
            sample = examples.select_sentences(slice(None, None, stride))
            passes = map(self.network.context, self.iterate_eval_batches(sample))
            encoder = self.network.get_submodule("context.token_encoder.encoder")
            prune_encoder(encoder, recipe.pruned_width, passes)
        final_accuracy = self._fit_stage(
            examples,
            recipe.final_stage_epoch_count,
            checkpoint_directory / "finish",
            lr_scale=_FINAL_STAGE_LR_SCALE,
        )
        if final_accuracy < accuracy and not recipe.pruned_width:
            log.warning("the final stage lowered dev accuracy, so it is undone")
            restore_checkpoint(checkpoint_directory / "best", self.network)

    def _sample_epoch(self, examples: Examples, epoch: int) -> list[Sequences]:
        recipe = self.recipe
        rng = np.random.default_rng([recipe.seed, epoch])

        def sample_pass() -> list[Sequences]:
            sequences = examples.list_sequences(rng)
            if not (size := recipe.batch_sentence_count):
                return sample_batches(sequences, self.hyperparameters.batch_token_count, rng)
            order = rng.permutation(len(sequences.word_starts))
            return [*map(sequences.select_rows, np.split(order, range(size, len(order), size)))]

        if not recipe.steps_per_epoch:
            return sample_pass()
        batches = chain.from_iterable(sample_pass() for _ in count())
        return list(islice(batches, recipe.steps_per_epoch))

    def _fit_stage(
        self,
        examples: Examples,
        epoch_count: int,
        directory: Path,
        *,
        lr_scale: float = 1.0,
    ) -> float:
        """Train with one learning-rate schedule, and return the best dev accuracy."""
        recipe = self.recipe
        last_path = directory / "last"
        best_path = directory / "best"
        optimizers = self.create_optimizers()
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["peak_lr"] = lr_scale * group["lr"]
        state: dict[str, Any] = {"epoch": 0, "step": 0, "best": -np.inf}
        if last_path.exists():
            state = restore_checkpoint(last_path, self.network, optimizers)
            if np.isfinite(state["best"]):
                read_tensors(best_path)  # fails now, not after the last epoch
            log.info("resuming after %d epochs and %d steps", state["epoch"], state["step"])
        checkpoint_time = time.monotonic()
        for epoch in range(state["epoch"], epoch_count):
            if recipe.gloss_pass_count and epoch and not state["step"]:
                self._train_glosses(examples, epoch, recipe.gloss_pass_count)
            batches = self._sample_epoch(examples, epoch)
            steps = range(state["step"], len(batches))
            for step in track_progress(steps, f"Epoch {epoch + 1} of {epoch_count}", len(steps)):
                rng = np.random.default_rng([recipe.seed, epoch, step, 1])
                torch.manual_seed(int(rng.integers(1 << 31)))
                augmentation = (self.augmenter, rng) if self.augmenter else None
                batch = collate_sequences(examples, batches[step], self.device, augmentation)
                progress = (epoch + (step + 0.5) / len(batches)) / epoch_count
                self._train_step(batch, optimizers, progress)
                if time.monotonic() - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS:
                    checkpoint_time = time.monotonic()
                    save_checkpoint(last_path, self.network, optimizers, state | {"step": step + 1})
            use_examples = 2 * (epoch + 1) > epoch_count
            accuracy = self._compute_dev_accuracy(f"epoch {epoch + 1}", use_examples=use_examples)
            is_exportable = use_examples or not recipe.architecture.example_replaces_gloss
            if is_exportable and accuracy >= state["best"]:
                save_checkpoint(best_path, self.network, [], {})
                state["best"] = accuracy
            state |= {"epoch": epoch + 1, "step": 0}
        save_checkpoint(last_path, self.network, optimizers, state)
        restore_checkpoint(best_path, self.network)
        self.network.eval()
        return float(state["best"])

    def _train_step(
        self, batch: SenseBatch, optimizers: Sequence[Optimizer], progress: float
    ) -> None:
        """Update the weights. `progress` is the fraction of the stage that is complete."""
        # Masking replaces dropout, which is slow on a CPU.
        network = self.network.train(not self.recipe.mask_probability)
        with use_mixed_precision(self.device):
            target_vectors, auxiliary_loss = network.context.encode_with_loss(batch)
            log_probabilities = network(batch, target_vectors, use_examples=progress >= 0.5)
            loss = compute_sense_loss(batch, log_probabilities) + auxiliary_loss
        (loss / (_TARGETS_PER_TOKEN * batch.token_mask.sum())).backward()
        torch.nn.utils.clip_grad_norm_(optimizers[0].param_groups[0]["params"], 1.0)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * compute_lr_multiplier(progress, _WARMUP_FRACTION)
            optimizer.step()
            optimizer.zero_grad()

    def _train_glosses(self, examples: Examples, epoch: int, pass_count: int) -> None:
        train_gloss_encoder(
            self.network,
            examples.corpus,
            self._encode_targets(examples),
            pass_count=pass_count,
            batch_gloss_count=self.recipe.gloss_batch_size,
            rng=np.random.default_rng([self.recipe.seed, epoch, 0, 2]),
        )
        self._compute_dev_accuracy(f"glosses after epoch {epoch}", use_examples=False)

    @torch.no_grad()
    def _encode_targets(self, examples: Examples) -> tuple[Array, Tensor]:
        """Return the corpus indices of the targets of `examples`, and their context vectors."""
        indices = []
        vectors = []
        for batch in track_progress(self.iterate_eval_batches(examples), "Encoding targets"):
            indices.append(batch.target_indices)
            with use_mixed_precision(self.device):
                vectors.append(self.network.context(batch))
        return torch.cat(indices).cpu().numpy(), torch.cat(vectors)

    def iterate_eval_batches(self, examples: Examples) -> Iterator[SenseBatch]:
        """Put the network in evaluation mode, and yield batches with every target of `examples`."""
        self.network.eval()
        token_count = self.hyperparameters.batch_token_count
        for batch in sample_batches(
            examples.list_sequences(), token_count, np.random.default_rng(0)
        ):
            yield collate_sequences(examples, batch, self.device)

    @torch.no_grad()
    def _predict_candidates(
        self, examples: Examples, *, use_examples: bool
    ) -> Iterator[tuple[SenseBatch, Tensor]]:
        """Yield each batch, and a [target, candidate] mask of the most probable candidates."""
        for batch in self.iterate_eval_batches(examples):
            target_vectors = self.network.context(batch)
            log_probabilities = self.network(batch, target_vectors, use_examples=use_examples)
            best_indices = log_probabilities.argmax(1, keepdim=True)
            yield batch, torch.zeros_like(batch.gold_mask).scatter(1, best_indices, value=True)

    def predict_sense_keys(self, name: str) -> KeysByInstance:
        """Return the predicted sense key of each ambiguous target of the dev or test set `name`."""
        examples, target_ids = self.datasets.create_test_examples(name)
        keys = {}
        for batch, is_best in self._predict_candidates(examples, use_examples=True):
            senses = batch.candidates[is_best[batch.candidate_mask]].tolist()
            for index, sense in zip(batch.target_indices.tolist(), senses, strict=True):
                keys[target_ids[index]] = [load_wordnet().get_sense_key(sense)]
        return keys

    def _compute_dev_accuracy(self, stage_name: str, *, use_examples: bool) -> float:
        """Log each dev set's accuracy on ambiguous targets, and return their mean."""
        accuracies = {}
        for name, examples in self.datasets.dev_examples.items():
            predictions = self._predict_candidates(examples, use_examples=use_examples)
            hits = torch.cat([batch.gold_mask[is_best] for batch, is_best in predictions])
            accuracies[name] = hits.double().mean().item()
        summary = ", ".join(f"{name} {accuracy:.3f}" for name, accuracy in accuracies.items())
        log.info("%s: accuracy on ambiguous words: %s", stage_name, summary)
        return fmean(accuracies.values())
