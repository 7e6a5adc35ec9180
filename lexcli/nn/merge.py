"""Merging an adapter into its base encoder, to build the ONNX network for inference."""

import logging
from pathlib import Path

from lexcli.errors import ModelError
from lexcli.nn.activation_ranges import ActivationRanges
from lexcli.nn.adapter_file import load_adapter
from lexcli.nn.context_encoder import ContextEncoder
from lexcli.nn.cross_encoder import CrossEncoder
from lexcli.nn.export import save_quantized_onnx
from lexcli.nn.hub import split_revision
from lexcli.nn.huggingface import load_encoder
from lexcli.nn.lora import merge_adapters, read_encoder_config
from lexcli.storage.filesystem import write_directory_atomically
from lexcli.storage.model_directory import (
    ADAPTER_FILE,
    MANIFEST_FILE,
    NETWORK_DATA_FILE,
    NETWORK_FILE,
    ModelDirectory,
    write_manifest,
)


def load_adapter_network(
    model: ModelDirectory,
) -> tuple[ContextEncoder | CrossEncoder, ActivationRanges]:
    """Return the torch network of the adapter `model`, and its stored activation ranges.

    Raises:
        ModelError: The base encoder cannot be loaded.
    """
    adapter_path = model.get_verified_path(ADAPTER_FILE)
    config = read_encoder_config(adapter_path)
    try:
        _, encoder = load_encoder(config.base)
    except ModelError as error:
        if Path(config.base).is_absolute():
            raise
        raise ModelError(
            f"the first use of this model needs {config.base} from the Hugging Face Hub, "
            "and cannot get it: connect to the network once, or use the default model"
        ) from error
    network_class = ContextEncoder if model.manifest.family == "senses" else CrossEncoder
    network = network_class(encoder, config)
    return network, load_adapter(network, adapter_path)


def build_merged_network(model: ModelDirectory, output_directory: Path) -> None:
    """Write the merged network of `model` as the model directory `output_directory`.

    Raises:
        ModelError: The base encoder cannot be loaded.
    """
    logging.getLogger("lexcli").info(
        "first use of this model: fetching %s if it is not here, and building it in %s",
        split_revision(read_encoder_config(model.get_verified_path(ADAPTER_FILE)).base)[0],
        output_directory.parent,
    )
    network, ranges = load_adapter_network(model)
    merge_adapters(network)
    with write_directory_atomically(
        output_directory, lambda _: (MANIFEST_FILE, NETWORK_FILE, NETWORK_DATA_FILE)
    ) as directory:
        save_quantized_onnx(network, directory, ranges=ranges)
        fields = {"family": model.manifest.family, "arch": model.manifest.arch, "scores": []}
        write_manifest(directory, fields, [NETWORK_FILE, NETWORK_DATA_FILE])
