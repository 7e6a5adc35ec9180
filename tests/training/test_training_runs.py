"""Checkpoints, resources, and the settings that the shipped recipes use."""

import json
import sys

import numpy as np
import pytest
import torch
import transformers

import lexcli
from lexcli.evaluation.pairs import predict_probabilities
from lexcli.experiments import runs
from lexcli.nn.devices import choose_device, count_gpus
from lexcli.pairs.blending import compute_blend_partner_checksum
from lexcli.runtime.session import count_cores
from lexcli.training import checkpoint
from lexcli.training.cache import DatasetCache
from lexcli.training.identity import identify_run
from lexcli.training.pairs.cross_trainer import CrossTrainer
from lexcli.training.pairs.recipe import PairRecipe
from lexcli.training.pairs.run import run_pair_recipe
from lexcli.training.pairs.splits import Splits
from lexcli.training.result import RunResult
from lexcli.training.senses.builders import build_training
from lexcli.training.senses.recipe import SenseRecipe
from lexcli.training.senses.run import run_sense_recipe
from lexcli.training.senses.trainer import SenseTrainer
from lexcli.wordnet.database import load_wordnet

RIVER_KEY = "bank%1:17:01::"
MONEY_KEY = "bank%1:14:00::"
SKEWED_ROWS = [(f"{word} the bank", MONEY_KEY) for word in ("at", "in", "of", "up")]
SKEWED_ROWS += [("on the bank", RIVER_KEY)]


@pytest.fixture
def create_recipe(raganato_corpus_path, tiny_encoder):
    defaults = {
        "train": (str(raganato_corpus_path),),
        "dev": (str(raganato_corpus_path),),
        "encoder": str(tiny_encoder),
    }
    return lambda **settings: SenseRecipe(**defaults | {"epoch_count": 1} | settings)


def create_trainer(recipe):
    return build_training(recipe, DatasetCache()).trainer


@pytest.fixture
def train_batches(monkeypatch):
    """Record the batches of sense training in place of optimizer steps."""
    batches = []
    monkeypatch.setattr(SenseTrainer, "_train_step", lambda _, batch, *__: batches.append(batch))
    return batches


@pytest.fixture
def write_tagged_file(write_file):
    def write_rows(rows):
        lines = (json.dumps({"text": text, "word": "bank", "sense_key": key}) for text, key in rows)
        return str(write_file("".join(f"{line}\n" for line in lines), "tagged.jsonl"))

    return write_rows


@pytest.mark.parametrize(
    "damage",
    [
        lambda directory: (directory / "best").unlink(),
        lambda directory: (directory / "last").write_bytes(b"{}"),
        lambda directory: (directory / "last").write_bytes(
            (directory / "last").read_bytes()[:-1] + b"?"
        ),
        lambda directory: checkpoint.save_checkpoint(
            directory / "last", torch.nn.Linear(1, 1), [], {"epoch": 1, "step": 0, "best": 1}
        ),
    ],
    ids=["missing", "truncated", "corrupted", "stale"],
)
def test_unusable_checkpoint_restarts_training(create_recipe, damage):
    recipe = create_recipe()
    expected = run_sense_recipe(recipe)
    with (
        pytest.raises(KeyboardInterrupt),
        checkpoint.lock_directory(identify_run(recipe)) as directory,
    ):
        create_trainer(recipe).fit(directory)
        raise KeyboardInterrupt
    damage(directory)
    assert run_sense_recipe(recipe) == expected
    assert not directory.exists()


def test_concurrent_runs_get_separate_checkpoint_directories():
    with checkpoint.lock_directory("run") as first_directory:
        first_directory.mkdir()
        with pytest.raises(KeyboardInterrupt), checkpoint.lock_directory("run") as second_directory:
            second_directory.mkdir()
            raise KeyboardInterrupt
    with checkpoint.lock_directory("run") as resumed_directory:
        assert first_directory != second_directory == resumed_directory


def test_sentence_overlap_with_training_data_is_reported(
    run_cli, raganato_corpus_path, tiny_encoder, write_tagged_file, tmp_path
):
    test = write_tagged_file(
        [("He sat on the bank of the river.", RIVER_KEY), ("a bank", MONEY_KEY)]
    )
    options = [
        "--train",
        raganato_corpus_path,
        "--dev",
        raganato_corpus_path,
        "--test",
        test,
        "--encoder",
        tiny_encoder,
    ]
    result = run_cli("grid", "senses", *options, "--set", "epochs=1", "-o", tmp_path / "grid")
    assert f"test data ({test}): 1 of 2 sentences are also in the training data" in result.err
    assert f"dev data ({raganato_corpus_path}): 8 of 8 sentences" in result.err


