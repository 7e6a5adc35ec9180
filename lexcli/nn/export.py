"""Exporting a torch network as ONNX, or as adapter weights."""

import ast
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import onnx
import torch
from onnxscript import ir

from lexcli.nn.activation_ranges import ActivationRanges, CalibrationBatches, measure_ranges
from lexcli.nn.adapter_file import save_adapter
from lexcli.nn.attention import fuse_attention
from lexcli.nn.quantization import quantize_onnx
from lexcli.storage.model_directory import ADAPTER_FILE, NETWORK_DATA_FILE, NETWORK_FILE

if TYPE_CHECKING:
    from lexcli.nn.context_encoder import ContextEncoder
    from lexcli.nn.cross_encoder import CrossEncoder

_OPSET_VERSION = 23  # the first with `Attention`
# In bytes. The scales stay inline, so that the checksum of network.onnx identifies its weights.
_MAX_INLINE_TENSOR_SIZE = 1 << 14
_SCOPES_KEY = "pkg.torch.onnx.name_scopes"  # a node's enclosing modules, followed by its own name


def export_onnx(
    network: torch.nn.Module, inputs: Mapping[str, torch.Tensor], free_axes: int
) -> onnx.ModelProto:
    """Return `network` as an ONNX model with one output.

    The `doc_string` of each `MatMul` is the name of the module that it was traced in.

    Args:
        network: The module, which is moved to the CPU and put in evaluation mode.
        inputs: A sample of each input, by ONNX name.
        free_axes: The number of leading dynamic axes, which all inputs share: 1 or 2.
    """
    dynamic_axes = dict(enumerate(("batch", "length")[:free_axes]))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network.cpu().eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=["output"],
            dynamic_shapes=[dynamic_axes] * len(inputs),
            opset_version=_OPSET_VERSION,
            verbose=False,
        )
    assert program is not None
    fuse_attention(program.model)
    for node in program.model.graph:
        if node.op_type == "MatMul" and _SCOPES_KEY in node.metadata_props:
            node.doc_string = ast.literal_eval(node.metadata_props[_SCOPES_KEY])[-2]
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    for element in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del element.metadata_props[:]  # stack traces, which contain local paths
    del graph.value_info[:]
    return model


def save_quantized_onnx(
    network: ContextEncoder | CrossEncoder,
    directory: Path,
    samples: CalibrationBatches | None = None,
    *,
    ranges: ActivationRanges | None = None,
) -> None:
    """Write `network` in int8. Activation scales are static with `samples` or their `ranges`."""
    ranges = ranges or measure_ranges(network, samples or ())
    inputs = {name: torch.full((2, 7), 2) for name in network.input_names}
    model = export_onnx(network, inputs, free_axes=2)
    # ONNX Runtime copies inline tensors three times, which takes 40 ms for the default encoder.
    ir.save(
        ir.from_proto(quantize_onnx(model, ranges)),
        directory / NETWORK_FILE,
        external_data=NETWORK_DATA_FILE,
        size_threshold_bytes=_MAX_INLINE_TENSOR_SIZE,
    )


def save_transformer(
    network: ContextEncoder | CrossEncoder,
    directory: Path,
    samples: CalibrationBatches | None = None,
) -> None:
    """Write `network` as quantized ONNX or, if it has adapters, only its trained weights.

    With `samples`, the int8 network has static activation scales.
    """
    if network.config.adapter_rank:
        save_adapter(network, directory / ADAPTER_FILE, measure_ranges(network, samples or ()))
    else:
        save_quantized_onnx(network, directory, samples)
