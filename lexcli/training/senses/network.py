"""The bi-encoder: a context encoder, a sense encoder, and the score that combines them."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexcli.senses.priors import PRIOR_FEATURES
from lexcli.storage.arrays import Array
from lexcli.training.senses.collation import SenseBatch, TargetBatch
from lexcli.training.senses.corpus import compute_starts, expand_ranges


class SenseEncoder(Protocol):
    """A torch module that represents senses."""

    def __call__(self, senses: Tensor, *, use_examples: bool) -> Tensor:
        """Return a vector for each sense id.

        Args:
            senses: Sense ids, which include either all the senses of an entry or none.
            use_examples: Whether bem3 encodes examples in place of glosses. Others ignore it.
        """


class TargetEncoder(Protocol):
    """A torch module that represents targets in context."""

    def __call__(self, batch: SenseBatch) -> Tensor:
        """Return a vector for each target."""

    def encode_with_loss(self, batch: SenseBatch) -> tuple[Tensor, Tensor]:
        """Return the same vectors, and the summed loss of the encoder's auxiliary tasks."""


class BiEncoder(nn.Module):
    """Scores a sense as the dot product of its vector with the target's, plus a prior.

    Each corpus has its own prior, since a dictionary's examples favour rare senses and running text
    does not. The priors train only with `uses_cosine`, which says that targets are unit vectors.
    """

    def __init__(
        self, context: TargetEncoder, senses: SenseEncoder, corpus_count: int, *, uses_cosine: bool
    ) -> None:
        super().__init__()
        self.context = context
        self.senses = senses
        self.uses_cosine = uses_cosine
        priors = torch.zeros(corpus_count, len(PRIOR_FEATURES))
        self.priors = nn.Parameter(priors, requires_grad=uses_cosine)

    def score_candidates(
        self, batch: TargetBatch, target_vectors: Tensor, *, use_examples: bool = True
    ) -> tuple[Tensor, Tensor]:
        """Return the dot product and the prior of each of `batch.candidates`."""
        targets = target_vectors.index_select(0, batch.candidate_mask.nonzero()[:, 0])
        unique_senses, inverse = batch.candidates.unique(return_inverse=True)
        sense_vectors = self.senses(unique_senses, use_examples=use_examples)
        products = (targets * sense_vectors.index_select(0, inverse)).sum(1)
        priors = (self.priors.index_select(0, batch.source_indices) * batch.prior_features).sum(1)
        return products, priors

    def forward(
        self, batch: TargetBatch, target_vectors: Tensor, *, use_examples: bool = True
    ) -> Tensor:
        """Return the candidates' log probabilities, in the shape of `batch.candidate_mask`."""
        products, priors = self.score_candidates(batch, target_vectors, use_examples=use_examples)
        return compute_log_probabilities(products + priors, batch.candidate_mask)


def compute_segment_means(rows: Tensor, lengths: Tensor) -> Tensor:
    """Return the mean of each consecutive segment of `rows`, given the segments' `lengths`."""
    indices = torch.arange(len(rows), device=rows.device)
    return functional.embedding_bag(indices, rows.float(), lengths.cumsum(0) - lengths, mode="mean")


def select_tokens(token_outputs: Tensor, token_indices: Tensor) -> Tensor:
    """Return the rows of [sequence, token, feature] `token_outputs` at flat `token_indices`."""
    return token_outputs.flatten(0, 1).index_select(0, token_indices)


def pool_words(token_outputs: Tensor, token_indices: Tensor, token_counts: Tensor) -> Tensor:
    """Return each word's mean output, except for the last column: its first token's join logit.

    Args:
        token_outputs: [sequence, token, feature], where the tag logits are the last features.
        token_indices: The `word_token_indices` of a `TokenLayout`.
        token_counts: Its `word_token_counts`.
    """
    rows = select_tokens(token_outputs, token_indices).float()
    join_logits = rows[:, -1:].index_select(0, token_counts.cumsum(0) - token_counts)
    return torch.cat([compute_segment_means(rows[:, :-1], token_counts), join_logits], 1)


def pool_spans(word_outputs: Tensor, word_weights: Array, starts: Array, lengths: Array) -> Tensor:
    """Return the weighted mean of the rows of `word_outputs` in each span of words."""
    indices = expand_ranges(starts, lengths)
    offsets = compute_starts(lengths)
    weights = word_weights[indices].astype(np.float32)
    weights /= np.repeat(np.add.reduceat(weights, offsets), lengths)
    device = word_outputs.device
    return functional.embedding_bag(
        torch.as_tensor(indices, device=device),
        word_outputs,
        torch.as_tensor(offsets, device=device),
        mode="sum",
        per_sample_weights=torch.as_tensor(weights, device=device),
    )


def compute_log_probabilities(scores: Tensor, mask: Tensor) -> Tensor:
    """Scatter flat `scores` into the rows of `mask`, and return each row's log softmax."""
    return scores.new_full(mask.shape, -torch.inf).masked_scatter(mask, scores).log_softmax(1)


def compute_gold_log_likelihoods(batch: TargetBatch, log_probabilities: Tensor) -> Tensor:
    """Return the log of the total probability of each target's gold senses."""
    return log_probabilities.masked_fill(~batch.gold_mask, -torch.inf).logsumexp(1)


def compute_sense_loss(batch: TargetBatch, log_probabilities: Tensor) -> Tensor:
    """Return the weighted sum of the targets' cross-entropies: the expected one for soft labels."""
    finite_log_probabilities = log_probabilities.masked_fill(~batch.candidate_mask, 0)
    log_likelihoods = torch.where(
        batch.soft_labels.any(1),
        (batch.soft_labels * finite_log_probabilities).sum(1),
        compute_gold_log_likelihoods(batch, log_probabilities),
    )
    return -(log_likelihoods * batch.target_weights).sum()
