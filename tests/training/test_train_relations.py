import numpy as np
import pytest
import torch

from lexcli.pairs.relations import INVERSE_RELATIONS
from lexcli.runtime.session import OnnxSession, resolve_onnx_path
from lexcli.storage.model_directory import ModelDirectory
from lexcli.training.pairs.relation_trainer import (
    calibrate_relation_network,
    fit_relation_network,
    save_relation_network,
)
from lexcli.types import RELATIONS, LabelledPair

ROWS = ["hot cold antonym", "dog animal hypernym", "car banana other"]


@pytest.fixture(scope="module")
def trained_network():
    torch.manual_seed(0)
    network, inputs = fit_relation_network(
        [LabelledPair(*row.split()) for row in ROWS], step_count=30
    )
    rows = ["hot cold antonym", "animal dog hypernym", "car banana other", "big large synonym"]
    calibrate_relation_network(network, [LabelledPair(*row.split()) for row in rows])
    return network, inputs


def test_exported_network_equals_the_trained_one_and_is_equivariant(trained_network, tmp_path):
    network, inputs = trained_network
    save_relation_network(network, inputs, tmp_path, seed=0)
    session = OnnxSession(resolve_onnx_path(ModelDirectory(tmp_path)))
    swapped_inputs = {name: tensor.flip(1) for name, tensor in inputs.items()} | {
        "probabilities": inputs["probabilities"],
        "links": inputs["links"].transpose(1, 2).contiguous(),
    }
    logits, swapped_logits = (
        session(**{name: tensor.numpy() for name, tensor in batch.items()})
        for batch in (inputs, swapped_inputs)
    )
    assert [RELATIONS[index] for index in logits.argmax(1)] == ["antonym", "hypernym", "other"]
    np.testing.assert_allclose(logits, network(**inputs).detach(), atol=1e-3)
    np.testing.assert_allclose(logits, swapped_logits[:, INVERSE_RELATIONS], atol=1e-3)


def test_expert_that_lacks_a_word_has_zero_logits(trained_network):
    network, inputs = trained_network
    for expert, name in enumerate(["probabilities", "lexfiles"]):
        logits = network.compute_expert_logits(**inputs | {name: torch.zeros_like(inputs[name])})
        assert not logits[:, :, expert].any() and logits[:, :, 1 - expert].all()
