"""The pair architectures, their datasets and their export."""

import tomllib

import numpy as np
import pytest
import torch

import lexcli
from lexcli.datasets.dependency_paths import extract_sentence_paths
from lexcli.datasets.relations import sample_wordnet_pairs
from lexcli.pairs.vocabulary import Vocabulary, differ_by_prefix
from lexcli.training.cache import DatasetCache
from lexcli.training.model_card import write_model_metadata
from lexcli.training.pairs import networks, run
from lexcli.training.pairs.counter_fitting import counter_fit_vectors
from lexcli.training.pairs.cross_trainer import CrossTrainer
from lexcli.training.pairs.dataset import PairDatasets
from lexcli.training.pairs.distillation import (
    compute_teacher_probabilities,
    sample_neighbour_pairs,
    sample_two_hop_pairs,
)
from lexcli.training.pairs.networks.base import PairNetwork
from lexcli.training.pairs.networks.moe import MixtureOfExperts
from lexcli.training.pairs.recipe import ARCHITECTURES, PairArchitecture, PairRecipe
from lexcli.training.pairs.splits import Splits
from lexcli.training.pairs.vector_trainer import VectorTrainer
from lexcli.types import LabelledPair


@pytest.fixture
def create_recipe(synthetic_pairs_directory):
    def create_synthetic_recipe(arch="moe", **settings):
        defaults = {
            split: (str(synthetic_pairs_directory / f"{split}.tsv"),)
            for split in ("train", "dev", "test")
        }
        if ARCHITECTURES[arch].uses_vectors:
            defaults["vectors"] = (str(synthetic_pairs_directory / "words.vec"),)
        if arch == "moe":
            defaults["expert_count"] = 8
        return PairRecipe(arch=arch, **defaults | settings)

    return create_synthetic_recipe


def export_model(trainer, directory):
    trainer.export(directory)
    write_model_metadata(directory, trainer.recipe, [], {})
    return lexcli.PairModel.load(directory)


def test_vectorized_experts_match_the_published_equations():
    torch.manual_seed(0)
    moe = MixtureOfExperts(
        6, 2, expert_count=3, salient_dimension_count=4, hidden_size=5, excluded_features=()
    )
    w1, w2 = torch.randn(2, 6)
    prefix = torch.ones(1)
    scores = []
    for expert in range(3):
        rows = slice(4 * expert, 4 * expert + 4)
        u1 = moe.salient_weight[rows] @ w1 + moe.salient_bias[rows, 0]
        u2 = moe.salient_weight[rows] @ w2 + moe.salient_bias[rows, 0]
        cosine = torch.cosine_similarity(u1, u2, 0)[None]
        relation = torch.cat([u1 + u2, (u1 - u2).abs(), cosine, prefix])
        hidden = (moe.hidden_weight[expert] @ relation + moe.hidden_bias[expert, :, 0]).relu()
        scores.append(moe.output_weight[expert, 0] @ hidden + moe.output_bias[expert, 0, 0])
    expected = ((moe.gate_weight @ (w1 + w2)).softmax(0) @ torch.stack(scores)).sigmoid()
    logits = moe(w1[None], w2[None], prefix[None])
    assert torch.allclose(logits.softmax(1)[0, 0], expected, atol=1e-6)
    assert torch.equal(logits, moe(w2[None], w1[None], prefix[None]))


@pytest.mark.parametrize(
    "arch, embedding_size",
    [("moe", None), ("moe", 16), ("concat", None), ("parasiam", None), ("distiller", None)],
)
def test_vector_network_learns_and_matches_its_export(
    create_recipe, tmp_path, arch, embedding_size
):
    recipe = create_recipe(arch, embedding_size=embedding_size)
    trainer = VectorTrainer(recipe, PairDatasets(recipe))
    assert trainer.fit() > 0.9
    expected = trainer.compute_logits(trainer.datasets.dev_examples).softmax(1)[:, 0].tolist()
    model = export_model(trainer, tmp_path)
    records = list(model.predict(pair[:2] for pair in trainer.splits.dev))
    tolerance = 0.02 if embedding_size else 1e-4
    assert [record["p_antonym"] for record in records] == pytest.approx(expected, abs=tolerance)
    assert records[0]["p_neither"] is None


