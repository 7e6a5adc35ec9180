"""The training loop that all pair models share."""

import copy
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from lexcli.evaluation.metrics import compute_main_f1
from lexcli.evaluation.pairs import select_labels
from lexcli.nn.lora import get_trainable_state
from lexcli.progress import track_progress
from lexcli.storage.arrays import Array
from lexcli.training.pairs.recipe import PairRecipe
from lexcli.training.pairs.splits import Splits


class PairTrainer(ABC):
    """Trains `model` with early stopping. A subclass defines the batches and the loss."""

    model: nn.Module

    def __init__(self, recipe: PairRecipe, splits: Splits) -> None:
        self.recipe = recipe
        self.splits = splits
        self.epoch_count = recipe.epoch_count or recipe.architecture.default_epoch_count
        self.batch_size = recipe.batch_size or recipe.architecture.default_batch_size
        torch.manual_seed(recipe.seed)

    @abstractmethod
    def fit(self) -> float:
        """Train, restore the best epoch, calibrate, and return that epoch's dev F1."""

    @abstractmethod
    def predict_probabilities(self, test_set_name: str | None = None) -> Array:
        """Return a row for each pair of a test set, or else of dev; zeros for unknown words."""

    @abstractmethod
    def export(self, directory: Path) -> None:
        """Write the files that inference reads."""

    def compute_statistics(self, test_set_name: str) -> dict[str, float]:
        """Return extra fields to report with a test set's score."""
        return {}

    def _train_batches(
        self,
        compute_loss: Callable[[Tensor], Tensor],
        optimizers: Sequence[torch.optim.Optimizer],
        batches: Iterable[Tensor],
    ) -> None:
        self.model.train()
        for batch_indices in batches:
            compute_loss(batch_indices).backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()

    def _train_with_early_stopping(self, train_epoch: Callable[[int], None]) -> float:
        """Call `train_epoch` until dev F1 stops improving, and restore the best weights."""
        best_f1 = -1.0
        best_epoch = 0
        best_state = {}
        dev_pairs = self.splits.dev
        description = f"Training {self.recipe.arch}"
        for epoch in track_progress(range(self.epoch_count), description, self.epoch_count):
            train_epoch(epoch)
            f1 = compute_main_f1(dev_pairs, select_labels(self.predict_probabilities(), dev_pairs))
            logging.getLogger("lexcli").debug("epoch %d: dev F1 %.3f", epoch + 1, f1)
            if f1 > best_f1:
                best_f1 = f1
                best_epoch = epoch
                best_state = copy.deepcopy(get_trainable_state(self.model))
            elif epoch - best_epoch >= self.recipe.early_stopping_epochs:
                break
        self.model.load_state_dict(self.model.state_dict() | best_state)
        return best_f1
