"""Table-only training (`train senses --from`), soft labels and corpus weights."""

import json
import shutil
import tomllib
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer

import lexcli
from lexcli.datasets import catalog
from lexcli.errors import UsageError
from lexcli.experiments.sense_ablation import _list_variants
from lexcli.senses.seen import load_seen_senses
from lexcli.senses.table import SenseTable
from lexcli.senses.tokenization import WindowTokenizer
from lexcli.storage.model_directory import open_model
from lexcli.training.cache import DatasetCache
from lexcli.training.model_card import render_notice, write_model_metadata
from lexcli.training.senses import export, glosses
from lexcli.training.senses.builders import build_training
from lexcli.training.senses.collation import collate_targets
from lexcli.training.senses.corpus_creation import create_corpus
from lexcli.training.senses.network import compute_sense_loss
from lexcli.training.senses.recipe import SenseRecipe
from lexcli.training.senses.run import run_sense_recipe
from lexcli.training.senses.saved_encoder import SavedEncoder
from lexcli.types import Annotation, Passage, SoftLabel
from lexcli.wordnet.database import load_wordnet

RIVER_KEY = "bank%1:17:01::"
MONEY_KEY = "bank%1:14:00::"
FLIGHT_KEY = "bank%1:04:00::"


@pytest.fixture(scope="module")
def base_model(raganato_corpus_path, tiny_encoder, tmp_path_factory):
    """A model with 4-dimensional vectors for the senses of "bank"."""
    wordnet = load_wordnet()
    senses = np.array(wordnet.get_senses(wordnet.find_entry("bank", "noun")))
    directory = tmp_path_factory.mktemp("base") / "model"
    recipe = SenseRecipe(
        train=(str(raganato_corpus_path),),
        dev=(str(raganato_corpus_path),),
        encoder=str(tiny_encoder),
        frozen_gloss_encoder=str(tiny_encoder),
        vector_size=4,
        epoch_count=1,
    )
    with pytest.MonkeyPatch.context() as monkeypatch:
        for module in (glosses, export):
            monkeypatch.setattr(module, "list_ambiguous_senses", lambda: senses)
        run_sense_recipe(recipe, directory)
    return directory


@pytest.fixture
def write_corpus(write_file):
    def write_rows(name, keys):
        rows = [{"text": f"{n} at the bank", "sense_key": key} for n, key in enumerate(keys)]
        return str(write_file("".join(f"{json.dumps(row)}\n" for row in rows), f"{name}.jsonl"))

    return write_rows


@pytest.fixture
def create_training(base_model, raganato_corpus_path):
    defaults = {
        "base_model": str(base_model),
        "train": (str(raganato_corpus_path),),
        "dev": (str(raganato_corpus_path),),
    }
    return lambda **settings: build_training(SenseRecipe(**defaults | settings), DatasetCache())


def test_soft_labels_train_as_expected_cross_entropy(base_model):
    soft_labels = (
        SoftLabel((RIVER_KEY, MONEY_KEY), 0.2),
        SoftLabel((MONEY_KEY,), 0.6),
        SoftLabel(("dog%1:05:00::",), 0.2),  # not a candidate
    )
    hard = Annotation(2, 6, pos="noun", sense_keys=(MONEY_KEY,))
    passages = [
        Passage("a bank", annotations=(a,)) for a in (hard._replace(soft_labels=soft_labels), hard)
    ]
    tokenizer = WindowTokenizer(Tokenizer.from_file(str(base_model / "tokenizer.json")))
    corpus, _ = create_corpus(passages, tokenizer, uses_gold_lemma=True)
    batch = collate_targets(corpus, np.arange(2), "cpu")
    log_probabilities = torch.arange(20.0).view(2, 10).log_softmax(1)
    river, money = log_probabilities[0, :2]  # the first two senses of "bank"
    expected = -(river / 8 + 7 * money / 8) - money
    assert compute_sense_loss(batch, log_probabilities) == pytest.approx(float(expected))


def test_corpus_weight_scales_targets_and_sense_counts(create_training, write_corpus):
    sources = (write_corpus("money", [MONEY_KEY]), write_corpus("river", [RIVER_KEY] * 2))
    for exponent, expected in [(0, [0.6, 1.2, 1.2]), (0.5, [1, 1, 1]), (1, [1.5, 0.75, 0.75])]:
        training = create_training(
            train=sources, corpus_weights=(f"{sources[1]}=2",), class_weight_exponent=exponent
        )
        targets = training.trainer.datasets.train_examples.corpus.targets
        assert targets.weights.tolist() == pytest.approx(expected)


def test_corpus_weight_follows_its_corpus():
    recipe = SenseRecipe(train=("semcor", "masc:train"), corpus_weights=("masc=0.2",))
    assert [*map(recipe.get_corpus_weight, recipe.train)] == [1, 0.2]
    *_, without_masc = _list_variants(asdict(recipe))
    assert replace(recipe, **without_masc.overrides).corpus_weights == ()
    renamed = replace(recipe, **recipe.rename_inputs(lambda _, name: f"copy/{name}"))
    assert renamed.get_corpus_weight("copy/masc:train") == 0.2


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"corpus_weights": ("semcor",)}, "give NAME=W"),
        ({"corpus_weights": ("semcor=nan",)}, "give NAME=W"),
        ({"corpus_weights": ("semcor=0",)}, "give NAME=W"),
        ({"corpus_weights": ("masc=2",)}, "'masc' is not among the training data"),
        ({"sense_table_model": "default"}, "--sense-table needs --from"),
        ({"base_model": "default", "epoch_count": 0}, "--epochs is 0"),
        (
            {"base_model": "a", "sense_table_model": "b", "epoch_count": 0, "train": ("masc",)},
            "--train does not apply with --epochs 0",
        ),
    ],
)
def test_invalid_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        SenseRecipe(**settings)


