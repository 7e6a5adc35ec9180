"""Ranges, applicability and stored keys of the training settings."""

import json
import math
import tomllib
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexcli.errors import UsageError
from lexcli.experiments import experiment
from lexcli.experiments.grid import parse_axes
from lexcli.storage.model_directory import SHIPPED_MODELS_PATH
from lexcli.training.config import setting
from lexcli.training.model_card import render_recipe
from lexcli.training.pairs.recipe import PairArchitecture, PairRecipe
from lexcli.training.selection import Selection
from lexcli.training.senses.recipe import SenseRecipe

FORMAT_1_PATH = Path(__file__).parents[1] / "format1"
TRAIN_PAIRS = "train pairs --train a --dev a --test a"
TRAIN_WITH_VECTORS = f"{TRAIN_PAIRS} --vectors v.vec"
TRAIN_SENSES = "train senses"


class RunsStarted(Exception):
    """Stops a command once its recipes are known."""


@pytest.fixture
def get_recipes(run_cli, monkeypatch, tmp_path):
    def raise_runs_started(jobs, *_):
        raise RunsStarted([job.recipe for job in jobs])

    def run_command(command, *arguments):
        with pytest.raises(RunsStarted) as raised:
            pytest.fail(run_cli(*command.split(), *arguments, "-o", tmp_path / "output").err)
        return raised.value.args[0]

    monkeypatch.setattr(experiment, "run_jobs", raise_runs_started)
    monkeypatch.setattr(experiment, "pin_revisions", list)
    return run_command


@pytest.mark.parametrize(
    "command, option",
    [
        *(
            (TRAIN_WITH_VECTORS, option)
            for option in (
                "--adapter 8,--blend,--both-orders,--layers 2,--encoder e,--corpus c,--near 5,"
                "--leak,--samples 500,--rate 0,--rate nan,--rate inf,--experts 0,--seed -1"
            ).split(",")
        ),
        *(
            (f"{TRAIN_PAIRS} --arch cross", option)
            for option in (
                "--experts 4,--dims 2,--hidden 2,--without sum,--vectors v.vec,--vocabulary 5,"
                "--width 4,--teacher t,--specialise s,--halve-every 2"
            ).split(",")
        ),
        (f"{TRAIN_WITH_VECTORS} --arch concat,parasiam", "--experts 4"),
        ("train pairs --train a --dev a --vectors v.vec", "--disjoint"),
        *(
            (TRAIN_SENSES, option)
            for option in (
                "--masking 5,--masking 1,--balance 2,--rate 0,--dims 8,--inflected-examples,"
                "--rarer-examples,--missing-example zero,--finish-epochs 2,--revision 5,"
                "--untagged u"
            ).split(",")
        ),
        (f"{TRAIN_SENSES} --teacher t", "--frozen-glosses g"),
        (f"{TRAIN_SENSES} --teacher t", "--dims 8"),
        (f"{TRAIN_SENSES} --teacher t", "--gloss-batch 8"),
        (f"{TRAIN_SENSES} --from m", "--encoder e"),
        (f"{TRAIN_SENSES} --from m", "--layers 1"),
        (f"{TRAIN_SENSES} --layers 0", "--masking 0.1"),
        (f"{TRAIN_SENSES} --sentences 4", "--batch 8"),
        (f"{TRAIN_SENSES} --arch bem3", "--missing-example zero"),
        ("grid senses --set arch=bem,bem2", "--from m"),
    ],
)
def test_inapplicable_or_out_of_range_option_is_rejected(run_cli, tmp_path, command, option):
    result = run_cli(*command.split(), *option.split(), "-o", tmp_path / "output")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert option.split()[0] in result.err
    assert not list(tmp_path.iterdir())


def test_inapplicable_grid_axis_is_rejected(run_cli, tmp_path):
    command = "grid pairs --train a --dev a --arch cross --set experts=2,4".split()
    result = run_cli(*command, "-o", tmp_path)
    assert result.status == 2 and "--experts" in result.err


def test_setting_may_apply_to_one_of_several_architectures(get_recipes):
    moe, cross = get_recipes(f"{TRAIN_WITH_VECTORS} --arch moe,cross --experts 4 --adapter 8")
    assert (moe.expert_count, moe.adapter_rank) == (4, None)
    assert (cross.vectors, cross.adapter_rank) == ((), 8)


