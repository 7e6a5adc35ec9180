"""The two implementations of `TargetEncoder`: a trainable transformer, and cached vectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lexcli.nn.context_encoder import ContextEncoder
from lexcli.training.senses.collation import SenseBatch
from lexcli.training.senses.distillation import compute_distillation_loss
from lexcli.training.senses.network import compute_segment_means, pool_words, select_tokens
from lexcli.types import TAG_LOGIT_COUNT

_POS_LOSS_WEIGHT = 0.4


class TransformerTargetEncoder(nn.Module):
    """Represents a target as the mean of its tokens' context vectors.

    Args:
        token_encoder: The network that is exported.
        uses_cosine: Whether to scale target vectors to unit length.
    """

    def __init__(self, token_encoder: ContextEncoder, *, uses_cosine: bool) -> None:
        super().__init__()
        self.token_encoder = token_encoder
        self._uses_cosine = uses_cosine

    def _encode_states(self, batch: SenseBatch) -> Tensor:
        return self.token_encoder.encode_states(batch.token_ids, batch.cases, batch.token_mask)

    def _pool_targets(self, batch: SenseBatch, states: Tensor) -> Tensor:
        target_states = select_tokens(states, batch.target_token_indices)
        token_vectors = self.token_encoder.project(target_states)
        vectors = compute_segment_means(token_vectors, batch.target_token_counts)
        return functional.normalize(vectors) if self._uses_cosine else vectors

    def forward(self, batch: SenseBatch) -> Tensor:
        """Return a vector for each target."""
        return self._pool_targets(batch, self._encode_states(batch))

    def compute_tag_logits(self, batch: SenseBatch) -> Tensor:
        """Return the tag logits of each word."""
        token_logits = self.token_encoder.tags(self._encode_states(batch))
        return pool_words(token_logits, batch.word_token_indices, batch.word_token_counts)

    def encode_with_loss(self, batch: SenseBatch) -> tuple[Tensor, Tensor]:
        """Return the target vectors, and the summed part-of-speech, join and distillation loss."""
        states = self._encode_states(batch)
        has_teacher = batch.teacher_vectors is not None
        token_outputs = self.token_encoder.tags(states)
        if has_teacher:
            token_outputs = torch.cat([self.token_encoder.project(states), token_outputs], -1)
        word_outputs = pool_words(token_outputs, batch.word_token_indices, batch.word_token_counts)
        word_vectors, tag_logits = word_outputs.tensor_split([-TAG_LOGIT_COUNT], 1)
        pos_loss = functional.cross_entropy(tag_logits[:, :-1], batch.pos_labels, reduction="sum")
        join_loss = functional.binary_cross_entropy_with_logits(
            tag_logits[:, -1],
            (batch.join_labels == 1).float(),
            (batch.join_labels >= 0).float(),
            reduction="sum",
        )
        loss = _POS_LOSS_WEIGHT * pos_loss + join_loss
        if has_teacher:
            loss = loss + compute_distillation_loss(batch, word_vectors, tag_logits)
        return self._pool_targets(batch, states), loss


class CachedTargetEncoder(nn.Module):
    """Applies a residual linear map to the precomputed `target_vectors` of a batch.

    The result is not normalized again, so the map can be folded into the sense vectors.
    """

    def __init__(self, vector_size: int, *, uses_cosine: bool) -> None:
        super().__init__()
        self.residual = nn.Parameter(torch.zeros(vector_size, vector_size))
        self._uses_cosine = uses_cosine

    def forward(self, batch: SenseBatch) -> Tensor:
        """Return a vector for each target."""
        assert batch.target_vectors is not None
        vectors = batch.target_vectors.float()
        if self._uses_cosine:
            vectors = functional.normalize(vectors)
        return vectors + vectors @ self.residual

    def encode_with_loss(self, batch: SenseBatch) -> tuple[Tensor, Tensor]:
        """Return the target vectors, and no auxiliary loss."""
        return self(batch), self.residual.new_zeros(())

    def fold_into(self, sense_vectors: Tensor) -> Tensor:
        """Return sense vectors that give the same scores without the map."""
        return sense_vectors + sense_vectors @ self.residual.T
