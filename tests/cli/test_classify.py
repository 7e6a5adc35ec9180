import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexcli
from lexcli.pairs.blending import blend_probabilities
from lexcli.pairs.wordnet_lookup import look_up_pair, look_up_pairs
from lexcli.storage.arrays import pack_strings
from lexcli.storage.word_table import WordTable
from lexcli.wordnet.database import load_wordnet

WORDS = st.sampled_from(
    "happy sad big large hot cold won lost table unhappy role cat dog give_up zxqv not_good".split()
)
SCORES = ("label", "p_antonym", "p_synonym", "p_neither")


@pytest.mark.parametrize("lexicon", [True, False])
@pytest.mark.parametrize(
    "word1, word2, label",
    [
        ("happy", "sad", "antonym"),
        ("big", "large", "synonym"),
        ("happy", "table", "neither"),
        ("won", "lost", "antonym"),
        ("car", "wheel", "neither"),
        ("cat", "dog", "neither"),
        ("doctor", "nurse", "neither"),
        ("great", "terrible", "antonym"),
        ("tense", "intense", "neither"),
        ("valuable", "invaluable", "synonym"),
        ("Give Up", "surrender", "synonym"),
        ("RÔLE", "part", "synonym"),
        ("happy", "not happy", "antonym"),
    ],
)
def test_common_pairs_get_the_expected_label(word1, word2, label, lexicon):
    assert lexcli.classify(word1, word2, lexicon=lexicon)["label"] == label


def test_lexicon_reason_names_the_sense_keys():
    record = lexcli.classify("hot", "cold")
    assert (record["source"], record["p_antonym"]) == ("lexicon", 1)
    assert "hot%3:00:01::" in record["reason"]
    assert lexcli.classify("hot", "cold", lexicon=False)["source"] == "model"


def test_pos_restricts_the_wordnet_lookup():
    assert lexcli.classify("light", "ignite")["source"] == "lexicon"
    assert lexcli.classify("light", "ignite", pos="adj")["source"] == "model"


def test_lemma_is_not_read_as_an_inflection_of_another():
    assert lexcli.classify("number", "asleep")["source"] == "model"


def test_unknown_word_gives_a_record_with_a_reason(run_cli):
    result = run_cli("classify", "happy", "blorft", "-f", "jsonl")
    (record,) = result.records
    assert (result.status, record["label"], record["p_antonym"]) == (0, "unknown", None)
    assert "'blorft'" in record["reason"] and "happy" not in record["reason"]
    assert record == lexcli.classify("happy", "blorft")


@given(WORDS, WORDS, st.booleans())
def test_prediction_is_symmetric(pair_model, word1, word2, lexicon):
    (forward,) = pair_model.predict([(word1, word2)], lexicon=lexicon)
    (backward,) = pair_model.predict([(word2, word1)], lexicon=lexicon)
    assert [forward[field] for field in SCORES] == [backward[field] for field in SCORES]


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=30))
def test_prediction_is_independent_of_its_batch(pair_model, batch):
    single_records = [next(pair_model.predict([pair], lexicon=False)) for pair in batch]
    for record, expected in zip(
        pair_model.predict(batch, lexicon=False), single_records, strict=True
    ):
        assert record == pytest.approx(expected, abs=1.1e-4)


@given(st.text(max_size=30), st.text(max_size=30))
def test_any_two_strings_get_a_record(pair_model, word1, word2):
    (record,) = pair_model.predict([(word1, word2)])
    assert (record["word1"], record["word2"]) == (word1, word2)
    assert (record["label"] == "unknown") == (record["p_antonym"] is None)


@pytest.mark.parametrize("pair", ["ab", ("a",), ("a", 1), {"word1": "a"}])
def test_api_rejects_malformed_pairs(pair_model, pair):
    with pytest.raises(lexcli.LexcliError, match="not a pair"):
        list(pair_model.predict([pair]))


