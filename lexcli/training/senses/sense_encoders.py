"""The sense table of a saved model, as a module of a network in training."""

import numpy as np
import torch
from torch import Tensor, nn

from lexcli.senses.table import SenseTable
from lexcli.wordnet.database import load_wordnet


class TableSenseEncoder(nn.Module):
    """A `SenseEncoder` that looks up a sense table, plus a trained offset if `is_trainable`."""

    vectors: Tensor
    rows: Tensor

    def __init__(self, table: SenseTable, *, is_trainable: bool = False) -> None:
        super().__init__()
        self.table = table
        rows, _ = table.find_rows(np.arange(len(load_wordnet().sense_synsets)))
        vectors = torch.tensor(table.vectors * table.scales[:, None])
        self.register_buffer("vectors", vectors, persistent=False)
        self.register_buffer("rows", torch.tensor(rows), persistent=False)
        self.offsets = None
        if is_trainable:
            self.offsets = nn.Embedding.from_pretrained(0 * vectors, freeze=False, sparse=True)

    def compute_rows(self, rows: Tensor) -> Tensor:
        """Return the vectors at these row indices of the table."""
        return self.vectors[rows] + (self.offsets(rows) if self.offsets else 0)

    def forward(self, senses: Tensor, *, use_examples: bool) -> Tensor:
        """Return a vector for each sense id."""
        return self.compute_rows(self.rows[senses])
