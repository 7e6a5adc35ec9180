"""A stored run or cached array is reused only for the same inputs and method."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest
from huggingface_hub import ResolvedRevision

from lexcli.experiments.run_store import read_run
from lexcli.nn.huggingface import embed_texts, load_encoder
from lexcli.nn.lora import create_encoder_config
from lexcli.storage import model_directory
from lexcli.storage.array_cache import load_or_compute
from lexcli.storage.digests import digest_path
from lexcli.training import identity
from lexcli.training.identity import identify_run
from lexcli.training.pairs.recipe import PairRecipe
from lexcli.training.revisions import pin_revisions
from lexcli.training.senses.recipe import SenseRecipe

FORMAT_1_PATH = Path(__file__).parents[1] / "format1"
FORMAT_2_PATH = Path(__file__).parents[1] / "format2"
GRID_COMMAND = (
    "grid pairs --train pairs.tsv --dev pairs.tsv --vectors words.vec -o grid --jobs 1".split()
)
MOE_OPTIONS = "--experts 2 --epochs 60 --patience 60 --set dims=2".split()


@pytest.fixture
def stored_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FORMAT_1_PATH, tmp_path / "stored"))
    return tmp_path / "stored"


def modify_model(directory):
    manifest = json.loads((directory / "manifest.json").read_text())
    with (directory / "network.onnx").open("ab") as file:
        file.write(b"\0")
    model_directory.write_manifest(directory, manifest, list(manifest["files"]))


def modify_encoder(directory):
    _, network = load_encoder(str(directory))
    network.get_input_embeddings().weight.data.neg_()
    network.save_pretrained(directory / "new")
    (directory / "new/model.safetensors").replace(directory / "model.safetensors")


@pytest.mark.parametrize("name", ["base_model", "teacher"])
def test_identity_depends_on_base_and_teacher_sense_models(stored_directory, tiny_encoder, name):
    encoder = {"encoder": str(tiny_encoder)} if name == "teacher" else {}
    recipe = SenseRecipe(**{name: "senses"}, **encoder)
    original_identity = identify_run(recipe)
    assert identify_run(replace(recipe, notes=("a note",), device="cpu")) == original_identity
    modify_model(stored_directory / "senses")
    assert identify_run(recipe) != original_identity


def test_identity_depends_on_pair_teacher_and_blend_partner(
    stored_directory, tiny_encoder, monkeypatch
):
    partner = shutil.copytree(FORMAT_1_PATH / "pairs", stored_directory / "shipped/pairs/default")
    monkeypatch.setattr(model_directory, "SHIPPED_MODELS_PATH", stored_directory / "shipped")
    data = {"train": ("pairs.tsv",), "dev": ("pairs.tsv",)}
    recipes = [
        PairRecipe(**data, vectors=("words.vec",), teacher=str(partner)),
        PairRecipe(**data, arch="cross", encoder=str(tiny_encoder), blend=True),
    ]
    original_identities = {*map(identify_run, recipes)}
    modify_model(partner)
    assert original_identities.isdisjoint(map(identify_run, recipes))


def test_identity_and_embedding_cache_depend_on_encoder_weights(tiny_encoder, tmp_path):
    encoder = str(shutil.copytree(tiny_encoder, tmp_path / "me@work" / "encoder@2"))
    recipes = [
        SenseRecipe(encoder=encoder),
        SenseRecipe(encoder=str(tiny_encoder), frozen_gloss_encoder=encoder),
        PairRecipe(train=("wordnet",), dev=("written-pairs",), vectors=(encoder,)),
    ]
    original_identities = {*map(identify_run, recipes)}
    vectors = embed_texts(encoder, ["river", "the bank"]).tolist()
    modify_encoder(Path(encoder))
    assert original_identities.isdisjoint(map(identify_run, recipes))
    assert embed_texts(encoder, ["river", "the bank"]).tolist() != vectors


def test_identity_depends_on_gold_keys_layers_and_method_version(
    raganato_corpus_path, tiny_encoder, write_file, monkeypatch
):
    recipe = SenseRecipe(
        train=(str(write_file(raganato_corpus_path.read_text(), "x.data.xml")),),
        encoder=str(tiny_encoder),
    )
    identities = set()
    for key in ("bank%1:17:01::", "bank%1:14:00:: bank%1:17:01::"):
        write_file(f"d0.s0.t0 {key}\n", "x.gold.key.txt")
        identities |= {identify_run(recipe), identify_run(replace(recipe, trained_layer_count=0))}
    new_version = replace(recipe.architecture, method_version=99)
    monkeypatch.setitem(SenseRecipe.ARCHITECTURES, "bem", new_version)
    assert len(identities | {identify_run(recipe)}) == 5


def test_identity_depends_on_packaged_data(tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "DATA_PATH", tmp_path)
    monkeypatch.setitem(identity._PACKAGED_INDEXES, "pairs", [tmp_path / "wordnet"])
    recipe = PairRecipe(train=("written-pairs",), dev=("gre",), vectors=("fasttext",))
    identities = set()
    for index, name in enumerate(["synthetic/pairs.tsv", "wordnet/wordnet.npz"] * 2):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x" * index)
        identities.add(identify_run(recipe))
    assert len(identities) == 4


def test_large_file_is_identified_by_its_contents(write_file):
    path = write_file(bytes(17 << 20))
    original_digest = digest_path(path)
    status = path.stat()
    write_file(b"x" + bytes((17 << 20) - 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert digest_path(path) != original_digest


def test_unpinned_encoder_is_resolved_to_its_commit(monkeypatch):
    identities = set()
    for commit in ("a" * 40, "b" * 40):
        revision = ResolvedRevision(resolved=commit)
        monkeypatch.setattr("huggingface_hub.resolve_revision", lambda *_, r=revision, **__: r)
        (recipe,) = pin_revisions([SenseRecipe(encoder="some/encoder", adapter_rank=8)])
        config = create_encoder_config(
            "some/encoder", output_size=None, trained_layer_count=None, adapter_rank=8
        )
        assert recipe.serialize()["encoder"] == config.base == f"some/encoder@{commit}"
        identities.add(identify_run(recipe))
    assert len(identities) == 2


def test_damaged_cached_array_is_recomputed(tmp_path, monkeypatch):
    monkeypatch.setenv("LEXCLI_CACHE", str(tmp_path))
    load_or_compute("kind", "key", lambda: [1])
    assert list(load_or_compute("kind", "key", lambda: [2])) == [1]
    next(tmp_path.glob("kind/*.npz")).write_bytes(b"PK")
    assert list(load_or_compute("kind", "key", lambda: [3])) == [3]


def test_format_1_moe_run_is_preserved_but_not_reused(run_cli, stored_directory):
    (stored_run,) = stored_directory.glob("grid/runs/*")
    content = stored_run.read_bytes()
    result = run_cli(*GRID_COMMAND, *MOE_OPTIONS)
    assert result.status == 0 and "already done" not in result.err
    assert "earlier version of moe" in result.err
    assert stored_run.read_bytes() == content


def test_format_2_run_is_reused_only_if_its_hash_covers_its_inputs(run_cli, stored_directory):
    shutil.rmtree("grid")
    shutil.copytree(FORMAT_2_PATH / "grid", "grid")
    assert "1 of 1 runs are already done" in run_cli(*GRID_COMMAND, *MOE_OPTIONS).err
    result = run_cli(*GRID_COMMAND, *MOE_OPTIONS, "--teacher", "pairs")
    assert result.status == 0 and "already done" not in result.err
    assert "does not record the contents" in result.err


def test_grid_trains_equal_recipes_once(run_cli, stored_directory):
    shutil.rmtree("grid")
    options = "--epochs 1 --set arch=moe,concat --set experts=1,2 -f jsonl".split()
    assert len(run_cli(*GRID_COMMAND, *options).records) == 4
    assert len(list(stored_directory.glob("grid/runs/*"))) == 3


@pytest.mark.parametrize(
    "recipe_class, settings, expected",
    [
        (
            PairRecipe,
            {"vectors": ("vectors",), "teacher": "teacher", "near": 9, "rate": 0.01, "batch": 8}
            | {"specialise": ("train",), "width": 4},
            "758c37b3f8827504c320625774ec874b610cafd100370420da6b92c1c7d1a16e",
        ),
        (
            SenseRecipe,
            {"rate": 0.003, "batch": 20, "finish": ("train",), "revision": 5, "pieces": 100}
            | {"balance": 0.5},
            "10ad177b49a59e626fae02b68cad0b7850e52075e8cd3a5a246853add50deae5",
        ),
    ],
    ids=["pairs", "senses"],
)
def test_identity_is_stable_for_fixed_input_digests(monkeypatch, recipe_class, settings, expected):
    """A changed identity makes every stored run and checkpoint of the architecture unusable."""
    monkeypatch.setattr(identity, "identify_inputs", lambda _: {"data:train": "0" * 64})
    values = {recipe_class.find_name(key): value for key, value in settings.items()}
    assert identify_run(recipe_class(train=("train",), dev=("dev",), **values)) == expected


@pytest.mark.parametrize("directory, run_count", [(FORMAT_1_PATH, 1), (FORMAT_2_PATH, 3)])
def test_stored_runs_decode_without_loss(directory, run_count):
    paths = list(directory.glob("grid/runs/*.json"))
    assert len(paths) == run_count
    for path in paths:
        assert msgspec.to_builtins(read_run(path)) == json.loads(path.read_bytes())


def test_new_grids_preserve_format_2_runs_and_reproduce_their_output(
    run_cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(FORMAT_2_PATH, tmp_path / "stored"))
    stored_runs = {path: path.read_bytes() for path in Path("grid/runs").iterdir()}
    sense_command = "grid senses --train train.jsonl --dev dev.jsonl --encoder encoder --rate 0.003"
    sense_command += " --batch 20 --set epochs=2 -o grid -f jsonl"
    pair_output = run_cli(*GRID_COMMAND, *MOE_OPTIONS, "-f", "jsonl").out
    assert pair_output == Path("pair-grid.jsonl").read_text()
    # The sense run is of an earlier method version, so it is trained again and may score otherwise.
    (sense_record,) = run_cli(*sense_command.split()).records
    expected = json.loads(Path("sense-grid.jsonl").read_text())
    assert sense_record == expected | {"dev_f1": sense_record["dev_f1"]}
    assert {path: path.read_bytes() for path in stored_runs} == stored_runs
    assert len(list(Path("grid/runs").iterdir())) == len(stored_runs) + 1
