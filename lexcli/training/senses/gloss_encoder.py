"""The sense encoders of BEM, and of BEM1, BEM2 and BEM3 (Sekiya and Sasaki).

BEM1 and BEM2 add two dot products with the same target, which equals one product with a sum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import batched

import numpy as np
import torch
from torch import Tensor, nn

from lexcli.datasets.examples import find_sense_example
from lexcli.nn.context_encoder import ContextEncoder, ResidualHead
from lexcli.nn.huggingface import MAX_TEXT_TOKEN_COUNT, extract_backend_tokenizer, load_encoder
from lexcli.nn.lora import freeze_encoder
from lexcli.senses.spans import align_annotations
from lexcli.senses.tokenization import WindowTokenizer
from lexcli.training.senses.collation import pad_rows
from lexcli.training.senses.network import compute_segment_means
from lexcli.training.senses.recipe import SenseRecipe
from lexcli.types import LOWER, SenseId
from lexcli.wordnet.database import load_wordnet


@dataclass(frozen=True, kw_only=True)
class GlossTokens:
    """A tokenized gloss or example. The mean of tokens `start` to `stop` represents the sense."""

    token_ids: tuple[int, ...]
    cases: tuple[int, ...]
    start: int = 0
    stop: int = 1


class GlossEncoder(nn.Module):
    """A `SenseEncoder` that runs a second transformer on glosses and examples.

    Args:
        recipe: The architecture, the base encoder, and which of its layers train.
        context: The context encoder, which encodes examples in bem2.
        state_cache: Hidden states by text. It is used only with `--layers 0`, and runs with the
            same base encoder may share it.
    """

    def __init__(
        self, recipe: SenseRecipe, context: ContextEncoder, state_cache: dict[GlossTokens, Tensor]
    ) -> None:
        super().__init__()
        tokenizer, self.encoder = load_encoder(recipe.encoder)
        freeze_encoder(self.encoder, recipe.trained_layer_count, recipe.adapter_rank)
        self._is_frozen = recipe.trained_layer_count == 0
        hidden_size = self.encoder.config.hidden_size
        self.project = ResidualHead(hidden_size) if self._is_frozen else nn.Identity()
        self._recipe = recipe
        self._state_cache = state_cache
        # A closure, because an attribute would register the context encoder as a submodule.
        self._get_context: Callable[[], ContextEncoder] = lambda: context
        self._window_tokenizer = WindowTokenizer(extract_backend_tokenizer(tokenizer))
        self._tokenizer = extract_backend_tokenizer(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TEXT_TOKEN_COUNT)
        self._get_gloss = cache(self._tokenize_gloss)
        self._get_example = cache(self._tokenize_example)

    def _tokenize_text(self, text: str) -> GlossTokens:
        token_ids = tuple(self._tokenizer.encode(text).ids)
        return GlossTokens(token_ids=token_ids, cases=(LOWER,) * len(token_ids))

    def _tokenize_gloss(self, sense: SenseId) -> GlossTokens:
        wordnet = load_wordnet()
        return self._tokenize_text(wordnet.get_definition(wordnet.get_synset(sense)))

    def _tokenize_example(self, sense: SenseId) -> GlossTokens | None:
        wordnet = load_wordnet()
        recipe = self._recipe
        is_first_sense = sense == wordnet.get_senses(wordnet.get_entry(sense))[0]
        if recipe.skip_first_sense_examples and is_first_sense:
            return None
        if recipe.architecture.example_encoder == "gloss":
            examples = wordnet.get_examples(wordnet.get_synset(sense))
            return next(map(self._tokenize_text, examples), None)
        if example := find_sense_example(sense, inflected=recipe.use_inflected_examples):
            text, annotation = example
            for window in self._window_tokenizer.split_windows(text, split_sentences=False):
                for _, start, stop in align_annotations(window, [annotation]):
                    return GlossTokens(
                        token_ids=tuple(window.token_ids),
                        cases=tuple(window.cases),
                        start=window.word_starts[start],
                        stop=window.word_starts[stop],
                    )
        return None

    def encode_states(self, token_ids: Tensor, cases: Tensor, mask: Tensor) -> Tensor:
        """Return the gloss transformer's hidden states. It has no case embedding."""
        self.encoder.train(self.training and not self._is_frozen)
        states: Tensor = self.encoder(token_ids, attention_mask=mask).last_hidden_state
        return states

    def _embed_texts(
        self, texts: Sequence[GlossTokens], encoder: GlossEncoder | ContextEncoder
    ) -> Tensor:
        """Return each text's vector. Distinct texts are encoded once, in order of length."""
        device = self.encoder.device
        indices = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        states = self._state_cache if self._is_frozen else {}
        misses = sorted((t for t in indices if t not in states), key=lambda t: len(t.token_ids))
        for batch in batched(misses, self._recipe.gloss_batch_size):
            batch_states = encoder.encode_states(
                pad_rows(text.token_ids for text in batch).to(device),
                pad_rows(text.cases for text in batch).to(device),
                pad_rows([1] * len(text.token_ids) for text in batch).to(device),
            )
            for text, row in zip(batch, batch_states, strict=True):
                states[text] = row[text.start : text.stop].clone()
        vectors = encoder.project(torch.cat([states[text] for text in indices]))
        lengths = torch.tensor([text.stop - text.start for text in indices], device=device)
        return compute_segment_means(vectors, lengths)[[indices[text] for text in texts]]

    def forward(self, senses: Tensor, *, use_examples: bool) -> Tensor:
        """Return a vector for each sense id."""
        architecture = self._recipe.architecture
        sense_ids = senses.tolist()
        if architecture.example_replaces_gloss and use_examples:
            texts = [self._get_example(sense) or self._get_gloss(sense) for sense in sense_ids]
            return self._embed_texts(texts, self)
        gloss_vectors = self._embed_texts([*map(self._get_gloss, sense_ids)], self)
        if architecture.example_replaces_gloss or not architecture.example_encoder:
            return gloss_vectors
        examples = {n: text for n, text in enumerate(map(self._get_example, sense_ids)) if text}
        example_vectors = torch.zeros_like(gloss_vectors)
        has_example = torch.zeros_like(gloss_vectors[:, :1])
        if examples:
            encoder = self._get_context() if architecture.example_encoder == "context" else self
            example_vectors[[*examples]] = self._embed_texts([*examples.values()], encoder)
            has_example[[*examples]] = 1
        if self._recipe.missing_example == "mean":
            entry_means = _compute_entry_means(example_vectors, has_example, sense_ids)
            return gloss_vectors + has_example * (example_vectors - entry_means)
        if self._recipe.missing_example == "gloss":
            return gloss_vectors + example_vectors + (1 - has_example) * gloss_vectors
        return gloss_vectors + example_vectors


def _compute_entry_means(vectors: Tensor, has_example: Tensor, senses: list[int]) -> Tensor:
    """Return, for each sense, the mean example vector of its entry.

    Subtracting it from the senses that have an example ranks an entry's senses as adding it to the
    others would, and biases no entry against another.
    """
    _, inverse = np.unique(load_wordnet().sense_entries[senses], return_inverse=True)
    entry_indices = torch.as_tensor(inverse, device=vectors.device)
    sums = torch.zeros_like(vectors).index_add(0, entry_indices, vectors)
    counts = torch.zeros_like(has_example).index_add(0, entry_indices, has_example)
    return (sums / counts.clamp(min=1))[entry_indices]