def test_encoder_decoder_model_prints_one_error_line(
    run_cli, raganato_corpus_path, tiny_encoder, tmp_path
):
    encoder = tmp_path / "t5"
    config = transformers.T5Config(vocab_size=80, d_model=8, d_ff=8, d_kv=4, num_layers=1)
    transformers.T5EncoderModel(config).save_pretrained(encoder)
    transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(encoder)
    options = ["--train", raganato_corpus_path, "--dev", raganato_corpus_path, "--encoder", encoder]
    result = run_cli("train", "senses", *options, "-o", tmp_path / "model")
    assert (result.status, result.err.count("\n")) == (1, 1) and "encoder-decoder" in result.err


@pytest.mark.parametrize("job_count", [1, 2])
def test_jobs_option_limits_thread_count(run_cli, synthetic_pair_options, monkeypatch, job_count):
    thread_counts = []

    def record_threads(*_, **__):
        thread_counts.extend([torch.get_num_threads(), count_cores()])
        return RunResult(dev_f1=1.0, test_scores={})

    monkeypatch.setattr("os.process_cpu_count", lambda: 8)
    monkeypatch.setattr(runs, "run_pair_recipe", record_threads)
    assert run_cli("train", "pairs", *synthetic_pair_options, "--jobs", job_count).status == 0
    assert thread_counts == [job_count, job_count]


def test_worker_count_is_limited_by_gpus_and_on_windows(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    gpu_counts = [count_gpus([name]) for name in ("cpu", "auto", "cuda:1")]
    assert [runs.count_workers(100, 96, count) for count in gpu_counts] == [96, 2, 1]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert runs.count_workers(100, 96, None) == 61


def test_cuda_uses_deterministic_algorithms(monkeypatch):
    modes = []
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    monkeypatch.setattr(torch, "zeros", lambda *_, **__: torch.ones(1))
    monkeypatch.setattr(torch, "use_deterministic_algorithms", lambda mode, **_: modes.append(mode))
    assert [choose_device("cpu"), choose_device("cuda"), *modes] == ["cpu", "cuda", True]


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA out of memory."), MemoryError()])
def test_out_of_memory_prints_one_error_line(run_cli, synthetic_pair_options, monkeypatch, error):
    def raise_error(*_, **__):
        raise error

    monkeypatch.setattr(runs, "run_pair_recipe", raise_error)
    result = run_cli("train", "pairs", *synthetic_pair_options)
    assert (result.status, result.err.count("\n")) == (1, 1) and "--batch" in result.err


def test_blend_ensembles_with_the_default_model(tiny_encoder, write_file, tmp_path):
    data = (str(write_file("hot\tcold\tantonym\nbig\tlarge\tsynonym\ncar\twheel\tneither\n")),)
    settings = {"arch": "cross", "encoder": str(tiny_encoder), "epoch_count": 1, "adapter_rank": 1}
    recipe = PairRecipe(train=data, dev=data, test=data, blend=True, **settings)
    run_pair_recipe(recipe, tmp_path / "model")
    trainer = CrossTrainer(recipe, Splits(recipe))
    trainer.fit()
    blended = trainer.predict_probabilities(data[0])
    assert blended.argmax(1).tolist() == [0, 1, 2]
    assert not np.allclose(blended, trainer.predict_probabilities(), atol=0.1)
    model = lexcli.PairModel.load(tmp_path / "model")
    assert np.allclose(predict_probabilities(model, trainer.splits.test), blended, atol=0.05)
    assert model.directory.manifest.blend_partner == compute_blend_partner_checksum()


def test_class_weighting_increases_weight_of_rare_senses(
    create_recipe, write_tagged_file, train_batches, tmp_path
):
    recipe = create_recipe(train=(write_tagged_file(SKEWED_ROWS),), class_weight_exponent=0.5)
    create_trainer(recipe).fit(tmp_path / "checkpoints")
    assert sorted(train_batches[0].target_weights.tolist()) == pytest.approx([5 / 6] * 4 + [5 / 3])


def test_token_budget_selects_sentences_with_rare_senses(create_recipe, write_tagged_file):
    recipe = create_recipe(train=(write_tagged_file(SKEWED_ROWS),), max_token_count=5)
    examples = create_trainer(recipe).datasets.train_examples
    (target_index,), _ = examples.find_targets(examples.single_sentences)
    assert examples.corpus.targets.gold_senses[target_index] == load_wordnet().find_sense(RIVER_KEY)


def test_final_stage_runs_for_its_epoch_count(
    create_recipe, write_tagged_file, train_batches, tmp_path
):
    path = write_tagged_file([("on the bank", RIVER_KEY)])
    recipe = create_recipe(final_stage_data=(path,), final_stage_epoch_count=3)
    create_trainer(recipe).fit(tmp_path / "checkpoints")
    assert [int(batch.source_indices.max()) for batch in train_batches] == [0, 1, 1, 1]
