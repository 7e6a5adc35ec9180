"""Training a gloss encoder against fixed context vectors.

Training both encoders in one step encodes every candidate's gloss for every batch. Here targets are
grouped by lemma, so that one pass over all of them encodes each gloss about once per synonym.
"""

import numpy as np
import torch
from torch import Tensor
from torch.optim import AdamW

from lexcli.nn.devices import use_mixed_precision
from lexcli.progress import track_progress
from lexcli.storage.arrays import Array
from lexcli.training.schedule import compute_lr_multiplier
from lexcli.training.senses.collation import collate_targets
from lexcli.training.senses.corpus import Corpus
from lexcli.training.senses.frozen_glosses import FrozenGlossEncoder
from lexcli.training.senses.network import BiEncoder, compute_sense_loss
from lexcli.wordnet.database import load_wordnet

_LEARNING_RATE = 4e-5
_WARMUP_FRACTION = 0.06


def group_targets_by_entry(
    gold_senses: Array, batch_gloss_count: int, rng: np.random.Generator
) -> list[Array]:
    """Return batches of indices into `gold_senses`, each with all the targets of random entries."""
    wordnet = load_wordnet()
    entries, inverse = np.unique(wordnet.sense_entries[gold_senses], return_inverse=True)
    order = rng.permutation(len(entries))
    entry_batches = np.empty_like(order)
    sense_counts = np.diff(wordnet.entry_starts)[entries[order]]
    entry_batches[order] = sense_counts.cumsum() // batch_gloss_count
    target_batches = entry_batches[inverse]
    batches = np.split(
        np.argsort(target_batches, kind="stable"), np.bincount(target_batches).cumsum()
    )
    return [batch for batch in batches if len(batch)]


def train_gloss_encoder(
    network: BiEncoder,
    corpus: Corpus,
    targets: tuple[Array, Tensor],
    *,
    pass_count: int,
    batch_gloss_count: int,
    rng: np.random.Generator,
) -> None:
    """Train the transformer of `network.senses`, and then embed every gloss again.

    Args:
        network: Its sense encoder is a `FrozenGlossEncoder` that kept its transformer.
        corpus: Holds the targets.
        targets: The indices of targets in `corpus`, and the context vector of each.
        pass_count: The number of passes over the targets.
        batch_gloss_count: The approximate number of glosses in a step.
        rng: Shuffles the entries, and seeds dropout.
    """
    senses = network.senses
    assert isinstance(senses, FrozenGlossEncoder)
    target_indices, vectors = targets
    device = str(vectors.device)
    gold_senses = corpus.targets.gold_senses[target_indices]
    batches = [
        rows
        for _ in range(pass_count)
        for rows in group_targets_by_entry(gold_senses, batch_gloss_count, rng)
    ]
    torch.manual_seed(int(rng.integers(1 << 31)))
    with senses.unfreeze_transformer() as parameters:
        optimizer = AdamW(parameters, fused=True)
        for step, rows in enumerate(track_progress(batches, "Training the gloss encoder")):
            batch = collate_targets(corpus, target_indices[rows], device)
            with use_mixed_precision(device):
                log_probabilities = network(batch, vectors[torch.as_tensor(rows, device=device)])
            (compute_sense_loss(batch, log_probabilities) / batch.target_weights.sum()).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            multiplier = compute_lr_multiplier((step + 0.5) / len(batches), _WARMUP_FRACTION)
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * multiplier
            optimizer.step()
            network.zero_grad()
