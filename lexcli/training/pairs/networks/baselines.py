"""The three baselines of Xie and Zeng (2021).

None is symmetric as published; these implementations combine the scores of both word orders.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from lexcli.training.pairs.networks.base import PairNetwork, create_binary_logits
from lexcli.types import LABELS, Label

_ANTONYM_INDEX = LABELS.index(Label.ANTONYM)
_SYNONYM_INDEX = LABELS.index(Label.SYNONYM)


def _create_mlp(sizes: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for input_size, output_size in pairwise(sizes):
        layers += [nn.Linear(input_size, output_size), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


class Concat(PairNetwork):
    """A multilayer perceptron over the concatenated vectors."""

    def __init__(self, input_size: int, label_count: int) -> None:
        super().__init__()
        self.layers = _create_mlp([2 * input_size, 400, 200, label_count])

    def forward(self, first: Tensor, second: Tensor, feature: Tensor) -> Tensor:
        """Return the mean logits of both word orders."""
        logits: Tensor = self.layers(torch.cat([first, second], 1))
        reversed_logits: Tensor = self.layers(torch.cat([second, first], 1))
        return (logits + reversed_logits) / 2


class Parasiam(PairNetwork):
    """Etcheverry and Wonsever (2019): v and w are antonyms if F(v) is close to F(F(w)).

    F is pre-trained as a siamese network, so that F(v) is close to F(w) for synonyms.
    """

    POSITIVE_MARGIN = 0.5
    NEGATIVE_MARGIN = 1.2
    HIDDEN_SIZE = 300
    DROPOUT = 0.3  # tuned on the Nguyen dev files
    pretraining_epoch_count = 10

    def __init__(self, input_size: int, label_count: int) -> None:
        super().__init__()
        self.base = _create_mlp([input_size, self.HIDDEN_SIZE, self.HIDDEN_SIZE, input_size])
        self.dropout = nn.Dropout(self.DROPOUT)

    def _encode_words(self, first: Tensor, second: Tensor) -> Tensor:
        encoded: Tensor = self.base(self.dropout(torch.stack([first, second])))
        return encoded

    def _compute_distances(self, first: Tensor, second: Tensor) -> Tensor:
        encoded = self._encode_words(first, second)
        distances: Tensor = torch.linalg.vector_norm(encoded - self.base(encoded).flip(0), dim=-1)
        return distances

    def _compute_contrastive_loss(self, distances: Tensor, is_positive: Tensor) -> Tensor:
        violations = torch.where(
            is_positive, distances - self.POSITIVE_MARGIN, self.NEGATIVE_MARGIN - distances
        )
        return violations.relu().mean()

    def forward(self, first: Tensor, second: Tensor, feature: Tensor) -> Tensor:
        """Return logits whose decision threshold is midway between the margins."""
        threshold = (self.POSITIVE_MARGIN + self.NEGATIVE_MARGIN) / 2
        distances = self._compute_distances(first, second)
        return create_binary_logits(threshold - distances.mean(0)[:, None])

    def compute_loss(
        self, first: Tensor, second: Tensor, feature: Tensor, labels: Tensor
    ) -> Tensor:
        """Return the parasiamese contrastive loss, with antonyms as positives."""
        distances = self._compute_distances(first, second)
        return self._compute_contrastive_loss(distances, labels == _ANTONYM_INDEX)

    def compute_pretraining_loss(
        self, first: Tensor, second: Tensor, feature: Tensor, labels: Tensor
    ) -> Tensor:
        """Return the siamese contrastive loss, with synonyms as positives."""
        first, second = self._encode_words(first, second)
        distances = (first - second).norm(dim=-1)
        return self._compute_contrastive_loss(distances, labels == _SYNONYM_INDEX)


class Distiller(PairNetwork):
    """Ali et al. (2019): learn a synonym and an antonym subspace, then classify their scores.

    The classifier is a multilayer perceptron here, not gradient-boosted trees.
    """

    HIDDEN_SIZE = 300
    SUBSPACE_SIZE = 60
    default_learning_rate = 3e-3
    # These three were tuned on the Nguyen dev files.
    DROPOUT = 0.35
    NEGATIVE_SAMPLE_WEIGHT = 0.05
    pretraining_epoch_count = 30

    def __init__(self, input_size: int, label_count: int) -> None:
        super().__init__()
        self.synonym_encoder = _create_mlp([input_size, self.HIDDEN_SIZE, self.SUBSPACE_SIZE])
        self.antonym_encoder = _create_mlp([input_size, self.HIDDEN_SIZE, self.SUBSPACE_SIZE])
        self.dropout = nn.Dropout(self.DROPOUT)
        self.pretraining_head = nn.Linear(2, 2)
        self.classifier = _create_mlp([4, 32, 2])

    def _encode_words(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        vectors = self.dropout(torch.stack([first, second]))
        return self.synonym_encoder(vectors), self.antonym_encoder(vectors)

    def _compute_cosines(self, synonym_space: Tensor, antonym_space: Tensor) -> Tensor:
        antonymy = functional.cosine_similarity(antonym_space, synonym_space.flip(0), -1).amax(0)
        synonymy = functional.cosine_similarity(synonym_space[0], synonym_space[1])
        return torch.stack([antonymy, synonymy], 1)

    def compute_pretraining_loss(
        self, first: Tensor, second: Tensor, feature: Tensor, labels: Tensor
    ) -> Tensor:
        """Return each subspace's margin loss against the other label and in-batch negatives."""
        synonym_space, antonym_space = self._encode_words(first, second)
        cosines = self._compute_cosines(synonym_space, antonym_space)
        loss = functional.cross_entropy(self.pretraining_head(5 * cosines), labels)
        for space, label in ((synonym_space, _SYNONYM_INDEX), (antonym_space, _ANTONYM_INDEX)):
            scores = (space * synonym_space.flip(0)).sum(-1).tanh()
            negative_scores = (space * synonym_space.flip(0).roll(1, 1)).sum(-1).tanh()
            signs = torch.where(labels == label, 1, -1)
            loss = loss + (1 - signs * scores).mean()
            loss = loss + self.NEGATIVE_SAMPLE_WEIGHT * (1 + negative_scores).mean()
        return loss

    def forward(self, first: Tensor, second: Tensor, feature: Tensor) -> Tensor:
        """Return logits from the frozen subspaces' cosines, the input cosine and `feature`."""
        with torch.no_grad():
            subspace_cosines = self._compute_cosines(*self._encode_words(first, second))
        input_cosine = functional.cosine_similarity(first, second)[:, None]
        logits: Tensor = self.classifier(torch.cat([subspace_cosines, input_cosine, feature], 1))
        return logits