@pytest.mark.parametrize("arch", PairRecipe.ARCHITECTURES)
def test_default_grid_has_distinct_recipes(arch):
    values = {name: field.default for name, field in PairRecipe.get_settings().items()}
    values |= dict.fromkeys(PairRecipe.ARCHITECTURES[arch].required_settings, ("a",))
    selection = Selection(recipe_class=PairRecipe, values=values | {"arch": arch})
    axes = parse_axes(selection, [])
    variants = [dict(zip(axes, point, strict=True)) for point in product(*axes.values())]
    assert len(set(selection.create_recipes(variants))) == len(variants) > 1


@pytest.mark.parametrize("path", sorted(SHIPPED_MODELS_PATH.glob("*/*/recipe.toml")), ids=str)
def test_shipped_recipe_loads_unchanged(get_recipes, path):
    (recipe,) = get_recipes(f"train {path.parts[-3]}", "--config", path)
    stored = tomllib.loads(path.read_text(encoding="utf-8"))
    assert stored.items() <= json.loads(json.dumps(recipe.serialize())).items()


@pytest.mark.parametrize(
    "directory, ignored_settings",
    [
        (FORMAT_1_PATH / "pairs", {"corpus": ["c"], "leak": True}),
        (FORMAT_1_PATH / "senses", {"frozen_glosses": None, "dims": 8}),
        (SHIPPED_MODELS_PATH / "pairs" / "accurate", {"experts": 4, "near": 9}),
        (SHIPPED_MODELS_PATH / "senses" / "default", {"dims": 8, "rarer_examples": True}),
    ],
)
def test_legacy_recipe_accepts_rate_0_and_ignored_settings(
    get_recipes, write_file, directory, ignored_settings
):
    manifest = json.loads((directory / "manifest.json").read_text())
    config = write_file(render_recipe(manifest["recipe"] | ignored_settings | {"rate": 0.0}))
    (recipe,) = get_recipes(f"train {manifest['family']}", "--config", config)
    for name in map(recipe.find_name, ("rate", *ignored_settings)):
        assert getattr(recipe, name) == recipe.get_settings()[name].default


@pytest.mark.parametrize("line, option", [("adapter = 8", "--adapter"), ("rate = 0", "--rate")])
def test_config_values_are_validated_like_options(run_cli, write_file, line, option):
    result = run_cli(*TRAIN_WITH_VECTORS.split(), "--config", write_file(f"{line}\n"))
    assert result.status == 2 and option in result.err


def test_option_overrides_the_config_architecture(get_recipes, write_file):
    (recipe,) = get_recipes(
        f"{TRAIN_WITH_VECTORS} --arch concat", "--config", write_file("experts = 4\n")
    )
    assert recipe.arch == "concat"


def test_renamed_field_keeps_its_stored_key():
    @dataclass(frozen=True, kw_only=True)
    class RenamedRecipe(SenseRecipe):
        token_count: int = setting(1, "", key="token_budget")

    assert RenamedRecipe(token_count=2).serialize()["token_budget"] == 2
    assert RenamedRecipe.get_settings()["token_count"].option == "--token-budget"
    assert SenseRecipe(base_model="default").serialize()["from"] == "default"


@given(st.floats())
def test_masking_is_accepted_exactly_in_its_range(masking):
    if math.isfinite(masking) and 0 <= masking < 1:
        assert SenseRecipe(mask_probability=masking).mask_probability == masking
    else:
        with pytest.raises(UsageError, match="--masking"):
            SenseRecipe(mask_probability=masking)


def test_config_accepts_shared_options_by_their_option_names(get_recipes, write_file):
    config = write_file('format = "jsonl"\nruns = 2\n')
    assert [recipe.seed for recipe in get_recipes(TRAIN_WITH_VECTORS, "--config", config)] == [0, 1]


def test_invalid_declarations_are_rejected(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class DuplicateKeyRecipe(PairRecipe):
        rank: int = setting(1, "A rank.", key="hidden")

    with pytest.raises(TypeError, match="hidden_size and rank share the key 'hidden'"):
        DuplicateKeyRecipe.check_declarations()
    architecture = PairArchitecture(network="toy:Toy", network_settings=("rnak",))
    monkeypatch.setitem(PairRecipe.ARCHITECTURES, "toy", architecture)
    with pytest.raises(TypeError, match=r"'toy' lists unknown fields: .*rnak"):
        PairRecipe.check_declarations()
