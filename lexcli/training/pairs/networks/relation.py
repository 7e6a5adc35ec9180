"""The network behind the `relation` field. `pairs/relations.py` computes its inputs."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from lexcli.pairs.relations import INVERSE_RELATIONS
from lexcli.types import RELATIONS

_VECTOR_HIDDEN_SIZE = 96
_LINK_HIDDEN_SIZE = 96


def _create_perceptron(input_size: int, hidden_size: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(input_size, hidden_size), nn.ReLU(), nn.Linear(hidden_size, len(RELATIONS))
    )


def _average_orders(logits: Tensor) -> Tensor:
    """Combine stacked logits of the given and the swapped order, so that a swap inverts them."""
    return (logits[0] + logits[1][:, INVERSE_RELATIONS]) / 2


def _stack_orders(features_by_word: Tensor) -> Tensor:
    """Map (batch, word, feature) to (order, batch, feature): both words and their product."""
    words = features_by_word.transpose(0, 1)
    swapped = words.flip(0)
    return torch.cat([words, swapped, words * swapped / 2], 2)


class VectorExpert(nn.Module):
    """A perceptron from two word vectors, and features of each word, to `RELATIONS`."""

    def __init__(self, vector_size: int, feature_count: int) -> None:
        super().__init__()
        self.layers = _create_perceptron(3 * (vector_size + feature_count), _VECTOR_HIDDEN_SIZE)

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        """Return logits for inputs of the shape (batch, word, size)."""
        vectors = nn.functional.normalize(vectors, dim=2) * vectors.shape[2] ** 0.5
        return _average_orders(self.layers(_stack_orders(torch.cat([vectors, features], 2))))


class LinkExpert(nn.Module):
    """A perceptron from the WordNet features of a pair to `RELATIONS`."""

    def __init__(self, link_count: int, feature_count: int) -> None:
        super().__init__()
        self.layers = _create_perceptron(link_count + 3 * feature_count, _LINK_HIDDEN_SIZE)

    def forward(self, links: Tensor, *features: Tensor) -> Tensor:
        """Return logits for a matrix of `links` per pair, and features of each word."""
        ordered_links = torch.stack([links, links.transpose(1, 2)]).flatten(2)
        inputs = torch.cat([ordered_links, _stack_orders(torch.cat(features, 2))], 2)
        return _average_orders(self.layers(inputs))


class RelationNetwork(nn.Module):
    """A product of two experts, each of which is left out if a word is unknown to it.

    The experts are trained apart, and only their weights are fitted on dev data. The vectors have
    memorized the training pairs, so joint training would learn to ignore WordNet.

    Args:
        sample: A batch of inputs by name, which determines the layer sizes.
    """

    weights: Tensor  # of the vector expert, the link expert and the pair model
    shifts: Tensor

    def __init__(self, sample: Mapping[str, Tensor]) -> None:
        super().__init__()
        feature_count = sample["word_features"].shape[2]
        self.vector_expert = VectorExpert(sample["vectors"].shape[2], feature_count)
        self.link_expert = LinkExpert(
            sample["links"][0].numel(), feature_count + sample["lexfiles"].shape[2]
        )
        self.register_buffer("weights", torch.ones(3))
        self.register_buffer("shifts", torch.zeros(len(RELATIONS)))

    def compute_expert_logits(
        self,
        vectors: Tensor,
        word_features: Tensor,
        lexfiles: Tensor,
        probabilities: Tensor,
        links: Tensor,
    ) -> Tensor:
        """Return logits of the shape (batch, relation, expert), in the order of `weights`."""
        has_vectors = probabilities.sum(1, keepdim=True) > 0
        has_links = lexfiles.sum(2).amin(1, keepdim=True) > 0
        label_logits = torch.log(probabilities + 1e-3)
        logits = [
            self.vector_expert(vectors, word_features) * has_vectors,
            self.link_expert(links, word_features, lexfiles) * has_links,
            label_logits[:, [0, 1, 2, 2, 2, 2]],
        ]
        return torch.stack(logits, 2)

    def forward(
        self,
        vectors: Tensor,
        word_features: Tensor,
        lexfiles: Tensor,
        probabilities: Tensor,
        links: Tensor,
    ) -> Tensor:
        """Return the logits of `RELATIONS`, given the values of `compute_relation_inputs`."""
        logits = self.compute_expert_logits(vectors, word_features, lexfiles, probabilities, links)
        return (logits * self.weights).sum(2) + self.shifts
