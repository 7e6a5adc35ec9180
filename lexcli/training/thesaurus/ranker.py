"""The ranker network and its training loop."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexcli.progress import track_progress
from lexcli.thesaurus.evidence import PSEUDO_WORDS, Channel
from lexcli.thesaurus.features import (
    HAS_CONTEXT_COLUMN,
    HAS_LISTS_COLUMN,
    IS_ROW_COLUMN,
    MODERN_PROBABILITY_COLUMN,
    PAIR_COLUMNS,
    POS_COLUMNS,
    TOP_PROBABILITY_COLUMN,
    VOTE_FEATURE_COUNT,
)
from lexcli.thesaurus.index import ListSource
from lexcli.training.thesaurus.dataset import TrainingExample

# On held-out substitutions.tsv, 5 to 14 epochs give a ROC AUC within 0.005 of each other.
_HIDDEN_SIZE = 64
_EPOCH_COUNT = 6
_BATCH_SIZE = 64
_LEARNING_RATE = 4e-3
_CALIBRATION_INPUT_COUNT = 19 + _HIDDEN_SIZE
# Scaling the hidden units down shrinks their weights. With them, the cross-validated ROC AUC on
# the synonyms in context of judgements.tsv is 0.80, against 0.78.
_HIDDEN_INPUT_SCALE = 0.3
# The weights of the listwise and the pointwise loss, by the source of an example.
_LOSS_WEIGHTS = {
    ListSource.SENSE_LISTS: (0.3, 0.15),
    ListSource.COINCO: (1.0, 0.03),
    ListSource.FITTING: (1.0, 1.0),
}


class Ranker(nn.Module):
    """Maps a shortlist's features, `[batch, row, feature]`, to logits, `[batch, row]`.

    Each candidate is encoded with its votes as fractions of all votes in their channel. It is then
    scored together with the pseudo-words' votes and a summary of its competitors.

    Args:
        feature_count: The number of features per row. The last is 1, or 0 in a padding row.
    """

    feature_scales: Tensor

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.feature_count = feature_count
        self.register_buffer("feature_scales", torch.ones(feature_count - VOTE_FEATURE_COUNT))
        self.candidate_layer = nn.Linear(feature_count + VOTE_FEATURE_COUNT, _HIDDEN_SIZE)
        self.query_layer = nn.Linear(len(PSEUDO_WORDS) * VOTE_FEATURE_COUNT, _HIDDEN_SIZE)
        self.competitor_layer = nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE)
        self.hidden_layer = nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE)
        self.output_layer = nn.Linear(_HIDDEN_SIZE, 1)

    def encode_rows(self, features: Tensor) -> Tensor:
        """Return the last hidden layer of each row."""
        votes = features[..., :VOTE_FEATURE_COUNT]
        log_votes = torch.log1p(4 * votes) / 2
        fractions = votes / (votes[:, :1] + votes + 0.5)
        scaled_features = features[..., VOTE_FEATURE_COUNT:] * self.feature_scales
        hidden = self.candidate_layer(torch.cat([log_votes, 2 * fractions, scaled_features], -1))
        hidden = (
            hidden + self.query_layer(log_votes[:, : len(PSEUDO_WORDS)].flatten(1))[:, None] / 4
        )
        hidden = functional.relu(hidden) * features[..., IS_ROW_COLUMN, None]
        competitors = hidden[:, len(PSEUDO_WORDS) :].amax(1, keepdim=True)
        return functional.relu(self.hidden_layer(hidden) + self.competitor_layer(competitors) / 4)

    def forward(self, features: Tensor) -> Tensor:
        """Return the logit of each row."""
        logits: Tensor = self.output_layer(self.encode_rows(features))[..., 0]
        return logits


class CalibratedRanker(nn.Module):
    """A ranker whose logits are calibrated: their sigmoid is P(candidate is correct).

    Its training labels cannot give these: a list of eight words omits many correct candidates, and
    a correct synonym may need a change in the sentence. The slope and intercept depend on whether
    the query has a context, sense lists, modern senses, and any sense. In a context, the regression
    also reads the hidden layer, the part of speech, and the best logit, which is low if the sense
    is misread.
    """

    def __init__(self, ranker: Ranker) -> None:
        super().__init__()
        self.ranker = ranker
        self.weights = nn.Parameter(torch.zeros(_CALIBRATION_INPUT_COUNT))

    def compute_inputs(self, features: Tensor) -> Tensor:
        """Return the inputs of the logistic regression, `[batch, row, input]`."""
        hidden = self.ranker.encode_rows(features)
        logits = self.ranker.output_layer(hidden)
        has_context = features[..., HAS_CONTEXT_COLUMN]
        listed_probability = features[:, :1, Channel.SENSE_LIST.value].expand_as(has_context)
        lacks_lists = 1 - features[..., HAS_LISTS_COLUMN]
        has_no_sense = (features[..., TOP_PROBABILITY_COLUMN] == 0) * lacks_lists
        is_row = features[..., IS_ROW_COLUMN]
        is_modern = features[..., MODERN_PROBABILITY_COLUMN]
        columns = [is_row, has_context, listed_probability, lacks_lists, has_no_sense, is_modern]
        query_kinds = torch.stack(columns, -1)
        best_logits = logits[:, len(PSEUDO_WORDS) :].amax(1, keepdim=True).expand_as(logits)
        context_inputs = torch.cat(
            [features[..., POS_COLUMNS], best_logits / 2, hidden * _HIDDEN_INPUT_SCALE], -1
        )
        inputs = [
            query_kinds,
            query_kinds * logits / 2,
            context_inputs * has_context[..., None],
            features[..., PAIR_COLUMNS] / 2 * (1 - has_context[..., None]),
        ]
        return torch.cat(inputs, -1)

    def forward(self, features: Tensor) -> Tensor:
        """Return the calibrated logit of each row."""
        return (self.compute_inputs(features) * self.weights).sum(-1)

    def fit_weights(self, inputs: Tensor, labels: Tensor) -> None:
        """Fit the regression to rows of `compute_inputs`, with a standard normal prior."""
        optimizer = torch.optim.LBFGS([self.weights], max_iter=200, line_search_fn="strong_wolfe")

        def compute_loss() -> Tensor:
            optimizer.zero_grad()
            logits = inputs @ self.weights
            loss = functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
            loss = loss + self.weights.square().sum() / 2
            loss.backward()
            return loss

        optimizer.step(compute_loss)


@dataclass(frozen=True, kw_only=True)
class _Batch:
    features: Tensor
    labels: Tensor  # -1 where unknown
    label_weights: Tensor
    preferences: Tensor  # each row sums to the weight of its ranking loss, or to 0


def _collate_examples(examples: Sequence[TrainingExample]) -> _Batch:
    def pad_arrays(arrays: Sequence[np.ndarray], padding_value: float = 0) -> Tensor:
        tensors = [torch.as_tensor(array, dtype=torch.float32) for array in arrays]
        return nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=padding_value)

    labels = pad_arrays([example.labels for example in examples], -1)
    preferences = pad_arrays([example.preferences for example in examples])
    weights = torch.tensor([_LOSS_WEIGHTS[example.source] for example in examples])
    return _Batch(
        features=pad_arrays([example.features for example in examples]),
        labels=labels,
        label_weights=(labels >= 0) * weights[:, 1:],
        preferences=functional.normalize(preferences, p=1) * weights[:, :1],
    )


def _compute_loss(ranker: Ranker, batch: _Batch, ranking_scale: Tensor) -> Tensor:
    logits = ranker(batch.features)[:, len(PSEUDO_WORDS) :]
    is_padding = batch.features[:, len(PSEUDO_WORDS) :, IS_ROW_COLUMN] == 0
    log_probabilities = (logits * ranking_scale).masked_fill(is_padding, -1e4).log_softmax(1)
    ranking_loss = -(log_probabilities * batch.preferences).sum()
    label_loss = functional.binary_cross_entropy_with_logits(
        logits, batch.labels.clamp(min=0), batch.label_weights, reduction="sum"
    )
    loss: Tensor = (ranking_loss + label_loss) / len(logits)
    return loss


def train_ranker(examples: Sequence[TrainingExample], seed: int) -> Ranker:
    """Train a ranker on the examples of one relation, with a listwise and a pointwise loss."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    ranker = Ranker(examples[0].features.shape[1])
    word_features = np.vstack([example.features[:, VOTE_FEATURE_COUNT:] for example in examples])
    ranker.feature_scales[:] = torch.as_tensor(1 / np.sqrt((word_features**2).mean(0) + 0.01))
    # Shortlists of similar length share a batch, in random order within each length.
    order: list[int] = random.permutation(len(examples)).tolist()
    order.sort(key=lambda index: len(examples[index].features) // 8)
    batches = [
        _collate_examples([examples[index] for index in order[start : start + _BATCH_SIZE]])
        for start in range(0, len(order), _BATCH_SIZE)
    ]
    ranking_scale = nn.Parameter(torch.tensor(0.5))
    optimizer = torch.optim.AdamW([*ranker.parameters(), ranking_scale], weight_decay=0.05)
    step_count = _EPOCH_COUNT * len(batches)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, step_count)
    for _ in track_progress(range(_EPOCH_COUNT), "Training the ranker", _EPOCH_COUNT):
        for batch_index in random.permutation(len(batches)):
            optimizer.zero_grad()
            _compute_loss(ranker, batches[batch_index], ranking_scale).backward()
            optimizer.step()
            schedule.step()
    return ranker.eval()
