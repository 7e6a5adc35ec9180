"""Measuring the inputs of a network's linear layers, for static int8 scales."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from lexcli.nn.lora import LoraLinear
from lexcli.storage.arrays import Array

type CalibrationBatches = Iterable[Mapping[str, Array]]  # batches of a network's inputs
# By the name of a linear layer: a row with each input channel's minimum, and one with its maximum.
type ActivationRanges = Mapping[str, Array]


@torch.no_grad()
def measure_ranges(network: nn.Module, samples: CalibrationBatches) -> ActivationRanges:
    """Return the ranges of `network` over `samples`, with its layers named as after a merge."""
    modules = dict(network.named_modules())
    names: dict[nn.Module, str] = {
        module: name
        for name, module in modules.items()
        if isinstance(module, nn.Linear | LoraLinear)
        and not isinstance(modules[name.rpartition(".")[0]], LoraLinear)
    }
    ranges: dict[str, Tensor] = {}

    def update_range(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = inputs[0].flatten(0, -2)
        rows = torch.cat([rows, ranges.get(names[layer], rows[:0])])
        ranges[names[layer]] = torch.stack([rows.amin(0), rows.amax(0)])

    device = next(network.parameters()).device
    with ExitStack() as stack:
        stack.callback(network.train, network.training)
        network.eval()
        for layer in names:
            stack.enter_context(layer.register_forward_pre_hook(update_range))
        for sample in samples:
            network(**{name: torch.tensor(array, device=device) for name, array in sample.items()})
    return {name: bounds.cpu().numpy() for name, bounds in ranges.items()}
