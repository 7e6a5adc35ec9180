"""Training the relation network on top of the frozen default pair model."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from lexcli.datasets.labelled_pairs import load_pairs, load_relation_pairs
from lexcli.datasets.relation_examples import (
    DATA_SOURCES,
    collect_relation_pairs,
    sample_relation_pairs,
)
from lexcli.nn.calibration import fit_factors
from lexcli.nn.export import export_onnx
from lexcli.pairs.blending import compute_blend_partner_checksum
from lexcli.pairs.relations import INVERSE_RELATIONS, compute_relation_inputs
from lexcli.pairs.scorers import VectorScorer
from lexcli.progress import track_progress
from lexcli.storage.model_directory import NETWORK_FILE, open_model, write_manifest
from lexcli.training.destination import check_destination, open_destination
from lexcli.training.pairs.networks.relation import RelationNetwork
from lexcli.types import RELATIONS, LabelledPair, Relation
from lexcli.version import __version__
from lexcli.wordnet.normalization import normalize_pair

_FAMILY = "relations"
_MAX_PAIR_COUNT = 200_000  # whose inputs take 0.6 GB
_STEP_COUNT = 2000
_BATCH_SIZE = 512
_MAX_LEARNING_RATE = 3e-3
_FEATURE_BATCH_SIZE = 20_000
# Added to the fitted priors of hypernyms and hyponyms, which the most probable class would miss
# three times in four. It raised weighted F1 on CogALex by 0.04.
_HYPERNYM_SHIFT = 0.7
# The relations that count as right for each dev label. CogALex's hypernyms have either direction.
_ACCEPTED_RELATIONS = {
    "hypernym": (Relation.HYPERNYM, Relation.HYPONYM),
    "other": (Relation.COHYPONYM, Relation.OTHER),
}


def _compute_inputs(pairs: Sequence[LabelledPair], *, lexicon: bool) -> dict[str, Tensor]:
    scorer = VectorScorer(open_model("pairs", "default"))
    starts = range(0, len(pairs), _FEATURE_BATCH_SIZE)
    batches = []
    for start in track_progress(starts, "Computing features", len(starts)):
        first_words, second_words, _ = zip(*pairs[start : start + _FEATURE_BATCH_SIZE], strict=True)
        batches.append(
            compute_relation_inputs(scorer, first_words, second_words, pos=None, lexicon=lexicon)
        )
    names = list(batches[0])
    return {name: torch.cat([torch.from_numpy(b.pop(name)) for b in batches]) for name in names}


def fit_relation_network(
    pairs: Sequence[LabelledPair], step_count: int = _STEP_COUNT
) -> tuple[RelationNetwork, dict[str, Tensor]]:
    """Return an uncalibrated network, and the inputs of its training pairs."""
    inputs = _compute_inputs(pairs, lexicon=True)
    targets = torch.tensor([RELATIONS.index(pair.label) for pair in pairs])
    network = RelationNetwork(inputs)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _MAX_LEARNING_RATE, step_count, pct_start=0.1
    )
    batches = torch.randint(len(targets), (step_count, _BATCH_SIZE))
    for batch in track_progress(batches, "Training", step_count):
        logits = network.compute_expert_logits(**{name: t[batch] for name, t in inputs.items()})
        optimizer.zero_grad()
        cross_entropy(logits, targets[batch, None].expand(-1, logits.shape[2])).backward()
        optimizer.step()
        schedule.step()
    return network.eval(), inputs


def calibrate_relation_network(network: RelationNetwork, pairs: Sequence[LabelledPair]) -> None:
    """Fit the experts' weights and the relations' priors, with and without the lexicon."""
    with torch.no_grad():
        inputs = [_compute_inputs(pairs, lexicon=lexicon) for lexicon in (True, False)]
        logits = torch.cat([network.compute_expert_logits(**batch) for batch in inputs])
    accepted = [_ACCEPTED_RELATIONS.get(pair.label, (pair.label,)) for pair in pairs]
    is_accepted = torch.tensor([[r in row for r in RELATIONS] for row in accepted * 2])
    expert_count = len(network.weights)

    def split_factors(factors: Tensor) -> tuple[Tensor, Tensor]:
        shifts = factors[expert_count:].log()
        shifts = (shifts + shifts[INVERSE_RELATIONS]) / 2
        return factors[:expert_count], torch.cat([shifts[:-2], torch.zeros(2)])

    def compute_loss(factors: Tensor) -> Tensor:
        weights, shifts = split_factors(factors)
        log_probabilities = (logits @ weights + shifts).log_softmax(1)
        return -log_probabilities.masked_fill(~is_accepted, -torch.inf).logsumexp(1).mean()

    factors = fit_factors(compute_loss, expert_count + len(RELATIONS))
    network.weights, network.shifts = split_factors(torch.tensor(factors))
    for relation in _ACCEPTED_RELATIONS["hypernym"]:
        network.shifts[RELATIONS.index(relation)] += _HYPERNYM_SHIFT


def save_relation_network(
    network: RelationNetwork,
    inputs: Mapping[str, Tensor],
    output_directory: Path,
    seed: int,
) -> None:
    """Write `network` as ONNX, with a manifest. `inputs` holds at least two sample pairs."""
    sample = {name: tensor[:2] for name, tensor in inputs.items()}
    onnx.save(export_onnx(network, sample, free_axes=1), output_directory / NETWORK_FILE)
    fields = {
        "family": _FAMILY,
        "arch": "perceptron",
        "lexcli": __version__,
        "seed": seed,
        "data": list(DATA_SOURCES),
        "scores": [],
        "blend_partner": compute_blend_partner_checksum(),
    }
    write_manifest(output_directory, fields, [NETWORK_FILE])


def train_relation_network(output_directory: Path, seed: int, *, force: bool) -> None:
    """Train the network without the pairs of any dev set, calibrate it on CogALex, and write it.

    Args:
        output_directory: Receives the network and its manifest once both are complete.
        seed: Selects the training pairs, the initial weights and the batches.
        force: Allow replacing a model of another family.

    Raises:
        LexcliError: A data set is missing, or `output_directory` is refused.
    """
    check_destination(output_directory, _FAMILY, force=force)
    dev_pairs = load_relation_pairs("cogalex")
    held_out_pairs = set(
        map(normalize_pair, dev_pairs + load_pairs("gre") + load_pairs("written-dev"))
    )
    torch.manual_seed(seed)
    pairs = sample_relation_pairs(collect_relation_pairs(), held_out_pairs, seed)
    indices = torch.randperm(len(pairs))[:_MAX_PAIR_COUNT].tolist()
    network, inputs = fit_relation_network([pairs[index] for index in indices])
    calibrate_relation_network(network, dev_pairs)
    with open_destination(output_directory, force=force) as directory:
        save_relation_network(network, inputs, directory, seed)
