"""Exported transformers equal their torch networks."""

from collections import Counter

import numpy as np
import onnx
import pytest
import torch
import transformers
from safetensors.numpy import load_file

from lexcli.errors import ModelError
from lexcli.nn.adapter_file import load_adapter
from lexcli.nn.context_encoder import ContextEncoder
from lexcli.nn.export import export_onnx, save_quantized_onnx, save_transformer
from lexcli.nn.lora import EncoderConfig, LoraLinear, merge_adapters
from lexcli.runtime.bundles import create_model_bundle
from lexcli.runtime.session import OnnxSession, resolve_onnx_path
from lexcli.storage import model_directory
from lexcli.storage.model_directory import (
    ADAPTER_FILE,
    NETWORK_DATA_FILE,
    NETWORK_FILE,
    ModelDirectory,
    write_manifest,
)


def create_network(model_type, *, hidden_size=24, adapter_rank=None):
    torch.manual_seed(0)
    base_config = transformers.AutoConfig.for_model(
        model_type,
        num_hidden_layers=2,
        hidden_size=hidden_size,
        num_attention_heads=4,
        intermediate_size=hidden_size,
        vocab_size=50,
        initializer_range=hidden_size**-0.5,
    )
    encoder = transformers.AutoModel.from_config(base_config, attn_implementation="eager")
    config = EncoderConfig(
        base="base", output_size=8, trained_layer_count=None, adapter_rank=adapter_rank
    )
    return ContextEncoder(encoder, config).eval()


def create_inputs(batch_size, length):
    generator = np.random.default_rng(length)
    shape = (batch_size, length)
    return {"ids": generator.integers(2, 50, shape), "cases": generator.integers(0, 3, shape)}


@torch.no_grad()
def run_network(network, inputs):
    return network(*map(torch.from_numpy, inputs.values())).numpy()


def count_operators(path):
    return Counter(node.op_type for node in onnx.load(path).graph.node)


@pytest.mark.parametrize("model_type, attention_input_count", [("bert", 3), ("mpnet", 4)])
def test_fused_attention_equals_torch(tmp_path, model_type, attention_input_count):
    network = create_network(model_type)
    sample = {name: torch.from_numpy(array) for name, array in create_inputs(2, 7).items()}
    model = export_onnx(network, sample, free_axes=2)
    fused_nodes = [node for node in model.graph.node if node.op_type == "Attention"]
    assert [len([*filter(None, node.input)]) for node in fused_nodes] == [attention_input_count] * 2
    onnx.save(model, tmp_path / NETWORK_FILE)
    session = OnnxSession(tmp_path / NETWORK_FILE)
    for inputs in (create_inputs(1, 1), create_inputs(3, 5), create_inputs(2, 192)):
        assert np.allclose(session(**inputs), run_network(network, inputs), atol=1e-4)


def test_int8_adapter_with_ranges_merges_into_a_static_network(tmp_path):
    trained, loaded = (create_network("mpnet", hidden_size=128, adapter_rank=4) for _ in range(2))
    for module in trained.modules():
        if isinstance(module, LoraLinear):
            torch.nn.init.normal_(module.up.weight, std=0.05)
    save_transformer(trained.train(), tmp_path, [create_inputs(8, 60), create_inputs(8, 4)])
    assert trained.training
    stored_types = [array.dtype for array in load_file(tmp_path / ADAPTER_FILE).values()]
    assert stored_types.count(np.int8) == 2 * 6 * 2  # layers, linear layers, matrices

    inputs = create_inputs(4, 11)
    expected = run_network(trained.eval(), inputs)
    assert np.abs(run_network(loaded, inputs) - expected).mean() > 0.1
    ranges = load_adapter(loaded, tmp_path / ADAPTER_FILE)
    assert np.abs(run_network(loaded, inputs) - expected).mean() < 0.005

    merge_adapters(loaded)
    save_quantized_onnx(loaded, tmp_path, ranges=ranges)
    operator_counts = count_operators(tmp_path / NETWORK_FILE)
    assert (operator_counts["MatMulIntegerToFloat"], operator_counts["ReduceMax"]) == (12, 0)
    session = OnnxSession(tmp_path / NETWORK_FILE)
    outputs = session(**inputs)
    assert np.abs(outputs - expected).mean() < 0.03
    first_rows = {name: array[:1] for name, array in inputs.items()}
    assert np.allclose(session(**first_rows), outputs[:1], atol=1e-5)


def test_external_tensors_are_mapped_or_copied_bundled_and_verified(tmp_path, monkeypatch):
    save_quantized_onnx(create_network("bert", hidden_size=160), tmp_path)
    fields = {"family": "senses", "arch": "bem", "scores": []}
    write_manifest(tmp_path, fields, [NETWORK_FILE, NETWORK_DATA_FILE])
    model = ModelDirectory(tmp_path)
    data = (tmp_path / NETWORK_DATA_FILE).read_bytes()
    assert create_model_bundle(model).files[NETWORK_DATA_FILE] == data
    inputs = create_inputs(2, 5)
    with monkeypatch.context() as patch:
        patch.setattr(model_directory, "SHIPPED_MODELS_PATH", tmp_path)
        expected = OnnxSession(resolve_onnx_path(model))(**inputs)

    session = OnnxSession(resolve_onnx_path(model))
    (tmp_path / NETWORK_DATA_FILE).write_bytes(bytes(len(data)))
    assert np.array_equal(session(**inputs), expected)
    with pytest.raises(ModelError, match=f"{NETWORK_DATA_FILE} does not match"):
        resolve_onnx_path(model)