def test_new_architecture_needs_only_a_class_and_a_registry_entry(create_recipe, monkeypatch):
    class ProductNetwork(PairNetwork):
        default_learning_rate = 0.1

        def __init__(self, input_size, label_count):
            super().__init__()
            self.output = torch.nn.Linear(input_size, label_count)

        def forward(self, first, second, feature):
            return self.output(first * second)

    monkeypatch.setattr(networks.base, "ProductNetwork", ProductNetwork, raising=False)
    monkeypatch.setitem(ARCHITECTURES, "product", PairArchitecture(network="base:ProductNetwork"))
    assert run.run_pair_recipe(create_recipe("product")).dev_f1 > 0.9


def test_runs_share_datasets_unless_a_data_setting_differs(create_recipe, monkeypatch):
    loaded_recipes = []

    def load_datasets(recipe):
        loaded_recipes.append(recipe)
        return PairDatasets(recipe)

    monkeypatch.setattr(run, "PairDatasets", load_datasets)
    recipes = [
        create_recipe(epoch_count=1),
        create_recipe(epoch_count=1, expert_count=2, seed=1),
        create_recipe("concat", epoch_count=1),
        create_recipe(epoch_count=1, vocabulary_size=5),
    ]
    cache = DatasetCache()
    for recipe in recipes:
        run.run_pair_recipe(recipe, cache=cache)
    assert loaded_recipes == [recipes[0], recipes[3]]


def test_saved_recipe_has_read_options_and_reproduces_the_model(
    run_cli, synthetic_pairs_directory, write_file, tmp_path
):
    read_options = {"columns": "2,3", "delimiter": "semicolon", "encoding": "latin-1"}
    options = [f"--{key}={value}" for key, value in read_options.items()]
    for split in ("train", "dev", "test"):
        lines = (
            (synthetic_pairs_directory / f"{split}.tsv").read_text().replace("\t", ";").splitlines()
        )
        text = "".join(f"é{index};{line}\n" for index, line in enumerate(lines))
        options += [f"--{split}", write_file(text.encode("latin-1"), f"{split}.txt")]
    options += ["--vectors", synthetic_pairs_directory / "words.vec", "--experts", 8, "-f", "jsonl"]
    assert run_cli("train", "pairs", *options, "-o", tmp_path / "a").records[-1]["f1"] > 0.95
    assert read_options.items() <= tomllib.loads((tmp_path / "a/recipe.toml").read_text()).items()
    result = run_cli("train", "pairs", "--config", tmp_path / "a/recipe.toml", "-o", tmp_path / "b")
    assert result.status == 0
    assert (tmp_path / "a/manifest.json").read_text() == (tmp_path / "b/manifest.json").read_text()


@pytest.mark.parametrize(
    "config, status, message",
    [
        ("exprts = 3", 2, "'exprts' is not a setting"),
        ("experts = ", 1, "line 1"),
        ("experts = 0", 2, "--experts is 0"),
    ],
)
def test_invalid_config_is_reported(
    run_cli, synthetic_pair_options, write_file, config, status, message
):
    options = [*synthetic_pair_options, "--config", write_file(config + "\n\n")]
    result = run_cli("train", "pairs", *options, "-o", "unused")
    assert result.status == status and message in result.err


def test_prefix_feature_detects_negating_prefixes():
    assert differ_by_prefix("happy", "unhappy") and differ_by_prefix("non-stop", "stop")
    assert not differ_by_prefix("happy", "happy") and not differ_by_prefix("slaphappy", "happy")


@pytest.mark.parametrize(
    "word, expected",
    [
        ("Kind", ((0,), False)),
        ("kindishly", None),
        ("kindish", ((0,), False)),
        ("non-kind", ((0,), True)),
        ("mice", ((1,), False)),
        ("kind mouse", ((0, 1), False)),
        ("kind blorft", None),
        ("mousetrap", ((1, 2), False)),
        ("realise", ((3,), False)),
        ("derealized", ((3,), True)),
    ],
)
def test_out_of_vocabulary_word_matches_its_stem_or_parts(word, expected):
    match = Vocabulary(["kind", "mouse", "trap", "realize"]).match_word(word)
    assert ((match.rows, match.is_negated) if match else None) == expected


def test_wordnet_samples_have_three_consistent_labels():
    pairs = sample_wordnet_pairs("hot cold big large car fender".split(), 300, seed=0)
    rows = {(*sorted(pair[:2]), pair.label) for pair in pairs}
    expected = {
        ("cold", "hot", "antonym"),
        ("big", "large", "synonym"),
        ("car", "fender", "neither"),
    }
    assert expected <= rows
    assert len({row[:2] for row in rows}) == len(rows)


