import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import lexcli
from lexcli.pairs import relations
from lexcli.pairs.blending import compute_blend_partner_checksum
from lexcli.pairs.link_features import build_word_profile, compute_link_features
from lexcli.storage.model_directory import ModelDirectory
from lexcli.wordnet.database import WordNet

FIELDS = ["relation", "p_relation"]
INVERSES = {"hypernym": "hyponym", "hyponym": "hypernym"}
WORDS = st.sampled_from(
    "dog Dog dogs animal cat move walk hot cold aardvark apple_juice juice not_happy qzxv".split()
) | st.text("abe -", max_size=4)


@pytest.mark.parametrize(
    ("word1", "word2", "expected"),
    [
        ("hot", "cold", "antonym"),
        ("huge", "gigantic", "synonym"),
        ("spaniel", "dog", "hypernym"),
        ("furniture", "sofa", "hyponym"),
        ("apple juice", "juice", "hypernym"),
        ("plum", "apricot", "cohyponym"),
        ("car", "banana", "other"),
        ("Dog", "dog", "synonym"),
        ("qzxv", "dog", "unknown"),
    ],
)
def test_everyday_relations(word1, word2, expected):
    record = lexcli.classify(word1, word2, fields=FIELDS)
    assert record["relation"] == expected
    assert (record["p_relation"] is None) == (expected == "unknown")


@given(WORDS, WORDS, st.booleans())
@example("dog", "dog", False)
def test_swapping_the_words_only_inverts_the_relation(pair_model, word1, word2, lexicon):
    pairs = [(word1, word2), (word2, word1)]
    forward, backward = (
        next(pair_model.predict([pair], lexicon=lexicon, fields=FIELDS)) for pair in pairs
    )
    assert backward["relation"] == INVERSES.get(forward["relation"], forward["relation"])
    assert backward["p_relation"] == forward["p_relation"]


@given(WORDS, WORDS)
def test_swapping_the_words_transposes_the_link_features(word1, word2):
    profiles = [build_word_profile(word, None) for word in (word1, word2)]
    forward, backward = compute_link_features(profiles, profiles[::-1])
    np.testing.assert_allclose(forward, backward.T, atol=1e-5)


@given(st.lists(st.tuples(WORDS, WORDS), max_size=4))
def test_default_fields_keep_their_values(pair_model, pairs):
    default_fields = list(lexcli.classify("hot", "cold"))
    records = pair_model.predict(pairs, fields=[*default_fields, "relation"])
    assert [{name: record[name] for name in default_fields} for record in records] == list(
        pair_model.predict(pairs)
    )


@given(WORDS, WORDS, st.booleans())
def test_relation_is_antonym_if_and_only_if_the_label_is(word1, word2, lexicon):
    record = lexcli.classify(word1, word2, lexicon=lexicon, fields=["label", "relation"])
    if record["label"] != "unknown":
        assert (record["label"] == "antonym") == (record["relation"] == "antonym")


def test_default_fields_do_not_load_the_relation_network(monkeypatch):
    monkeypatch.delattr(relations, "load_relation_classifier")
    assert "relation" not in lexcli.classify("dog", "animal")


def test_no_lexicon_reads_no_wordnet_relation(monkeypatch):
    monkeypatch.delattr(WordNet, "get_related_synsets")
    monkeypatch.delattr(WordNet, "get_related_senses")
    build_word_profile.cache_clear()
    record = lexcli.classify("aardvark", "mammal", lexicon=False, fields=FIELDS)
    assert record["relation"] == "hypernym"


def test_min_p_applies_to_the_relation():
    record = lexcli.classify("walk", "move", min_p=1.0, fields=FIELDS)
    assert record["relation"] == "unknown"
    assert 0 < record["p_relation"] < 1


@pytest.mark.parametrize("fields", ["relation", [], ["relations"]])
def test_invalid_fields_are_rejected(fields):
    with pytest.raises(lexcli.LexcliError, match="fields"):
        lexcli.classify("dog", "animal", fields=fields)


def test_network_was_trained_on_the_shipped_pair_model():
    manifest = ModelDirectory(relations.RELATION_MODEL_PATH).manifest
    assert manifest.blend_partner == compute_blend_partner_checksum()


def test_command_writes_the_relation_beside_an_input_column_of_that_name(run_cli):
    table = "word1,word2,relation\ndog,animal,gold\ndog,,gold\n"
    result = run_cli("classify", "--fields", "word1,relation,input_relation", stdin=table)
    assert result.rows == [["dog", "hypernym", "gold"], ["dog", "unknown", "gold"]]
    assert run_cli("classify", "animal", "dog", "--fields", "relation").out == "hyponym\n"
