"""Weighting, selecting and batching training examples."""

from dataclasses import replace

import numpy as np

from lexcli.storage.arrays import Array
from lexcli.training.senses.corpus import Targets
from lexcli.training.senses.examples import Examples, Sequences


def compute_balanced_weights(classes: Array, weights: Array, exponent: float) -> Array:
    """Return `weights` times each class's total weight to the power `-exponent`, with mean one."""
    balanced_weights = weights * np.bincount(classes, weights)[classes] ** -exponent
    normalized: Array = balanced_weights * len(weights) / balanced_weights.sum()
    return normalized.astype(np.float32)


def balance_senses(targets: Targets, exponent: float) -> Targets:
    """Return `targets` with the weights of `compute_balanced_weights` over their gold senses."""
    weights = compute_balanced_weights(targets.gold_senses, targets.weights, exponent)
    return replace(targets, weights=weights)


def select_by_token_budget(examples: Examples, max_token_count: int) -> Examples:
    """Return the sentences with the most rare senses per token, in order; at least one."""
    sentences = examples.single_sentences
    target_indices, target_counts = examples.find_targets(sentences)
    weights = balance_senses(examples.corpus.targets.select_rows(target_indices), 0.5).weights
    rows = np.arange(len(target_counts))
    total_weights = np.bincount(np.repeat(rows, target_counts), weights, len(rows))
    order = np.argsort(-total_weights / sentences.token_counts, kind="stable")
    selected_count = sentences.token_counts[order].cumsum().searchsorted(max_token_count, "right")
    return examples.select_sentences(np.sort(order[: max(1, selected_count)]))


def sample_batches(
    sequences: Sequences, batch_token_count: int, rng: np.random.Generator
) -> list[Sequences]:
    """Return shuffled batches of sequences of similar length, of about `batch_token_count` each."""
    lengths = sequences.token_counts
    order = np.argsort(lengths + rng.random(len(lengths)) * 1.5)
    starts = [0]
    for index, length in enumerate(lengths[order].tolist()):
        if index > starts[-1] and (index - starts[-1] + 1) * length > batch_token_count:
            starts.append(index)
    batches = np.split(order, starts[1:]) if len(order) else []
    return [sequences.select_rows(batches[index]) for index in rng.permutation(len(batches))]
