"""Collating training examples into the tensors of one step."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lexcli.storage.arrays import Array
from lexcli.training.senses.augmentation import Augmenter
from lexcli.training.senses.corpus import Corpus, expand_ranges
from lexcli.training.senses.examples import Examples, Sequences


@dataclass(frozen=True, kw_only=True)
class TargetBatch:
    """Targets and their candidate senses.

    `candidates`, `prior_features` and `source_indices` have one row for each true element of
    `candidate_mask`, in row-major order.

    Attributes:
        target_indices: Each target's index in its corpus.
        target_weights: Each target's loss weight.
        candidate_mask: [target, candidate]; false for padding.
        gold_mask: [target, candidate].
        soft_labels: [target, candidate]; zeros for a target that has none.
    """

    target_indices: Tensor
    target_weights: Tensor
    candidate_mask: Tensor
    gold_mask: Tensor
    soft_labels: Tensor
    candidates: Tensor
    prior_features: Tensor
    source_indices: Tensor


@dataclass(frozen=True, kw_only=True)
class SenseBatch(TargetBatch):
    """Targets with their text. The first five fields are those of `TokenLayout`.

    Attributes:
        pos_labels: A label for each word.
        join_labels: A label for each word.
        target_token_indices: The tokens of all targets, as indices into the flattened batch.
        target_token_counts: The token count of each target.
        target_vectors: In adaptation, a row for each target.
        teacher_vectors: In distillation, a row for each word, of any length.
        teacher_tag_logits: In distillation, a row for each word.
    """

    token_ids: Tensor
    cases: Tensor
    token_mask: Tensor
    word_token_indices: Tensor
    word_token_counts: Tensor
    pos_labels: Tensor
    join_labels: Tensor
    target_token_indices: Tensor
    target_token_counts: Tensor
    target_vectors: Tensor | None = None
    teacher_vectors: Tensor | None = None
    teacher_tag_logits: Tensor | None = None


def pad_rows(rows: Iterable[ArrayLike], padding_value: int = 0) -> Tensor:
    """Return integer `rows` as an int64 matrix, padded on the right."""
    tensors = [*map(torch.as_tensor, rows)]
    return pad_sequence(tensors, batch_first=True, padding_value=padding_value).long()


def convert_to_tensors(arrays: Mapping[str, Array], device: str) -> dict[str, Tensor]:
    """Return `arrays` on `device`."""
    return {
        name: torch.as_tensor(np.ascontiguousarray(array), device=device)
        for name, array in arrays.items()
    }


def collate_targets(corpus: Corpus, target_indices: Array, device: str) -> TargetBatch:
    """Return these targets of `corpus` as a batch."""
    targets = corpus.targets.select_rows(target_indices)
    candidates, candidate_mask = corpus.select_candidates(targets.candidate_lists)
    candidate_counts = corpus.list_lengths[targets.candidate_lists]
    labels = corpus.labels.select_rows(expand_ranges(targets.label_starts, candidate_counts))
    gold_mask = np.zeros_like(candidate_mask)
    gold_mask[candidate_mask] = labels.gold_mask
    soft_labels = np.zeros(candidate_mask.shape, np.float32)
    soft_labels[candidate_mask] = labels.soft_labels
    arrays = {
        "target_indices": target_indices,
        "target_weights": targets.weights,
        "candidate_mask": candidate_mask,
        "gold_mask": gold_mask,
        "soft_labels": soft_labels,
        "candidates": candidates.senses,
        "prior_features": candidates.prior_features,
        "source_indices": np.repeat(targets.source_indices.astype(np.int64), candidate_counts),
    }
    return TargetBatch(**convert_to_tensors(arrays, device))


def collate_sequences(
    examples: Examples,
    sequences: Sequences,
    device: str,
    augmentation: tuple[Augmenter, np.random.Generator] | None = None,
) -> SenseBatch:
    """Return `sequences` of `examples` as a batch, perturbed if `augmentation` is given."""
    corpus = examples.corpus
    word_indices = sequences.list_word_indices()
    words = corpus.words.select_rows(word_indices)
    if augmentation:
        augmenter, rng = augmentation
        layout = augmenter.create_layout(examples.tokens, words, sequences.word_counts, rng)
    else:
        layout = examples.tokens.create_layout(words.spellings, sequences.word_counts)
    target_indices, target_starts = examples.locate_targets(sequences)
    token_bounds = np.concatenate([[0], layout.word_token_counts.cumsum()])
    token_starts = token_bounds[target_starts]
    token_counts = token_bounds[target_starts + corpus.targets.lengths[target_indices]]
    token_counts -= token_starts
    target_tokens = expand_ranges(token_starts, token_counts)
    arrays = vars(layout) | {
        "pos_labels": words.pos_labels.astype(np.int64),
        "join_labels": words.join_labels,
        "target_token_indices": layout.word_token_indices[target_tokens],
        "target_token_counts": token_counts,
    }
    if examples.target_vectors is not None:
        arrays["target_vectors"] = examples.target_vectors[target_indices]
    if examples.teacher_outputs is not None:
        teacher_outputs = examples.teacher_outputs.take(word_indices)
        arrays["teacher_vectors"] = teacher_outputs["vector"]
        arrays["teacher_tag_logits"] = teacher_outputs["tag_logits"]
    target_batch = collate_targets(corpus, target_indices, device)
    return SenseBatch(**vars(target_batch), **convert_to_tensors(arrays, device))
