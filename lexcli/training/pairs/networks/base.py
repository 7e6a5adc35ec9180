"""The interface between `VectorTrainer` and a network over two word vectors."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

type LossFunction = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


class PairNetwork(nn.Module):
    """The base class of a pair architecture; only the constructor and `forward` are required.

    The constructor takes `(input_size, label_count)`, and by keyword the `network_settings` of its
    entry in `ARCHITECTURES`. `forward(first, second, feature)` takes the words' vectors, each of
    shape (batch, input_size), and a pair feature of shape (batch, 1): 1 if the words differ by a
    negating prefix and otherwise 0 (with `--corpus`, the dependency-path score). It returns logits
    of shape (batch, label_count) in the order of `LABELS`. It should be symmetric in the two words,
    and must be exportable to ONNX.

    Attributes:
        default_learning_rate: The default of `--rate`.
        label_smoothing: The smoothing of the default loss.
        pretraining_epoch_count: The number of initial epochs with `compute_pretraining_loss`.
    """

    default_learning_rate = 1e-3
    label_smoothing = 0.0
    pretraining_epoch_count = 0

    def compute_loss(
        self, first: Tensor, second: Tensor, feature: Tensor, labels: Tensor
    ) -> Tensor:
        """Return the cross-entropy. If multiclass, `labels` may be a teacher's probabilities."""
        logits = self(first, second, feature)
        return functional.cross_entropy(logits, labels, label_smoothing=self.label_smoothing)

    def compute_pretraining_loss(
        self, first: Tensor, second: Tensor, feature: Tensor, labels: Tensor
    ) -> Tensor:
        """Return the loss of the pre-training epochs."""
        raise NotImplementedError

    def fit_input_statistics(self, vectors: Tensor) -> None:
        """Record statistics of the input `vectors`; called only if they are frozen."""

    def precompute_embeddings(self, table: Tensor) -> tuple[nn.Module, Tensor]:
        """Return the network and embedding table to export, given the learnt embeddings."""
        return self, table


def create_binary_logits(score: Tensor) -> Tensor:
    """Return antonym and synonym logits whose softmax is the sigmoid of an antonymy `score`."""
    return torch.cat([score, torch.zeros_like(score)], 1)