def test_target_vectors_are_cached_on_disk(create_training, monkeypatch):
    expected = create_training().trainer.datasets.train_examples
    monkeypatch.setattr(SavedEncoder, "_encode_words", lambda *_: pytest.fail("encoded again"))
    actual = create_training(seed=1).trainer.datasets.train_examples
    assert actual.target_vectors.dtype == np.float16
    assert np.array_equal(actual.target_vectors, expected.target_vectors)


@pytest.mark.parametrize("target_count, is_map_trained", [(15, False), (16, True)])
def test_linear_map_needs_enough_targets(
    create_training, write_corpus, tmp_path, target_count, is_map_trained
):
    source = write_corpus("flight", [FLIGHT_KEY] * target_count)
    trainer = create_training(train=(source,), epoch_count=1).trainer
    trainer.fit(tmp_path / "checkpoints")
    assert trainer.network.context.residual.any() == is_map_trained


def test_linear_map_is_folded_into_saved_table(create_training, tmp_path):
    training = create_training()
    trainer = training.trainer
    trainer.network.context.residual.data.normal_(std=0.3)
    (examples,) = trainer.datasets.dev_examples.values()
    (batch,) = trainer.iterate_eval_batches(examples.select_sentences([0]))
    expected = trainer.network(batch, trainer.network.context(batch))[0].exp().tolist()
    training.export(tmp_path)
    write_model_metadata(tmp_path, trainer.recipe, [], {})
    ((passage, *_),) = trainer.datasets.dev_passages.values()
    records = lexcli.SenseModel.load(tmp_path).predict([passage], top=99)
    probabilities = {record["sense_key"]: record["p"] for record in records}
    keys = map(load_wordnet().get_sense_key, batch.candidates.tolist())
    assert [probabilities[key] for key in keys] == pytest.approx(expected, abs=0.03)


def test_recalibration_needs_enough_running_text(
    create_training, base_model, write_corpus, tmp_path, monkeypatch
):
    def export_prior(training):
        training.export(tmp_path)
        return SenseTable(tmp_path / "senses.npz").prior_weights.tolist()

    training = create_training()
    base_prior = SenseTable(base_model / "senses.npz").prior_weights.tolist()
    assert export_prior(training) == base_prior
    monkeypatch.setattr(export, "_MIN_RECALIBRATION_TARGET_COUNT", 8)
    calibrated_prior = export_prior(training)
    assert calibrated_prior != base_prior
    rare_senses = create_training(train=(write_corpus("flight", [FLIGHT_KEY] * 9),)).trainer
    training.trainer.datasets.dev_examples["written:dev"] = rare_senses.datasets.train_examples
    assert export_prior(training) == calibrated_prior


def test_sense_table_option_transplants_table_and_credits(
    run_cli, base_model, write_corpus, tmp_path
):
    source = write_corpus("flight", [FLIGHT_KEY] * 10)
    donor = tmp_path / "donor"
    model = tmp_path / "model"
    options = ["train", "senses", "--from", base_model, "--dev", source, "-f", "jsonl"]
    assert run_cli(*options, "--train", source, "--rate", 3, "-o", donor).records[0]["f1"] == 1
    result = run_cli(*options, "--sense-table", donor, "--epochs", 0, "-o", model)
    assert result.records[0]["f1"] == 1
    saved = open_model("senses", model)
    assert saved.manifest.data == open_model("senses", donor).manifest.data
    assert load_wordnet().find_sense(FLIGHT_KEY) in load_seen_senses(saved)
    assert (donor / "NOTICE").read_text() in (model / "NOTICE").read_text()
    config = shutil.copy(model / "recipe.toml", tmp_path)
    assert (
        run_cli("train", "senses", "--config", config, "-f", "jsonl", "-o", model).out == result.out
    )


def test_sense_table_of_another_width_is_refused(create_training):
    with pytest.raises(UsageError, match=r"--sense-table default \(256 dimensions"):
        create_training(sense_table_model="default")


def test_notice_keeps_licences_of_relabelled_semcor(monkeypatch):
    members = {"LICENSES/SEMCOR-1.6.txt": b"Licence text", "detailed/0.jsonl.gz": b"Labels"}
    monkeypatch.setattr(catalog, "read_archive", lambda _: members)
    notice = render_notice(["semcor-relabelled:train"])
    assert "model-labelled" in notice
    assert "Licence text" in notice
    assert "Labels" not in notice


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("recipes/senses-*.toml")))
def test_shipped_recipe_is_valid_and_trains_on_no_dev_or_test_set(path):
    table = tomllib.loads(path.read_text())
    values = {key: tuple(v) if isinstance(v, list) else v for key, v in table.items()}
    recipe = SenseRecipe(**{SenseRecipe.find_name(key): value for key, value in values.items()})
    held_out_names = {name.removesuffix(":dev") for name in recipe.dev + recipe.test}
    assert held_out_names.isdisjoint(recipe.data_sources)
