"""Learnt word embeddings, for models that are trained on many more pairs than words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lexcli.datasets.relations import find_most_frequent_lemma

_HIDDEN_SIZE = 512
_OFFSET_DROPOUT = 0.3


class WordEncoder(nn.Module):
    """A projection of the input vectors, a learnt offset for each lemma, and a residual block.

    Dropout of whole offsets keeps the output useful for words that do not occur in training.
    Only the resulting embeddings are exported.
    """

    lemma_ids: Tensor

    def __init__(self, words: Sequence[str], input_size: int, output_size: int) -> None:
        super().__init__()
        ids_by_lemma: dict[str, int] = {}
        lemma_ids = [
            ids_by_lemma.setdefault(find_most_frequent_lemma(word), len(ids_by_lemma))
            for word in words
        ]
        self.register_buffer("lemma_ids", torch.tensor(lemma_ids), persistent=False)
        self.projection = nn.Linear(input_size, output_size)
        self.feed_forward = nn.Sequential(
            nn.Linear(output_size, _HIDDEN_SIZE), nn.GELU(), nn.Linear(_HIDDEN_SIZE, output_size)
        )
        self.offsets = nn.Embedding(len(ids_by_lemma), output_size, sparse=True)
        nn.init.zeros_(self.offsets.weight)

    def forward(self, vectors: Tensor, word_indices: Tensor) -> Tensor:
        """Return the embeddings of the words that have these input vectors and indices."""
        dropout = _OFFSET_DROPOUT if self.training else 0.0
        keep_mask = torch.rand(len(word_indices), 1, device=word_indices.device) >= dropout
        hidden = self.projection(vectors) + keep_mask * self.offsets(self.lemma_ids[word_indices])
        embeddings: Tensor = hidden + self.feed_forward(hidden)
        return embeddings
