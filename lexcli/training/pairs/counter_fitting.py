"""Counter-fitting (Mrkšić et al. 2016): post-hoc lexical contrast, in place of dLCE vectors."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from lexcli.storage.arrays import Array
from lexcli.types import Label, LabelledPair
from lexcli.wordnet.normalization import normalize_pair

_STEP_COUNT = 60
_LEARNING_RATE = 0.01
_SYNONYM_MARGIN = 0.9  # synonyms with a higher cosine have no loss
_ANTONYM_MARGIN = 0.0  # antonyms with a lower cosine have no loss
_PRESERVATION_WEIGHT = 1.0  # of a word's distance from its original vector, against its pairs


def counter_fit_vectors(
    vectors: Array, words: Sequence[str], pairs: Sequence[LabelledPair]
) -> Array:
    """Return vectors in which synonyms are more similar and antonyms less similar.

    Args:
        vectors: A row for each of `words`. Norms are preserved.
        words: The vocabulary. Words that are in no pair keep their vectors.
        pairs: The constraints. Those labelled `neither` are ignored.
    """
    word_rows = {word: row for row, word in enumerate(words)}
    constraints = set()
    for pair in pairs:
        word1, word2 = normalize_pair(pair)
        is_known = word1 in word_rows and word2 in word_rows
        if is_known and pair.label != Label.NEITHER and word1 != word2:
            constraints.add((word_rows[word1], word_rows[word2], pair.label == Label.SYNONYM))
    if not constraints:
        return vectors
    table = torch.tensor(sorted(constraints))
    rows, edges = table[:, :2].unique(return_inverse=True)
    is_synonym = table[:, 2].bool()
    edge_weights = edges.flatten().bincount().float().reciprocal()[edges].sum(1)
    result = torch.tensor(vectors)
    original = functional.normalize(result[rows])
    fitted = original.clone().requires_grad_()
    optimizer = torch.optim.Adam([fitted], _LEARNING_RATE)
    for _ in range(_STEP_COUNT):
        normalized = functional.normalize(fitted)
        cosines = (normalized[edges[:, 0]] * normalized[edges[:, 1]]).sum(1)
        violations = torch.where(is_synonym, _SYNONYM_MARGIN - cosines, cosines - _ANTONYM_MARGIN)
        hinge_loss = (edge_weights * violations.relu()).sum()
        optimizer.zero_grad()
        (hinge_loss + _PRESERVATION_WEIGHT * (normalized - original).square().sum()).backward()
        optimizer.step()
    result[rows] = functional.normalize(fitted.detach()) * result[rows].norm(dim=1, keepdim=True)
    return result.numpy()
