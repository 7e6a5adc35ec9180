"""A sense encoder whose gloss embeddings stay fixed while the context encoder trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexcli.nn.devices import use_mixed_precision
from lexcli.nn.huggingface import MAX_TEXT_TOKEN_COUNT, embed_texts, load_encoder, mean_pool
from lexcli.training.senses.collation import pad_rows
from lexcli.training.senses.glosses import (
    find_parent_synset,
    format_extended_gloss,
    list_ambiguous_synsets,
)
from lexcli.wordnet.database import load_wordnet

_COSINE_SCALE = 20.0
_ALIGNMENT_GLOSS_COUNT = 6000
_EMBEDDING_BATCH_SIZE = 512


class GlossTransformer(nn.Module):
    """Embeds `glosses`, by index, as the mean token state of the encoder `encoder_name`."""

    token_ids: Tensor
    lengths: Tensor

    def __init__(self, encoder_name: str, glosses: list[str]) -> None:
        super().__init__()
        tokenizer, self.encoder = load_encoder(encoder_name)
        rows = tokenizer(glosses, truncation=True, max_length=MAX_TEXT_TOKEN_COUNT).input_ids
        token_ids = pad_rows(rows, tokenizer.pad_token_id or 0)
        self.register_buffer("token_ids", token_ids, persistent=False)
        self.register_buffer("lengths", torch.tensor([*map(len, rows)]), persistent=False)

    def _embed_padded(self, rows: Tensor) -> Tensor:
        lengths = self.lengths[rows]
        token_ids = self.token_ids[rows, : int(lengths.max())]
        mask = (torch.arange(token_ids.shape[1], device=rows.device) < lengths[:, None]).long()
        states = self.encoder(input_ids=token_ids, attention_mask=mask).last_hidden_state
        return mean_pool(states.float(), mask)

    def forward(self, rows: Tensor) -> Tensor:
        """Return the embeddings of these glosses, which are batched by length."""
        order = self.lengths[rows].argsort(stable=True)
        embeddings = [self._embed_padded(part) for part in rows[order].split(_EMBEDDING_BATCH_SIZE)]
        return torch.cat(embeddings).index_select(0, order.argsort())


class FrozenGlossEncoder(nn.Module):
    """A `SenseEncoder` of fixed gloss embeddings, projected, plus trained offsets.

    A synset has its own offset, one shared with its siblings and one shared with its lexicographer
    file, so training generalizes to senses that the data lacks.

    Args:
        encoder_name: The encoder that embeds the glosses.
        vector_size: The size of a sense vector.
        device: Where to compute the embeddings.
        keeps_transformer: Whether to keep that encoder, for `unfreeze_transformer`.
    """

    embeddings: Tensor
    mean_embedding: Tensor
    rows: Tensor
    offset_indices: Tensor

    def __init__(
        self, encoder_name: str, vector_size: int, device: str, *, keeps_transformer: bool = False
    ) -> None:
        super().__init__()
        wordnet = load_wordnet()
        synsets = list_ambiguous_synsets()
        self._encoder_name = encoder_name
        self._glosses = [*map(format_extended_gloss, synsets)]
        self._is_frozen = True
        self.transformer = None
        if keeps_transformer:
            self.transformer = GlossTransformer(encoder_name, self._glosses)
        embeddings = torch.tensor(embed_texts(encoder_name, self._glosses, device)).float()
        self.register_buffer("mean_embedding", embeddings.mean(0), persistent=False)
        embeddings = functional.normalize(embeddings - self.mean_embedding)
        rows = torch.zeros(len(wordnet.lexfiles), dtype=torch.long)
        rows[synsets] = torch.arange(len(synsets))
        # Lexicographer files get negative keys, so that they do not collide with synsets.
        keys = [(s, find_parent_synset(s) or s, -1 - int(wordnet.lexfiles[s])) for s in synsets]
        unique_keys, offset_indices = np.unique(keys, return_inverse=True)
        self.register_buffer("embeddings", embeddings, persistent=keeps_transformer)
        self.register_buffer("rows", rows[wordnet.sense_synsets.tolist()], persistent=False)
        self.register_buffer("offset_indices", torch.tensor(offset_indices), persistent=False)
        self.project = nn.Linear(embeddings.shape[1], vector_size, bias=False)
        components = torch.linalg.eigh(embeddings.T @ embeddings).eigenvectors.flip(1).T
        self.project.weight.data[: len(components)] = components[:vector_size]
        self.offsets = nn.EmbeddingBag(len(unique_keys), vector_size, mode="sum", sparse=True)
        nn.init.zeros_(self.offsets.weight)

    def _embed_glosses(self, rows: Tensor) -> Tensor:
        assert self.transformer
        return functional.normalize(self.transformer(rows) - self.mean_embedding)

    def _compute_rows(self, rows: Tensor) -> Tensor:
        if self._is_frozen:
            vectors = self.project(self.embeddings[rows]) + self.offsets(self.offset_indices[rows])
        else:
            vectors = self.project(self._embed_glosses(rows)).float()
        return _COSINE_SCALE * functional.normalize(vectors)

    @contextmanager
    def unfreeze_transformer(self) -> Iterator[list[nn.Parameter]]:
        """Yield the parameters that compute sense vectors from glosses inside the block.

        The transformer learns what the offsets held, so they are zero afterwards.
        """
        assert self.transformer
        self._is_frozen = False
        self.train()
        yield [*self.transformer.parameters(), *self.project.parameters()]
        self._is_frozen = True
        self.eval()
        device = self.embeddings.device
        with torch.no_grad(), use_mixed_precision(str(device)):
            self.embeddings[:] = self._embed_glosses(
                torch.arange(len(self._glosses), device=device)
            )
            self.offsets.weight.zero_()

    def forward(self, senses: Tensor, *, use_examples: bool) -> Tensor:
        """Return a vector for each sense id."""
        unique_rows, inverse = self.rows[senses].unique(return_inverse=True)
        return self._compute_rows(unique_rows)[inverse]

    @torch.no_grad()
    def fit_projection(self, encoder_name: str, device: str) -> dict[str, Tensor]:
        """Return initial weights for the linear projection of the context encoder `encoder_name`.

        They are a ridge regression from its embedding of a gloss to that gloss's sense vector.
        """
        stride = max(1, len(self._glosses) // _ALIGNMENT_GLOSS_COUNT)
        if encoder_name == self._encoder_name:  # the embeddings of all glosses are cached
            embeddings = embed_texts(encoder_name, self._glosses, device)[::stride]
        else:
            embeddings = embed_texts(encoder_name, self._glosses[::stride], device)
        inputs = torch.tensor(embeddings).float()
        mean = inputs.mean(0)
        inputs -= mean
        outputs = self._compute_rows(torch.arange(0, len(self._glosses), stride))
        gram = inputs.T @ inputs
        ridge = 0.1 * gram.diagonal().mean() * torch.eye(len(gram))
        weight = torch.linalg.solve(gram + ridge, inputs.T @ outputs).T
        weight = (weight / weight.norm(dim=1).mean()).contiguous()
        return {"weight": weight, "bias": -weight @ mean}
