"""`--similarity`: the cosine of two words' input vectors, as a term of the calibrated logits.

Learnt embeddings separate the training pairs, but lose how related two words are. That cosine
raised the default model's F1 on CogALex by about 0.04.
"""

import torch
from torch import Tensor, nn

from lexcli.nn.calibration import fit_term_weights

_PCA_WORD_COUNT = 30_000
_NEUTRAL_COSINE = 0.3  # that of a loosely related pair; it is assumed if a word has no vector


class SimilarityProjection:
    """The first `size` whitened principal components of `vectors`. Zero rows stay zero."""

    def __init__(self, vectors: Tensor, size: int) -> None:
        sample = vectors[vectors.any(1)]
        sample = sample[:: 1 + len(sample) // _PCA_WORD_COUNT].cpu()
        self._mean = sample.mean(0)
        variances, axes = torch.linalg.eigh(sample.T.cov(correction=0))
        self._axes = (axes * variances.clamp(1e-9).rsqrt())[:, -size:]

    def project_words(self, vectors: Tensor) -> Tensor:
        """Return unit vectors for rows whose leading columns are like those of the constructor."""
        vectors = vectors[:, : len(self._mean)].cpu()
        return (
            nn.functional.normalize((vectors - self._mean) @ self._axes) * vectors.any(1)[:, None]
        )


class SimilarityCalibration(nn.Module):
    """For each label, a weighted sum of its log probability, the words' cosine and a bias."""

    weights: Tensor

    def __init__(self, label_count: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.tensor([[1.0, 0.0, 0.0]]).repeat(label_count, 1))

    @staticmethod
    def _compute_cosines(first: Tensor, second: Tensor) -> Tensor:
        norms = torch.linalg.vector_norm(first, dim=1) * torch.linalg.vector_norm(second, dim=1)
        cosines: Tensor = ((first * second).sum(1) - _NEUTRAL_COSINE * norms) / norms.clamp_min(
            1e-12
        )
        return cosines[:, None]

    def fit(self, logits: Tensor, first: Tensor, second: Tensor, labels: Tensor) -> None:
        """Fit to dev data, given the projected words of each pair."""
        cosines = self._compute_cosines(first, second).expand_as(logits)
        terms = torch.stack([logits.log_softmax(1), cosines, torch.ones_like(logits)], 2)
        self.weights = fit_term_weights(terms, labels)

    def forward(self, logits: Tensor, first: Tensor, second: Tensor) -> Tensor:
        """Return the new logits."""
        scales, cosine_weights, biases = self.weights.T
        cosines = self._compute_cosines(first, second)
        result: Tensor = logits.log_softmax(1) * scales + cosines * cosine_weights + biases
        return result


class SimilarityNetwork(nn.Module):
    """`network` over embeddings whose last `size` columns are read only by `calibration`."""

    def __init__(self, network: nn.Module, calibration: SimilarityCalibration, size: int) -> None:
        super().__init__()
        self.network = network
        self.calibration = calibration
        self._size = size

    def forward(self, first: Tensor, second: Tensor, feature: Tensor) -> Tensor:
        """Return the calibrated logits."""
        logits = self.network(first[:, : -self._size], second[:, : -self._size], feature)
        result: Tensor = self.calibration(logits, first[:, -self._size :], second[:, -self._size :])
        return result
