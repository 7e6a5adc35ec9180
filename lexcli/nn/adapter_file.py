"""`adapter.safetensors`: the trained weights of a network whose base encoder is frozen.

    KEY                 an entry of the network's state dict, in float16
    KEY, KEY:scales     from format 3, a LoRA matrix: int8 rows, and the float32 factor of each
    LAYER:range         from format 3, optional: the `ActivationRanges` of a linear layer

The metadata holds the `EncoderConfig`.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
import torch
from safetensors.numpy import load_file, save

from lexcli.nn.activation_ranges import ActivationRanges
from lexcli.nn.lora import ENCODER_CONFIG_KEY, LoraLinear, get_trainable_state
from lexcli.storage.arrays import quantize_rows

if TYPE_CHECKING:
    from lexcli.nn.context_encoder import ContextEncoder
    from lexcli.nn.cross_encoder import CrossEncoder

_SCALES_SUFFIX = ":scales"
_RANGE_SUFFIX = ":range"


def save_adapter(
    network: ContextEncoder | CrossEncoder, path: Path, ranges: ActivationRanges
) -> None:
    """Write the trained weights of `network`, its config and `ranges` to `path`."""
    adapters = {name for name, module in network.named_modules() if isinstance(module, LoraLinear)}
    arrays = {name + _RANGE_SUFFIX: bounds.astype(np.float16) for name, bounds in ranges.items()}
    for key, value in get_trainable_state(network).items():
        if key.rsplit(".", 2)[0] in adapters:
            arrays[key], arrays[key + _SCALES_SUFFIX] = quantize_rows(value.cpu().float().numpy())
        elif value.is_floating_point():
            arrays[key] = value.cpu().half().contiguous().numpy()
    metadata = {ENCODER_CONFIG_KEY: json.dumps(msgspec.to_builtins(network.config))}
    path.write_bytes(save(arrays, metadata))


def load_adapter(network: torch.nn.Module, path: Path) -> ActivationRanges:
    """Load the weights at `path` into `network`, and return the stored ranges, if there are any."""
    arrays = {key: array.astype(np.float32) for key, array in load_file(path).items()}
    state = network.state_dict()
    ranges = {}
    for key, array in arrays.items():
        if key.endswith(_RANGE_SUFFIX):
            ranges[key.removesuffix(_RANGE_SUFFIX)] = array
        elif key + _SCALES_SUFFIX in arrays:
            state[key] = torch.from_numpy(array * arrays[key + _SCALES_SUFFIX][:, None])
        elif not key.endswith(_SCALES_SUFFIX):
            state[key] = torch.from_numpy(array)
    network.load_state_dict(state)
    return ranges
