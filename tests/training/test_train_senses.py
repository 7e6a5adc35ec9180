import json
from dataclasses import asdict
from itertools import product

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer, BertConfig, BertModel, BertTokenizer

import lexcli
from lexcli.errors import UsageError
from lexcli.experiments.sense_ablation import _list_variants
from lexcli.nn.huggingface import extract_backend_tokenizer, load_encoder
from lexcli.senses.table import SenseTable
from lexcli.senses.tokenization import WindowTokenizer
from lexcli.training.cache import DatasetCache
from lexcli.training.model_card import write_model_metadata
from lexcli.training.pruning import drop_layers, find_feed_forward_layers, prune_encoder
from lexcli.training.senses import export, gloss_training, glosses
from lexcli.training.senses.builders import build_training
from lexcli.training.senses.network import compute_sense_loss
from lexcli.training.senses.recipe import SenseRecipe
from lexcli.training.senses.run import run_sense_recipe
from lexcli.training.senses.trainer import SenseTrainer
from lexcli.wordnet.database import load_wordnet

BANK_SENSES = list(load_wordnet().get_senses(load_wordnet().find_entry("bank", "noun")))
RIVER_KEY = "bank%1:17:01::"
MONEY_KEY = "bank%1:14:00::"


@pytest.fixture(autouse=True)
def limit_senses(monkeypatch):
    """Encode only the senses of "bank", not 80,000."""
    for module in (glosses, export):
        monkeypatch.setattr(module, "list_ambiguous_senses", lambda: np.array(BANK_SENSES))


@pytest.fixture
def create_recipe(raganato_corpus_path, tiny_encoder):
    def create(frozen=False, **settings):
        defaults = {
            "train": (str(raganato_corpus_path),),
            "dev": (str(raganato_corpus_path),),
            "encoder": str(tiny_encoder),
        }
        defaults |= {"learning_rate": 3e-3, "epoch_count": 2, "batch_token_count": 40}
        if frozen:
            defaults |= {"frozen_gloss_encoder": str(tiny_encoder), "vector_size": 8}
        return SenseRecipe(**defaults | settings)

    return create


@pytest.fixture
def create_trainer(create_recipe):
    return lambda **settings: build_training(create_recipe(**settings), DatasetCache()).trainer


@pytest.fixture
def options(raganato_corpus_path, tiny_encoder):
    inputs = [
        "--train",
        raganato_corpus_path,
        "--dev",
        raganato_corpus_path,
        "--encoder",
        tiny_encoder,
    ]
    return [*inputs, "--rate", 0.003, "--batch", 40, "-f", "jsonl"]


def score_first_dev_target(trainer):
    """Return the candidates of the first dev sentence's target, and their log probabilities."""
    (examples,) = trainer.datasets.dev_examples.values()
    (batch,) = trainer.iterate_eval_batches(examples.select_sentences([0]))
    return batch.candidates, trainer.network(batch, trainer.network.context(batch))[0].detach()


@pytest.mark.parametrize(
    "settings",
    [
        {"batch_sentence_count": 4, "batch_token_count": None},
        {"frozen": True, "adapter_rank": 2, "trained_layer_count": 1},
        {"arch": "bem2", "trained_layer_count": 0},
        {"arch": "bem3"},
        {"frozen": True, "pruned_width": 5, "encoder_layer_count": 1},
        {"frozen": True, "gloss_pass_count": 1},
    ],
)
def test_export_matches_trained_network(
    create_recipe, tmp_path, tmp_path_factory, monkeypatch, settings
):
    monkeypatch.setattr(export, "_fit_sense_scales", lambda _: export.LogitScales())
    training = build_training(create_recipe(**settings), DatasetCache())
    trainer = training.trainer
    trainer.fit(tmp_path_factory.mktemp("checkpoints"))
    candidates, expected = score_first_dev_target(trainer)
    training.export(tmp_path)
    write_model_metadata(tmp_path, trainer.recipe, [], {})
    ((passage, *_),) = trainer.datasets.dev_passages.values()
    records = lexcli.SenseModel.load(tmp_path).predict([passage], top=99)
    probabilities = {record["sense_key"]: record["p"] for record in records}
    keys = map(load_wordnet().get_sense_key, candidates.tolist())
    assert [probabilities[key] for key in keys] == pytest.approx(expected.exp().tolist(), abs=0.03)
    assert (tmp_path / "network.onnx").exists() != ("adapter_rank" in settings)