def test_model_is_picklable(pair_model):
    unpickled_model = pickle.loads(pickle.dumps(pair_model))
    assert list(unpickled_model.predict([{"word1": "up", "word2": "sad"}])) == list(
        pair_model.predict([("up", "sad")])
    )


def test_import_skips_numpy_and_prediction_skips_torch():
    script = (
        "import sys, lexcli, lexcli.cli.app; assert 'numpy' not in sys.modules;"
        "lexcli.classify('up', 'down'); lexcli.wsd('a bank');"
        "assert not {'torch', 'transformers', 'nltk'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_min_p_turns_uncertain_labels_into_unknown(run_cli):
    rows = "happy\tgloomy\nhot\tcold\n"
    uncertain_record, certain_record = run_cli(
        "classify", "--min-p", 1, "-f", "jsonl", stdin=rows
    ).records
    assert (uncertain_record["label"], certain_record["label"]) == ("unknown", "antonym")
    assert (
        uncertain_record["p_antonym"] > 0.5 and "antonym is likeliest" in uncertain_record["reason"]
    )
    assert run_cli("classify", "a", "b", "--min-p", 80).status == 2


@pytest.mark.parametrize(
    "word, label", [("beautifull", "antonym"), ("beuatiful", "antonym"), ("qwertyx", "unknown")]
)
def test_typos_are_corrected_and_random_strings_are_unknown(word, label):
    assert lexcli.classify(word, "ugly")["label"] == label


def test_batch_lookup_equals_single_lookup():
    wordnet = load_wordnet()
    rng = random.Random(0)
    senses = (
        rng.sample(range(len(wordnet.sense_entries)), 1000)
        + sorted(wordnet.senses_with_antonyms)[::20]
    )
    pairs = [
        [wordnet.get_lemma(wordnet.get_entry(s)) + ending for s in (sense, other)]
        for sense in senses
        for other in [
            *wordnet.get_members(wordnet.get_synset(sense))[:2],
            *wordnet.get_related_senses(sense, "antonym"),
        ]
        for ending in [rng.choice(["", "", "s", "ed", "er"])]
    ]
    expected = {index: match for index, pair in enumerate(pairs) if (match := look_up_pair(*pair))}
    assert len(expected) > 1000 and look_up_pairs(*zip(*pairs, strict=True), None) == expected


@pytest.mark.parametrize("output_format", ["tsv", "jsonl"])
def test_threads_preserve_row_order(run_cli, write_file, output_format):
    rng = random.Random(0)
    words = "hot cold big large blorft 50%".split()
    path = write_file(
        "".join(f"{rng.choice(words)}\t{rng.choice(words)}\t{n}\n" for n in range(30_000))
    )
    serial, threaded = (
        run_cli("classify", "-i", path, "-f", output_format, "--jobs", jobs) for jobs in (1, 4)
    )
    assert serial.out.split("\n") == threaded.out.split("\n") and serial.out.count("\n") == 30_000


def test_blend_is_a_geometric_mean_and_falls_back_on_either_model():
    cross = np.array([[0.5, 0.25, 0.25], [0, 0, 0], [0.2, 0.3, 0.5], [0, 0, 0]])
    vectors = np.array([[0.1, 0.8, 0.1], [0.2, 0.3, 0.5], [0, 0, 0], [0, 0, 0]])
    geometric_mean = cross[0] ** 0.2 * vectors[0] ** 0.8
    expected = [geometric_mean / geometric_mean.sum(), vectors[1], cross[2], [0, 0, 0]]
    assert np.allclose(blend_probabilities(cross, vectors), expected, atol=1e-4)


@given(
    st.lists(st.text("ab\xe9 ", max_size=3) | st.text("ab", min_size=30, max_size=34), unique=True),
    st.lists(st.text(st.sampled_from("ab\n\0\ud800"), max_size=3)),
)
def test_word_table_lookup_equals_list_index(words, other_words):
    queries = words[::-1] + other_words
    expected = [words.index(word) if word in words else -1 for word in queries]
    assert WordTable(pack_strings(words)).find_indices(queries).tolist() == expected
