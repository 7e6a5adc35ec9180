"""AntSynNET (Nguyen et al. 2017): logistic regression on two word vectors and a path vector.

The regression is linear, so a pair's dependency paths add one number to its score. That number is
exported for every pair of dataset words that has a path, and is zero for all other pairs.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from lexcli.datasets.dependency_paths import MAX_PATH_LENGTH, DependencyPath
from lexcli.training.pairs.networks.base import PairNetwork, create_binary_logits

_EMBEDDING_SIZES = (32, 10, 10, 5)  # of a path node's lemma, POS tag, relation and distance
_HIDDEN_SIZE = 60
_DROPOUT = 0.3
_MAX_PATHS_PER_PAIR = 30  # the most frequent are used
_MIN_VALUE_COUNT = 3  # rarer lemmas, tags and relations share the unknown embedding

type RowPair = tuple[int, int]


class AntSynNet(PairNetwork):
    """The word-vector term of the regression. `PathScorer` supplies the pair feature."""

    default_learning_rate = 3e-3

    def __init__(self, input_size: int, label_count: int) -> None:
        super().__init__()
        self.word_scorer = nn.Linear(input_size, 1)

    def forward(self, first: Tensor, second: Tensor, feature: Tensor) -> Tensor:
        """Return the logits of the word score plus the path score."""
        return create_binary_logits(self.word_scorer(first + second) + feature)


class PathScorer(nn.Module):
    """An LSTM over each path of a pair, a frequency-weighted mean, and a linear output."""

    def __init__(
        self, path_counts: Mapping[RowPair, Counter[DependencyPath]], train_pairs: Sequence[RowPair]
    ) -> None:
        super().__init__()
        self.path_counts = path_counts
        paths = [path for pair in set(train_pairs) for path in path_counts.get(pair, ())]
        self._vocabularies: list[dict[object, int]] = []
        self.embeddings = nn.ModuleList()
        for field_index, embedding_size in enumerate(_EMBEDDING_SIZES):
            counts = Counter(node[field_index] for path in paths for node in path)
            values = sorted(value for value, count in counts.items() if count >= _MIN_VALUE_COUNT)
            self._vocabularies.append({value: index for index, value in enumerate(values, 1)})
            self.embeddings.append(nn.Embedding(len(values) + 1, embedding_size))
        self.dropout = nn.Dropout(_DROPOUT)
        self.lstm = nn.LSTM(sum(_EMBEDDING_SIZES), _HIDDEN_SIZE, batch_first=True)
        self.output = nn.Linear(_HIDDEN_SIZE, 1)

    def _encode_path(self, path: DependencyPath) -> list[list[int]]:
        padding = path[-1:] * (MAX_PATH_LENGTH + 1 - len(path))
        return [
            [ids.get(value, 0) for ids, value in zip(self._vocabularies, node, strict=True)]
            for node in path + padding
        ]

    def forward(self, pairs: Sequence[RowPair]) -> Tensor:
        """Return the path score of each pair, with shape (batch, 1)."""
        device = self.output.weight.device
        pair_indices = []
        path_weights = []
        paths = []
        for pair_index, pair in enumerate(pairs):
            frequent_paths = self.path_counts.get(pair, Counter()).most_common(_MAX_PATHS_PER_PAIR)
            total_count = sum(count for _, count in frequent_paths)
            for path, count in frequent_paths:
                pair_indices.append(pair_index)
                path_weights.append(count / total_count)
                paths.append(path)
        scores = torch.zeros(len(pairs), 1, device=device)
        if not paths:
            return scores
        field_ids = torch.tensor(list(map(self._encode_path, paths)), device=device).unbind(-1)
        inputs = [embed(ids) for embed, ids in zip(self.embeddings, field_ids, strict=True)]
        states, _ = self.lstm(self.dropout(torch.cat(inputs, -1)))
        final_states = states[torch.arange(len(paths)), [len(path) - 1 for path in paths]]
        path_scores = self.output(final_states) * torch.tensor(path_weights, device=device)[:, None]
        return scores.index_add(0, torch.tensor(pair_indices, device=device), path_scores)