@pytest.mark.parametrize("adapter_rank", [None, 4])
def test_cross_encoder_is_symmetric_and_matches_its_export(
    create_recipe, tiny_encoder, tmp_path, adapter_rank
):
    recipe = create_recipe(
        "cross",
        encoder=str(tiny_encoder),
        learning_rate=3e-3,
        epoch_count=8,
        adapter_rank=adapter_rank,
        use_both_orders=not adapter_rank,
    )
    trainer = CrossTrainer(recipe, Splits(recipe))
    trainer.fit()
    model = export_model(trainer, tmp_path)
    dev_pairs = trainer.splits.dev
    expected = trainer.compute_logits(dev_pairs).softmax(1)[:, 0].tolist()
    probabilities = [r["p_antonym"] for r in model.predict(pair[:2] for pair in dev_pairs)]
    assert probabilities == pytest.approx(expected, abs=0.03)
    assert probabilities == [r["p_antonym"] for r in model.predict(p[1::-1] for p in dev_pairs)]
    assert next(model.predict([("happy", "blorft")]))["label"] == "unknown"


def create_conllu_rows(word1, preposition, word2):
    tokens = [(word1, "ADJ", "root"), (preposition, "ADP", "prep"), (word2, "ADJ", "conj")]
    return [
        [str(index + 1), word, word, tag, "_", "_", str(index), relation]
        for index, (word, tag, relation) in enumerate(tokens)
    ]


def test_dependency_path_passes_through_the_lowest_common_ancestor():
    rows = create_conllu_rows("hot", "to", "cold")
    ((pair, path),) = extract_sentence_paths(rows, {"cold": 1, "hot": 5})
    assert pair == (1, 5)
    assert path == (("X", "ADJ", "root", 0), ("to", "ADP", "prep", 1), ("Y", "ADJ", "conj", 2))


def test_antsynnet_learns_from_paths_and_reports_their_coverage(
    run_cli, synthetic_pairs_directory, synthetic_pair_options, write_file, tmp_path
):
    text = "".join(
        (synthetic_pairs_directory / f"{split}.tsv").read_text()
        for split in ("train", "dev", "test")
    )
    sentences = [
        create_conllu_rows(word1, "versus" if label == "1" else "like", word2)
        for word1, word2, label in map(str.split, text.splitlines()[:-10])
    ]
    corpus = write_file("\n\n".join("\n".join(map("\t".join, rows)) for rows in sentences))
    options = ["--arch", "antsynnet", "--corpus", corpus, "-o", tmp_path / "model", "-f", "jsonl"]
    (record,) = run_cli("train", "pairs", *synthetic_pair_options, *options).records
    assert record["with_path"] == 0.9 and record["f1"] > 0.9


def test_counter_fitting_excludes_dev_and_test_pairs(create_recipe, synthetic_pairs_directory):
    def compute_table(**settings):
        return PairDatasets(create_recipe(**settings)).quantized_table[0].tolist()

    held_out_files = (
        str(synthetic_pairs_directory / "dev.tsv"),
        str(synthetic_pairs_directory / "test.tsv"),
    )
    original_table = compute_table()
    assert compute_table(counter_fitting_data=held_out_files) == original_table
    assert compute_table(counter_fitting_data=held_out_files, allow_leakage=True) != original_table


def test_counter_fitting_repels_antonyms_and_attracts_synonyms():
    vectors = np.array([[1, 0.3, 0], [1, -0.3, 0], [0, 0.5, 1], [0, 1, 0]], np.float32)
    pairs = [LabelledPair("a", "b", "antonym"), LabelledPair("a", "c", "synonym")]
    fitted = counter_fit_vectors(vectors, "abcd", pairs)
    similarity_changes = fitted @ fitted[0] - vectors @ vectors[0]
    assert similarity_changes[1] < -0.2 and similarity_changes[2] > 0.2
    assert fitted[3].tolist() == [0, 1, 0]


def test_disjoint_training_pairs_contain_no_test_word(create_recipe, write_file):
    recipe = create_recipe(lexically_disjoint=True, test=(str(write_file("bap\tbas\t1\n")),))
    words = {word for pair in Splits(recipe).train for word in pair[:2]}
    assert "baq" in words and words.isdisjoint({"bap", "bas"})


