"""Structured pruning of an encoder: whole layers, and the units of its feed-forward layers."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from lexcli.errors import UsageError
from lexcli.nn.lora import get_top_layers

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_ROUND_COUNT = 16  # pruning is iterative, so that correlated units are not all removed at once
_RIDGE_FACTOR = 1e-4  # relative to the mean variance


def drop_layers(encoder: PreTrainedModel, layer_count: int) -> None:
    """Keep `layer_count` evenly spaced layers of `encoder`, starting with its first, in place.

    Raises:
        UsageError: `encoder` has fewer than `layer_count` layers.
    """
    layers = get_top_layers(encoder, None)
    if layer_count > len(layers):
        raise UsageError(f"--depth is {layer_count}: the encoder has only {len(layers)} layers")
    indices = torch.linspace(0, len(layers) - 1, layer_count).round().int().tolist()
    name = next(name for name, module in encoder.named_modules() if module is layers[0])
    encoder.set_submodule(name.rpartition(".")[0], nn.ModuleList(layers[i] for i in indices))
    encoder.config.num_hidden_layers = layer_count


def find_feed_forward_layers(encoder: nn.Module, width: int) -> list[tuple[nn.Linear, nn.Linear]]:
    """Return the up- and down-projection of each transformer layer.

    Raises:
        UsageError: A layer has no biased feed-forward block with more than `width` units.
    """
    projections = []
    for layer in get_top_layers(encoder, None):
        *_, up, down = (module for module in layer.modules() if isinstance(module, nn.Linear))
        if not width < up.out_features == down.in_features or None in (up.bias, down.bias):
            raise UsageError(
                f"--prune is {width}: the encoder needs biased feed-forward layers wider than that"
            )
        projections.append((up, down))
    return projections


def _prune_layer(up: nn.Linear, down: nn.Linear, moments: Tensor, width: int) -> None:
    """Remove the most redundant units, and refit `down` to the others by least squares."""
    moments = moments.double() / moments[-1, -1]
    weight = down.weight.double()
    mean = moments[-1, :-1]
    covariance = moments[:-1, :-1] - mean.outer(mean)
    covariance.diagonal().add_(_RIDGE_FACTOR * covariance.diagonal().mean())
    units = torch.arange(len(mean), device=mean.device)
    refitted_weight = weight
    inverse = covariance.inverse()
    for unit_count in torch.linspace(len(mean), width, _ROUND_COUNT + 1)[1:].round().int().tolist():
        saliency = refitted_weight.square().sum(0) / inverse.diagonal()
        units = units[saliency.topk(unit_count).indices]
        inverse = covariance[units][:, units].inverse()
        refitted_weight = weight @ covariance[:, units] @ inverse
    up.weight = nn.Parameter(up.weight[units])
    up.bias = nn.Parameter(up.bias[units])
    up.out_features = width
    down.weight = nn.Parameter(refitted_weight.float())
    down.bias.add_(weight @ mean - refitted_weight @ mean[units])
    down.in_features = width


@torch.no_grad()
def prune_encoder(encoder: nn.Module, width: int, forward_passes: Iterable[object]) -> None:
    """Prune each feed-forward layer of `encoder` to `width` units, in place.

    Args:
        encoder: A Hugging Face encoder.
        width: The number of units to keep.
        forward_passes: A lazy iterable that runs `encoder` on calibration text.
    """
    layers = find_feed_forward_layers(encoder, width)
    moments: dict[nn.Module, Tensor] = {}

    def accumulate_moments(down: nn.Module, inputs: tuple[Tensor]) -> None:
        activations = nn.functional.pad(inputs[0].flatten(0, -2), (0, 1), value=1)
        moments[down] = moments.get(down, 0) + activations.T @ activations

    with ExitStack() as stack:
        for _, down in layers:
            stack.enter_context(down.register_forward_pre_hook(accumulate_moments))
        for _ in forward_passes:
            pass
    for up, down in layers:
        _prune_layer(up, down, moments[down], width)
