"""Data augmentation for sense training: recasing, name substitution and word masking."""

from dataclasses import dataclass

import numpy as np

from lexcli.storage.arrays import Array
from lexcli.training.senses.corpus import Words
from lexcli.training.senses.tokens import TokenLayout, TokenTable
from lexcli.types import CAPITAL, LOWER, POS_LABELS, PROPER_NAME, UPPER

KEEP_CASE = -1
# The probability of showing a whole sequence in each case, as users' text may be.
_CASE_PROBABILITIES = {KEEP_CASE: 0.83, LOWER: 0.12, CAPITAL: 0.02, UPPER: 0.03}
# SemCor has few proper nouns that are also common words, so they are substituted often.
_NAME_SUBSTITUTION_PROBABILITY = 0.4


def sample_cases(count: int, rng: np.random.Generator) -> Array:
    """Return for each of `count` sequences a case for all its words or, usually, `KEEP_CASE`."""
    return rng.choice([*_CASE_PROBABILITIES], count, p=[*_CASE_PROBABILITIES.values()])


@dataclass(frozen=True, kw_only=True)
class Augmenter:
    """Randomly perturbs a batch, to reduce memorization.

    Attributes:
        name_count: The number of spellings at the end of the token table that replace names.
        mask_probability: The probability of replacing a word's tokens with `mask_token_id`.
    """

    name_count: int
    mask_probability: float = 0.0
    mask_token_id: int = 0

    def create_layout(
        self, tokens: TokenTable, words: Words, word_counts: Array, rng: np.random.Generator
    ) -> TokenLayout:
        """Return `tokens.create_layout` with random recasing, name substitution and masking."""
        new_cases = np.repeat(sample_cases(len(word_counts), rng), word_counts)
        spellings = words.spellings.copy()
        if self.name_count:
            is_replaced = (
                (words.pos_labels == POS_LABELS.index(PROPER_NAME))
                & (tokens.cases[spellings] == CAPITAL)
                & (new_cases == KEEP_CASE)
                & (rng.random(len(spellings)) < _NAME_SUBSTITUTION_PROBABILITY)
            )
            name_indices = rng.integers(self.name_count, size=is_replaced.sum())
            spellings[is_replaced] = len(tokens.cases) - self.name_count + name_indices
        layout = tokens.create_layout(spellings, word_counts)
        indices = layout.word_token_indices
        token_cases = np.repeat(new_cases, layout.word_token_counts)
        is_recased = token_cases != KEEP_CASE
        layout.cases.ravel()[indices[is_recased]] = token_cases[is_recased]
        is_masked = rng.random(len(spellings)) < self.mask_probability
        masked_indices = indices[np.repeat(is_masked, layout.word_token_counts)]
        layout.token_ids.ravel()[masked_indices] = self.mask_token_id
        return layout
