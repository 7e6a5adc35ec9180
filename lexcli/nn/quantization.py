"""Int8 quantization of the large matrix products and embedding tables of an ONNX model.

ONNX Runtime's dynamic quantizer uses one activation scale per batch, which makes a prediction
depend on the rest of its batch. Here activation scales are either static or per token.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from lexcli.nn.activation_ranges import ActivationRanges
from lexcli.storage.arrays import Array, quantize_rows

_MIN_QUANTIZED_SIZE = 1 << 14  # elements; smaller matrices take negligible time in float32
# Relative to the widest channel: one that is near zero in the samples may not be on other text.
_MIN_CHANNEL_RANGE = 0.01


def quantize_weights(matrix: Array) -> tuple[Array, Array]:
    """Return `matrix` as int8, and the scale of each column.

    Without VNNI, x86 adds the products of two adjacent rows in 16 bits. That cannot saturate if
    the two weights sum to at most 128 in magnitude: 127, and 1 for rounding.
    """
    magnitudes = np.abs(np.concatenate([matrix, matrix[:-1] + matrix[1:]])).max(0)
    scales = np.maximum(magnitudes, 1e-12).astype(np.float32) / 127
    return np.rint(matrix / scales).astype(np.int8), scales


class _QuantizedValue(NamedTuple):
    """The names of a uint8 activation and of its quantization parameters."""

    data: str
    scale: str
    zero_point: str


class _DynamicQuantizer:
    """Builds a graph that scales each token's activations by their maximum, at run time.

    Methods take and return the names of graph values.
    """

    def __init__(self, model: onnx.ModelProto) -> None:
        self.weights = {w.name: numpy_helper.to_array(w) for w in model.graph.initializer}
        self.nodes: list[onnx.NodeProto] = []
        self._quantized: dict[str, _QuantizedValue] = {}  # products may share an input
        self._maxima: dict[str, str] = {}

    def add_constant(self, value: ArrayLike) -> str:
        name = f"int8_constant_{len(self.weights)}"
        self.weights[name] = np.asarray(value)
        return name

    def add_node(self, operator: str, *inputs: str, output: str = "", domain: str = "") -> str:
        output = output or f"int8_value_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain or None))
        return output

    def is_large_matrix(self, name: str) -> bool:
        weight = self.weights.get(name, np.zeros(0))
        return bool(weight.ndim == 2 and weight.size >= _MIN_QUANTIZED_SIZE)

    def is_large_matmul(self, node: onnx.NodeProto) -> bool:
        return node.op_type == "MatMul" and self.is_large_matrix(node.input[1])

    def quantize_activation(self, value: str, factor: str, scale: float, zero_point: int) -> None:
        parameters = self.add_constant(np.float32(scale)), self.add_constant(np.uint8(zero_point))
        data = self.add_node("QuantizeLinear", self.add_node("Mul", value, factor), *parameters)
        self._quantized[value] = _QuantizedValue(data, *parameters)

    def add_integer_matmul(self, value: str, matrix: Array, *bias: str, output: str = "") -> str:
        activation = self._quantized[value]
        weights, scales = quantize_weights(matrix)
        return self.add_node(
            "MatMulIntegerToFloat",
            activation.data,
            self.add_constant(weights),
            activation.scale,
            self.add_constant(scales),
            activation.zero_point,
            *bias,
            output=output,
            domain="com.microsoft",
        )

    def rewrite_matmul(self, node: onnx.NodeProto) -> None:
        value, matrix = node.input
        if value not in self._quantized:
            magnitudes = self.add_node("Abs", value)
            maximum = self.add_node("ReduceMax", magnitudes, self.add_constant([-1]))
            self.quantize_activation(value, self.add_node("Reciprocal", maximum), 1 / 127, 128)
            self._maxima[value] = maximum
        product = self.add_integer_matmul(value, self.weights[matrix])
        self.add_node("Mul", product, self._maxima[value], output=node.output[0])

    def rewrite_gather(self, table: str, indices: str, output: str) -> None:
        rows, scales = quantize_rows(self.weights[table])
        float_rows = self.add_node(
            "Cast", self.add_node("Gather", self.add_constant(rows), indices)
        )
        self.nodes[-1].attribute.append(helper.make_attribute("to", TensorProto.FLOAT))
        row_scales = self.add_node("Gather", self.add_constant(scales[:, None]), indices)
        self.add_node("Mul", float_rows, row_scales, output=output)

    def rewrite_node(self, node: onnx.NodeProto) -> None:
        is_row_gather = node.op_type == "Gather" and all(axis.i == 0 for axis in node.attribute)
        if self.is_large_matmul(node):
            self.rewrite_matmul(node)
        elif is_row_gather and self.is_large_matrix(node.input[0]):
            self.rewrite_gather(node.input[0], node.input[1], node.output[0])
        else:
            self.nodes.append(node)


class _StaticQuantizer(_DynamicQuantizer):
    """Takes activation scales from measured ranges, which saves passes over each activation.

    A few channels have a far wider range than the rest, so the square root of each channel's
    range moves into the weights (SmoothQuant, Xiao et al. 2023).
    """

    def __init__(self, model: onnx.ModelProto, ranges: ActivationRanges) -> None:
        super().__init__(model)
        self._ranges = {
            node.input[0]: ranges[node.doc_string]
            for node in model.graph.node
            if self.is_large_matmul(node) and node.doc_string in ranges
        }
        self._fused_outputs: set[str] = set()  # of the bias additions that a product includes
        self._consumers = defaultdict[str, list[onnx.NodeProto]](list)
        for node in model.graph.node:
            for name in node.input:
                self._consumers[name].append(node)

    def rewrite_matmul(self, node: onnx.NodeProto) -> None:
        value, matrix = node.input
        if value not in self._ranges:  # the product is not that of a linear layer
            super().rewrite_matmul(node)
            return
        bounds = self._ranges[value]
        magnitudes = np.abs(bounds).max(0)
        smoothing = np.sqrt(magnitudes.clip(_MIN_CHANNEL_RANGE * magnitudes.max()))
        if value not in self._quantized:
            minimum = (bounds / smoothing).min(initial=0)
            scale = float((bounds / smoothing).max(initial=0) - minimum) / 255
            factor = self.add_constant(1 / smoothing)
            self.quantize_activation(value, factor, scale, round(-minimum / scale))
        weights = self.weights[matrix] * smoothing[:, None]
        output = node.output[0]
        match self._consumers[output]:
            case [add] if add.op_type == "Add" and np.ndim(self.weights.get(add.input[1], 0)) == 1:
                # The empty name omits the weights' zero point.
                self.add_integer_matmul(value, weights, "", add.input[1], output=add.output[0])
                self._fused_outputs.add(add.output[0])
            case _:
                self.add_integer_matmul(value, weights, output=output)

    def rewrite_node(self, node: onnx.NodeProto) -> None:
        if node.output[0] not in self._fused_outputs:
            super().rewrite_node(node)


def quantize_onnx(
    model: onnx.ModelProto, ranges: ActivationRanges | None = None
) -> onnx.ModelProto:
    """Quantize the result of `export_onnx` in place, with static scales if there are `ranges`."""
    graph = model.graph
    quantizer = _StaticQuantizer(model, ranges) if ranges else _DynamicQuantizer(model)
    for node in graph.node:
        quantizer.rewrite_node(node)
    used_names = {name for node in quantizer.nodes for name in node.input}
    initializers = [
        numpy_helper.from_array(weight, name)
        for name, weight in quantizer.weights.items()
        if name in used_names
    ]
    graph.CopyFrom(
        helper.make_graph(quantizer.nodes, "int8", graph.input, graph.output, initializers)
    )
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model