@pytest.mark.parametrize(
    "arch, missing_example",
    [("bem", "mean"), ("bem3", "mean"), *product(["bem1", "bem2"], ["zero", "mean", "gloss"])],
)
def test_scores_match_paper_formulas(create_trainer, tiny_encoder, arch, missing_example):
    trainer = create_trainer(arch=arch, missing_example=missing_example)
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    window_tokenizer = WindowTokenizer(extract_backend_tokenizer(tokenizer))
    wordnet = load_wordnet()
    context_encoder = trainer.network.context.token_encoder.encoder
    gloss_encoder = trainer.network.senses.encoder
    for weight in gloss_encoder.parameters():  # makes the two encoders distinguishable
        weight.data += torch.randn_like(weight) / 5

    def encode_cls(text):
        inputs = tokenizer(text, truncation=True, max_length=64, return_tensors="pt")
        return gloss_encoder(**inputs).last_hidden_state[0, 0]

    def encode_bank(text):
        window = next(window_tokenizer.split_windows(text, split_sentences=False))
        token_index = window.word_starts[[word.form for word in window.words].index("bank")]
        return context_encoder(torch.tensor([window.token_ids])).last_hidden_state[0, token_index]

    candidates, actual = score_first_dev_target(trainer)
    target_vector = encode_bank("he sat on the bank of the river .")
    encode_example = encode_bank if arch == "bem2" else encode_cls
    gloss_scores = []
    example_scores = []
    for synset in map(wordnet.get_synset, candidates.tolist()):
        texts = wordnet.get_examples(synset)
        if arch == "bem2":
            texts = [text for text in texts if "bank" in text.lower().split()]
        gloss_scores.append(encode_cls(wordnet.get_definition(synset)) @ target_vector)
        example_scores.append(encode_example(texts[0]) @ target_vector if texts else None)
    present_scores = [score for score in example_scores if score is not None]
    assert 1 < len(present_scores) < len(example_scores)
    mean_score = sum(present_scores) / len(present_scores)
    expected = []
    for gloss_score, example_score in zip(gloss_scores, example_scores, strict=True):
        if arch == "bem":
            expected.append(gloss_score)
        elif arch == "bem3":
            expected.append(gloss_score if example_score is None else example_score)
        else:
            fallback = {"zero": 0, "mean": mean_score, "gloss": gloss_score}[missing_example]
            expected.append(gloss_score + (fallback if example_score is None else example_score))
    assert torch.allclose(actual, torch.stack(expected).log_softmax(0), atol=1e-3)


def test_target_vector_is_mean_of_its_tokens(create_trainer):
    trainer = create_trainer()
    network = trainer.network
    examples = trainer.datasets.train_examples.select_sentences([0])
    examples.corpus.targets.starts[0] = 1
    examples.corpus.targets.lengths[0] = 3
    (batch,) = trainer.iterate_eval_batches(examples)
    target_vector = (
        network.context.token_encoder.encoder(batch.token_ids).last_hidden_state[0, 2:5].mean(0)
    )
    expected = network.senses(batch.candidates, use_examples=False) @ target_vector
    products, _ = network.score_candidates(batch, network.context(batch))
    assert torch.allclose(products, expected, atol=1e-4)


