import numpy as np
import onnx
import pytest
import torch

from lexcli.nn.activation_ranges import measure_ranges
from lexcli.nn.export import export_onnx
from lexcli.nn.quantization import quantize_onnx, quantize_weights
from lexcli.runtime.session import OnnxSession


class OutlierNetwork(torch.nn.Module):
    """One channel has outlier values, as in BERT. The second product has no bias."""

    def __init__(self):
        super().__init__()
        self.first = torch.nn.Linear(128, 128)
        self.second = torch.nn.Linear(128, 128, bias=False)
        self.first.bias.data *= 10
        self.first.weight.data[0] *= 20
        self.second.weight.data[:, 0] /= 20

    def forward(self, rows):
        hidden = self.first(rows)
        return self.second(hidden.relu()) + hidden.tanh()


@pytest.mark.parametrize("is_static", [False, True])
def test_int8_output_is_near_float_and_independent_of_batch(tmp_path, is_static):
    torch.manual_seed(0)
    network = OutlierNetwork()
    rows = torch.randn(4, 9, 128)
    samples = [{"rows": torch.randn(8, 99, 128).numpy()}] if is_static else []
    ranges = measure_ranges(network, samples)
    model = quantize_onnx(export_onnx(network, {"rows": rows}, free_axes=2), ranges)
    operators = [node.op_type for node in model.graph.node]
    assert operators.count("MatMulIntegerToFloat") == 2
    assert ("ReduceMax" in operators) != is_static
    onnx.save(model, tmp_path / "network.onnx")
    session = OnnxSession(tmp_path / "network.onnx")
    outputs = session(rows=rows.numpy())
    assert np.abs(outputs - network(rows).detach().numpy()).mean() < 0.02
    assert np.allclose(session(rows=rows[:1].numpy()), outputs[:1], atol=1e-5)


def test_integer_products_do_not_saturate_on_the_largest_activations(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(1000, 128)).astype(np.float32)
    weights, _ = quantize_weights(matrix)
    assert np.abs(weights).max() > 100
    assert np.abs(weights[:-1].astype(int) + weights[1:]).max() * 255 < 2**15

    network = torch.nn.Linear(*matrix.shape, bias=False)
    network.weight.data = torch.from_numpy(matrix.T.copy())
    model = quantize_onnx(export_onnx(network, {"rows": torch.ones(2, 3, 1000)}, free_axes=2))
    onnx.save(model, tmp_path / "network.onnx")
    session = OnnxSession(tmp_path / "network.onnx")
    expected = weights.sum(0) * quantize_weights(matrix)[1]
    for length in (1, 50):  # one row has its own kernel
        assert np.allclose(
            session(rows=np.ones((1, length, 1000), np.float32)), expected, atol=1e-3
        )
