"""MoE-ASD (Xie and Zeng 2021), vectorized over the experts."""

from collections.abc import Collection

import torch
from torch import Tensor, nn

from lexcli.training.pairs.networks.base import PairNetwork, create_binary_logits


def _create_parameter(fan_in: int, *shape: int) -> nn.Parameter:
    """Return a parameter with the uniform initialization of `nn.Linear`."""
    return nn.Parameter((2 * torch.rand(*shape) - 1) / fan_in**0.5)


class MixtureOfExperts(PairNetwork):
    """Equations 1 to 6 of the paper. With three labels, each expert outputs three scores.

    Tensors have the shape (expert, feature, batch), which keeps the innermost dimension long.
    """

    default_learning_rate = 0.01
    # Smoothing, and centring the inputs, each gave about 0.005 F1 on held-out noun pairs.
    label_smoothing = 0.2
    input_mean: Tensor | None

    def __init__(
        self,
        input_size: int,
        label_count: int,
        *,
        expert_count: int,
        salient_dimension_count: int,
        hidden_size: int,
        excluded_features: Collection[str],
    ) -> None:
        super().__init__()
        feature_sizes = {
            "sum": salient_dimension_count,
            "difference": salient_dimension_count,
            "cosine": 1,
            "prefix": 1,
        }
        self.feature_names = [name for name in feature_sizes if name not in excluded_features]
        relation_size = sum(feature_sizes[name] for name in self.feature_names)
        salient_size = expert_count * salient_dimension_count
        output_size = 1 if label_count == 2 else label_count
        self.salient_shape = (expert_count, salient_dimension_count, -1)
        self.salient_weight = _create_parameter(input_size, salient_size, input_size)
        self.salient_bias = _create_parameter(input_size, salient_size, 1)
        self.hidden_weight = _create_parameter(
            relation_size, expert_count, hidden_size, relation_size
        )
        self.hidden_bias = _create_parameter(relation_size, expert_count, hidden_size, 1)
        self.output_weight = _create_parameter(hidden_size, expert_count, output_size, hidden_size)
        self.output_bias = _create_parameter(hidden_size, expert_count, output_size, 1)
        self.gate_weight = _create_parameter(input_size, expert_count, input_size)
        self.register_buffer("input_mean", None)

    def fit_input_statistics(self, vectors: Tensor) -> None:
        """Record the mean on which inputs are centred."""
        self.input_mean = vectors.mean(0)

    def precompute_embeddings(self, table: Tensor) -> tuple[nn.Module, Tensor]:
        """Export projected embeddings, unless they are larger than `table`."""
        projected = self._project_words(table)
        if projected.shape[1] > table.shape[1]:
            return self, table
        return _ProjectedMixture(self), projected

    def _project_words(self, vectors: Tensor) -> Tensor:
        """Return each word's salient dimensions, followed by its gate logits."""
        if self.input_mean is not None:
            vectors = nn.functional.normalize(vectors - self.input_mean)
        bias = nn.functional.pad(self.salient_bias[:, 0], (0, len(self.gate_weight)))
        weight = torch.cat([self.salient_weight, self.gate_weight])
        return nn.functional.linear(vectors, weight, bias)

    def forward(self, first: Tensor, second: Tensor, feature: Tensor) -> Tensor:
        """Return the gated sum of the experts' scores."""
        return self.mix_experts(self._project_words(first), self._project_words(second), feature)

    def mix_experts(self, first: Tensor, second: Tensor, feature: Tensor) -> Tensor:
        """Return the logits of words that are already projected."""
        salient_size = len(self.salient_weight)
        gate = (first[:, salient_size:] + second[:, salient_size:]).softmax(1).T
        u1 = first[:, :salient_size].T.reshape(self.salient_shape).contiguous()
        u2 = second[:, :salient_size].T.reshape(self.salient_shape).contiguous()
        squared_norms = (u1 * u1).sum(1, keepdim=True) * (u2 * u2).sum(1, keepdim=True)
        # A coarsely rounded row can be zero here, and the exporter drops an added epsilon.
        squared_norms = squared_norms.clamp_min(1e-16)
        features = {
            "sum": u1 + u2,
            "difference": (u1 - u2).abs(),
            "cosine": (u1 * u2).sum(1, keepdim=True) * squared_norms.rsqrt(),
            "prefix": feature.T.expand(self.salient_shape[0], 1, -1),
        }
        # A bias costs less as the weight of a constant feature than added to every hidden unit.
        constant = torch.ones_like(features["cosine"])
        relation = torch.cat([*(features[name] for name in self.feature_names), constant], 1)
        hidden = torch.bmm(torch.cat([self.hidden_weight, self.hidden_bias], 2), relation).relu()
        scores = torch.baddbmm(self.output_bias, self.output_weight, hidden)
        logits = (gate[:, None] * scores).sum(0).T
        return create_binary_logits(logits) if self.output_weight.shape[1] == 1 else logits


class _ProjectedMixture(nn.Module):
    """The experts over an embedding table that is already projected."""

    def __init__(self, experts: MixtureOfExperts) -> None:
        super().__init__()
        self.experts = experts

    def forward(self, first: Tensor, second: Tensor, feature: Tensor) -> Tensor:
        return self.experts.mix_experts(first, second, feature)