def test_example_options_select_examples(create_recipe, create_trainer):
    def has_example(key, **settings):
        sense_encoder = create_trainer(arch="bem2", **settings).network.senses
        return sense_encoder._tokenize_example(load_wordnet().find_sense(key)) is not None

    inflected_key = "abdicate%2:41:00::"  # "The King abdicated"
    assert has_example(inflected_key, use_inflected_examples=True)
    assert not has_example(inflected_key)
    assert has_example(RIVER_KEY)
    assert not has_example(RIVER_KEY, skip_first_sense_examples=True)
    assert create_recipe(add_wordnet_examples=True).tagged_sources[1:] == ("examples:train",)


def test_bem3_uses_glosses_then_examples(create_trainer, tmp_path):
    trainer = create_trainer(arch="bem3", steps_per_epoch=2)
    flags = []

    def record_flag(module, _, keywords):
        if module.training:
            flags.append(keywords["use_examples"])

    trainer.network.senses.register_forward_pre_hook(record_flag, with_kwargs=True)
    trainer.fit(tmp_path)
    assert flags == [False, False, True, True]


def test_train_command_learns_and_records_seen_senses(
    run_cli, options, tiny_encoder, write_file, tmp_path
):
    model = tmp_path / "model"
    settings = ["--frozen-glosses", tiny_encoder, "--dims", 8, "--epochs", 12]
    assert run_cli("train", "senses", *options, *settings, "-o", model).records[0]["f1"] == 1
    rows = [
        {"text": "he sat on the bank of the river", "sense_key": RIVER_KEY},
        {"text": "the bank in a casino", "word": "bank", "synset": "bank.n.06"},
        {"text": "a giraffe", "sense_key": "giraffe%1:05:00::"},
    ]
    test_path = write_file("".join(f"{json.dumps(row)}\n" for row in rows), "test.jsonl")
    records = run_cli("eval", "senses", test_path, "--model", model, "-f", "jsonl").records
    counts = {record["subset"]: record["n"] for record in records}
    assert (counts["all"], counts["unseen senses"], counts["unseen words"]) == (3, 2, 1)


@pytest.mark.parametrize("gloss_pass_count", [None, 1])
def test_interrupted_run_resumes_to_same_weights(
    create_trainer, tmp_path, monkeypatch, gloss_pass_count
):
    monkeypatch.setattr("lexcli.training.senses.trainer.CHECKPOINT_INTERVAL_SECONDS", -1)
    train_step = SenseTrainer._train_step

    def train(directory_name, max_step_count=None):
        step_count = 0

        def count_step(*arguments):
            nonlocal step_count
            if step_count == max_step_count:
                raise KeyboardInterrupt
            step_count += 1
            train_step(*arguments)

        monkeypatch.setattr(SenseTrainer, "_train_step", count_step)
        trainer = create_trainer(frozen=True, seed=5, gloss_pass_count=gloss_pass_count)
        trainer.fit(tmp_path / directory_name)
        return (tmp_path / directory_name / "last").read_bytes(), step_count

    expected_checkpoint, step_count = train("complete")
    with pytest.raises(KeyboardInterrupt):
        train("interrupted", step_count - 1)
    assert train("interrupted") == (expected_checkpoint, 1)


def test_student_learns_teacher_labels_of_untagged_text(create_recipe, write_file, tmp_path):
    """The student's tagged data has only the financial sense."""
    teacher = tmp_path / "teacher"
    student = tmp_path / "student"
    text = "he sat on the bank of the river."
    run_sense_recipe(create_recipe(frozen=True, epoch_count=12, adapter_rank=4), teacher)
    row = {"text": "he deposited money at the bank", "sense_key": MONEY_KEY}
    recipe = create_recipe(
        teacher=str(teacher),
        train=(str(write_file(json.dumps(row), "money.jsonl")),),
        untagged_data=(str(write_file(f"{text}\n")),),
        pruned_width=256,
        steps_per_epoch=80,
        batch_token_count=8,
    )
    run_sense_recipe(recipe, student)
    (record,) = lexcli.wsd(text, word="bank", pos="noun", model=student)
    assert record["sense_key"] == RIVER_KEY