def test_train_and_eval_report_overlap_with_training_data(
    run_cli, synthetic_pairs_directory, write_file, tmp_path
):
    word1, word2, label = (synthetic_pairs_directory / "train.tsv").read_text().split()[:3]
    test_path = write_file(f"{word2}\t{word1}\t{label}\n{word1}\tblorft\t1\n")
    options = [
        "--train",
        synthetic_pairs_directory / "train.tsv",
        "--dev",
        synthetic_pairs_directory / "dev.tsv",
        "--test",
        test_path,
    ]
    options += ["--vectors", synthetic_pairs_directory / "words.vec", "--experts", 2, "--epochs", 1]
    message = "1 of 2 pairs and 2 of 3 words also occur in the training data"
    assert message in run_cli("train", "pairs", *options, "-o", tmp_path / "model").err
    assert message in run_cli("eval", "pairs", test_path, "--model", tmp_path / "model").err


@pytest.mark.parametrize(
    "pos, published_f1, run_count",
    [("adjective", 0.892, 1), ("verb", 0.908, 5), ("noun", 0.869, 1)],
)
def test_moe_replicates_the_published_table_2(
    data_directory, run_cli, pos, published_f1, run_count
):
    """The verb dev file has 182 pairs, so one seed can select an early epoch and lose 0.025."""
    prefix = f"nguyen/{pos}-pairs"
    options = f"--train {prefix}.train --dev {prefix}.val --test {prefix}.test".split()
    options += [
        "--vectors",
        data_directory / "vectors/en_core_web_lg.nguyen.vec.gz",
        "--runs",
        run_count,
    ]
    (record,) = run_cli("train", "pairs", *options, "--jobs", 1, "-f", "jsonl").records
    assert record["f1"] > published_f1 - 0.02


def test_teacher_labels_neighbour_pairs():
    words = "hot cold car wheel".split()
    vectors = np.array([[1, 0.1], [1, 0.2], [-1, 0.1], [-1, 0.2]])
    pairs = sample_neighbour_pairs(words, vectors, words, 9, excluded_pairs={("car", "hot")})
    assert len(pairs) == 5 and ("car", "hot") not in pairs
    probabilities = compute_teacher_probabilities(
        "default", [("cold", "hot"), ("car", "wheel"), ("blorft", "hot")]
    )
    assert probabilities[:2].argmax(1).tolist() == [0, 2] and not probabilities[2].any()


def test_two_hop_pairs_follow_antonym_and_synonym_edges():
    rows = ["hot cold antonym", "cold icy synonym", "cold cool synonym", "cold nose neither"]
    pairs = sample_two_hop_pairs(
        [LabelledPair(*row.split()) for row in rows], 20, {("cool", "hot")}
    )
    assert sorted(pairs) == [("cool", "icy"), ("hot", "icy")]


def test_student_learns_from_teacher_probabilities(
    create_recipe, synthetic_pairs_directory, write_file, tmp_path
):
    teacher_recipe = create_recipe(test=())
    run.run_pair_recipe(teacher_recipe, tmp_path / "teacher")
    rows = (synthetic_pairs_directory / "train.tsv").read_text().splitlines(keepends=True)
    small_train_path = write_file("".join(row for row in rows if row < "c"))
    recipe = create_recipe(train=(str(small_train_path),), teacher=str(tmp_path / "teacher"))
    datasets = PairDatasets(recipe)
    soft_labels = datasets.train_examples.soft_labels[len(datasets.splits.train) :]
    assert len(soft_labels) > 3 and 0.5 < soft_labels.max(1).values.mean() < 1
    assert VectorTrainer(recipe, datasets).fit() > 0.8


def test_multiple_choice_scores_match_for_saved_and_unsaved_models(
    data_directory, run_cli, tmp_path
):
    files = ["--train", "nguyen/verb-pairs.val", "--dev", "nguyen/verb-pairs.val", "--test", "gre"]
    vectors = data_directory / "vectors/en_core_web_lg.nguyen.vec.gz"
    command = ["train", "pairs", *files, "--vectors", vectors, "--experts", 2, "-f", "jsonl"]
    (unsaved,) = run_cli(*command).records
    (saved,) = run_cli(*command, "-o", tmp_path / "model").records
    assert unsaved["n"] == saved["n"] == 162
    assert unsaved["f1"] == pytest.approx(saved["f1"], abs=0.02)
