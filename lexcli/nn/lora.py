"""Partial fine-tuning of an encoder: its top layers only, or low-rank adapters (LoRA)."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import torch
from safetensors import safe_open
from torch import Tensor, nn

from lexcli.errors import ModelError, UsageError
from lexcli.nn.hub import pin_revision

if TYPE_CHECKING:
    from transformers import PreTrainedModel

ENCODER_CONFIG_KEY = "blueprint"  # in the metadata of adapter.safetensors
# The update is a product of two small matrices, so it needs a higher effective learning rate.
LORA_SCALE = 4.0


class EncoderConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The settings that rebuild a network from its base encoder. Each `name` is a stored key.

    Attributes:
        base: A Hugging Face NAME@COMMIT, or an absolute directory path.
        output_size: The size of the output layer, or None for the network's default.
        trained_layer_count: The number of top layers that train, or None for all.
        adapter_rank: The LoRA rank, or None to train the layers' own weights.
    """

    base: str = msgspec.field(name="base")
    output_size: int | None = msgspec.field(name="outputs")
    trained_layer_count: int | None = msgspec.field(name="layers")
    adapter_rank: int | None = msgspec.field(name="rank")


def create_encoder_config(
    encoder_name: str,
    *,
    output_size: int | None,
    trained_layer_count: int | None,
    adapter_rank: int | None,
) -> EncoderConfig:
    """Return a config whose `base` is `encoder_name` as an absolute path or with its commit."""
    path = Path(encoder_name)
    return EncoderConfig(
        base=str(path.resolve()) if path.is_dir() else pin_revision(encoder_name),
        output_size=output_size,
        trained_layer_count=trained_layer_count,
        adapter_rank=adapter_rank,
    )


def read_encoder_config(adapter_path: Path) -> EncoderConfig:
    """Return the config in an adapter file's metadata."""
    with safe_open(adapter_path, "pt") as file:
        return msgspec.json.decode(file.metadata()[ENCODER_CONFIG_KEY], type=EncoderConfig)


class LoraLinear(nn.Module):
    """A frozen linear layer plus a low-rank update (Hu et al. 2022).

    Its attribute names are keys in adapter.safetensors.
    """

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, rank, bias=False)
        self.up = nn.Linear(rank, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        """Return the base layer's output plus the scaled update."""
        output: Tensor = self.base(inputs) + self.up(LORA_SCALE * self.down(inputs))
        return output


def get_top_layers(encoder: PreTrainedModel, layer_count: int | None) -> list[nn.Module]:
    """Return the last `layer_count` transformer layers, or all of them for None.

    Raises:
        ModelError: `encoder` has no list of layers.
        UsageError: `encoder` has fewer than `layer_count` layers.
    """
    depth = encoder.config.num_hidden_layers
    for module in encoder.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            if layer_count is None:
                return list(module)
            if layer_count > depth:
                raise UsageError(f"--layers is {layer_count}: the encoder has only {depth}")
            return list(module)[depth - layer_count :]
    raise ModelError("this encoder has no stack of layers: omit --layers and --adapter")


def freeze_encoder(
    encoder: PreTrainedModel, trained_layer_count: int | None, adapter_rank: int | None
) -> None:
    """Freeze all but the top layers. With `adapter_rank`, freeze those too and add adapters."""
    if trained_layer_count is None and not adapter_rank:
        return
    encoder.requires_grad_(requires_grad=False)
    for layer in get_top_layers(encoder, trained_layer_count):
        layer.requires_grad_(not adapter_rank)
        for name, module in list(layer.named_modules()):
            if adapter_rank and isinstance(module, nn.Linear):
                layer.set_submodule(name, LoraLinear(module, adapter_rank))


@torch.no_grad()
def merge_adapters(network: nn.Module) -> None:
    """Add each adapter's update to its base layer's weights, and remove the adapter."""
    for name, module in list(network.named_modules()):
        if isinstance(module, LoraLinear):
            module.base.weight += LORA_SCALE * module.up.weight @ module.down.weight
            network.set_submodule(name, module.base)


def get_trainable_state(network: nn.Module) -> dict[str, Tensor]:
    """Return the state dict of `network` without its frozen parameters."""
    frozen_names = {name for name, weight in network.named_parameters() if not weight.requires_grad}
    return {name: value for name, value in network.state_dict().items() if name not in frozen_names}