def test_teacher_labels_words_of_student_with_another_vocabulary(
    create_trainer, tiny_encoder, write_file, tmp_path
):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "b", "##ank", "river"]
    BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(tmp_path)
    AutoModel.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    text = "We fished from the bank of the river."
    trainer = create_trainer(
        encoder=str(tmp_path), teacher="default", untagged_data=(str(write_file(text)),)
    )
    (batch,) = trainer.iterate_eval_batches(trainer.datasets.train_examples.select_sentences([-1]))
    (row,) = (batch.target_token_counts == 2).nonzero()[:, 0].tolist()  # "b" and "##ank"
    candidates = batch.candidates[batch.candidate_mask.nonzero()[:, 0] == row].tolist()
    expected = {r["sense_key"]: r["p"] for r in lexcli.wsd(text, word="bank", pos="noun", top=99)}
    assert batch.soft_labels[row, : len(candidates)].tolist() == pytest.approx(
        [expected[load_wordnet().get_sense_key(sense)] for sense in candidates], abs=0.02
    )
    assert len(batch.teacher_vectors) == 9  # a row for each word and the full stop


def test_adapter_of_saved_model_trains_against_its_unchanged_table(
    run_cli, create_recipe, write_file, tmp_path
):
    base = tmp_path / "base"
    model = tmp_path / "model"
    recipe = create_recipe(frozen=True, epoch_count=12, adapter_rank=4, context_token_count=30)
    run_sense_recipe(recipe, base)
    text = "he sat on the bank of the river"
    source = write_file(json.dumps({"text": text, "sense_key": MONEY_KEY}), "money.jsonl")
    options = ["--train-adapter", "--train", source, "--dev", source, "-o", model]
    run_cli("train", "senses", "--from", base, *options, "--steps", 30, "--rate", 0.01)
    records = [lexcli.wsd(text, word="bank", pos="noun", model=name)[0] for name in (base, model)]
    assert [record["sense_key"] for record in records] == [RIVER_KEY, MONEY_KEY]
    base_table, table = (SenseTable(directory / "senses.npz") for directory in (base, model))
    assert np.array_equal(base_table.vectors, table.vectors)
    assert table.context_token_count == 30
    result = run_cli("train", "senses", "--from", "default", *options)
    assert result.status == 2
    assert "--from default has no adapter" in result.err


def test_gloss_passes_fit_gloss_embeddings_to_targets(create_trainer, monkeypatch):
    monkeypatch.setattr(gloss_training, "_LEARNING_RATE", 0.01)
    trainer = create_trainer(frozen=True, gloss_pass_count=30)
    network = trainer.network
    examples = trainer.datasets.train_examples

    def compute_loss():
        batches = trainer.iterate_eval_batches(examples)
        return sum(compute_sense_loss(b, network(b, network.context(b))).item() for b in batches)

    initial_loss = compute_loss()
    context_weights = [weight.clone() for weight in network.context.parameters()]
    trainer._train_glosses(examples, 1, 30)
    assert compute_loss() < initial_loss / 2
    assert all(map(torch.equal, context_weights, network.context.parameters(), strict=True))


def test_depth_keeps_evenly_spaced_layers():
    config = BertConfig(hidden_size=4, num_attention_heads=1, num_hidden_layers=6, vocab_size=9)
    encoder = BertModel(config)
    layers = list(encoder.encoder.layer)
    drop_layers(encoder, 4)
    assert list(encoder.encoder.layer) == [layers[index] for index in (0, 2, 3, 5)]
    with pytest.raises(UsageError, match="--depth is 5: the encoder has only 4"):
        drop_layers(encoder, 5)


def test_finish_data_is_used_only_in_final_stage(create_trainer, write_file):
    row = {"text": "a bank", "sense_key": load_wordnet().get_sense_key(BANK_SENSES[4])}
    sources = (str(write_file(json.dumps(row), "new.jsonl")),)
    datasets = create_trainer(frozen=True, final_stage_data=sources, replay_token_count=1).datasets

    def list_sources(examples):
        target_indices, _ = examples.find_targets(examples.single_sentences)
        return examples.corpus.targets.source_indices[target_indices].tolist()

    assert set(list_sources(datasets.train_examples)) == {0}
    assert list_sources(datasets.final_stage_examples) == [1, 0]


def test_pruning_merges_duplicate_units(tiny_encoder):
    encoder = load_encoder(str(tiny_encoder))[1].eval()
    token_ids = torch.randint(5, 20, (30, 9))
    layers = find_feed_forward_layers(encoder, 1)
    half_width = layers[0][0].out_features // 2
    with torch.no_grad():
        for up, down in layers:
            up.weight[half_width:] = 1  # identical units, which one can replace
            up.bias[half_width:] = 0
            down.weight *= 20
        expected = encoder(token_ids).last_hidden_state
    prune_encoder(encoder, half_width + 1, map(encoder, [token_ids]))
    assert [len(up.weight) for up, _ in layers] == [half_width + 1] * len(layers)
    assert torch.allclose(encoder(token_ids).last_hidden_state, expected, atol=0.05)


def test_excessive_prune_width_is_refused_before_training(run_cli, options, tmp_path):
    result = run_cli("train", "senses", *options, "--prune", 9999, "-o", tmp_path / "model")
    assert result.status == 2
    assert "--prune is 9999" in result.err
    assert "epoch" not in result.err


def test_ablate_reuses_grid_runs(run_cli, options, raganato_corpus_path, tmp_path, monkeypatch):
    options = [
        *options,
        "--layers",
        0,
        "--epochs",
        1,
        "--test",
        raganato_corpus_path,
        "--jobs",
        1,
        "-o",
        tmp_path,
    ]
    records = run_cli("grid", "senses", *options).records
    assert [record["arch"] for record in records] == ["bem", "bem1", "bem2", "bem3"]
    assert (tmp_path / "arch.png").exists()
    monkeypatch.setattr(SenseRecipe, "main_stage_sources", property(lambda recipe: recipe.train))
    result = run_cli("ablate", "senses", *options)
    assert "4 of 7 runs are already done" in result.err
    scores = {record["system"]: record["f1"] for record in result.records}
    assert "bem2 with inflected-examples" in scores
    for record in result.records[1:]:
        assert record["change"] == pytest.approx(record["f1"] - scores[record["against"]], abs=2e-4)
        assert record["low"] <= record["change"] <= record["high"]


def test_shipped_model_adapts_to_domain(run_cli, write_file, tmp_path):
    """In a pilot's notes a bank is a manoeuvre."""
    key = "bank%1:04:00::"
    model = tmp_path / "model"
    texts = [
        f"{subject} {verb} the bank."
        for subject in ("We", "She", "They", "The student")
        for verb in ("left", "entered", "liked", "saw", "remembered")
    ]
    rows = "".join(json.dumps({"text": t, "word": "bank", "sense_key": key}) + "\n" for t in texts)
    result = run_cli(
        "train", "senses", "--from", "default", "--train", write_file(rows), "-o", model
    )
    assert result.rows[0][5] == "1.0"
    for name, is_adapted in (("default", False), (model, True)):
        (record,) = lexcli.wsd("He noticed the bank.", word="bank", model=name)
        assert (record["sense_key"] == key) == is_adapted
    before, after = (lexcli.wsd("review the report", model=name) for name in ("default", model))
    assert [record["sense_key"] for record in before] == [record["sense_key"] for record in after]
    assert 'from = "default"' in (model / "recipe.toml").read_text()
    rerun = run_cli("train", "senses", "--config", model / "recipe.toml", "-o", tmp_path / "rerun")
    assert rerun.out == result.out


def test_student_ablation_keeps_architecture():
    recipe = SenseRecipe(teacher="default", mask_probability=0.1)
    names = [variant.name for variant in _list_variants(asdict(recipe))]
    assert names == ["bem", "bem with train-examples", "bem without masking"]
