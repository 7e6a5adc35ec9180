"""What the thesaurus reads of a context: modern senses, bigrams and the word's vector."""

import math

import pytest

import lexcli
from lexcli.datasets.substitutes import parse_bracketed_item
from lexcli.datasets.synthetic import read_modern_lists, read_substitutions
from lexcli.senses.inventory import load_modern_senses
from lexcli.thesaurus.bigrams import BIGRAM_FEATURE_COUNT, BigramTable, find_neighbors
from lexcli.thesaurus.occurrences import Occurrence
from lexcli.thesaurus.rewriting import rewrite_sentence
from lexcli.training.thesaurus.bigrams import compile_bigrams


def get_candidates(records):
    return [record["candidate"] for record in records]


@pytest.mark.parametrize(
    "word, context, expected, excluded",
    [
        ("tweet", "Her tweet about the election went viral.", "post", "chirp"),
        ("tweet", "We heard the tweet of a small bird in the hedge.", "chirp", "post"),
        ("ship", "The team shipped two new features last week.", "release", "mail"),
    ],
)
def test_context_selects_modern_or_wordnet_sense(word, context, expected, excluded):
    candidates = get_candidates(lexcli.synonyms(word, context))
    assert expected in candidates and excluded not in candidates


def test_modern_sense_has_gloss_and_no_synset():
    record = lexcli.antonyms("unfollowed", fields=["replacement", "synset", "gloss", "source"])[0]
    assert record == {
        "replacement": "followed",
        "synset": None,
        "gloss": "stop subscribing to an account on social media",
        "source": "model",
    }


@pytest.mark.parametrize(
    "word, expected",
    [("ebook", "digital book"), ("snarky", "sarcastic"), ("far-reaching", "extensive")],
)
def test_word_outside_wordnet_has_synonyms(word, expected):
    assert expected in get_candidates(lexcli.synonyms(word))


def test_table_groups_modern_senses_by_gloss(run_cli):
    table = run_cli("synonyms", "livestream", "--top", 20, "--min-p", 0.3, "-f", "table").out
    assert "a live broadcast" in table and "broadcast an event" in table


def test_every_modern_sense_has_one_list():
    expected = sorted(sense.id for sense in load_modern_senses())
    assert sorted(sense_id for sense_id, _, _ in read_modern_lists()) == expected


def test_substitution_has_one_word_and_disjoint_lists():
    for pos, text, fitting, unfitting, further in read_substitutions():
        assert parse_bracketed_item(pos, text, {}).pos == pos
        assert set(unfitting).isdisjoint(fitting + further)


def test_replacements_are_distinct():
    records = lexcli.synonyms("faster", "He runs faster than I do.", fields=["replacement"])
    replacements = [record["replacement"] for record in records]
    assert len(set(replacements)) == len(replacements) > 1


def test_replacement_of_plural_lemma_is_plural():
    records = lexcli.synonyms("people", "Many people agree.", min_p=0, fields=["replacement"])
    replacements = {record["replacement"] for record in records}
    assert "individuals" in replacements and "individual" not in replacements


def test_sense_model_with_other_vectors_still_ranks(monkeypatch):
    monkeypatch.setattr(lexcli.Thesaurus, "_has_comparable_vectors", False)
    records = lexcli.Thesaurus().find("synonym", "bought", "She bought a car.")
    assert records[0]["candidate"] == "purchase"


@pytest.mark.parametrize(
    "context, span, replacement, expected",
    [
        ("It depends on you.", (3, 10), "hinges on", "It hinges on you."),
        ("The firm’s debt", (4, 8), "business", "The business’s debt"),
        ("He said 'big' twice", (9, 12), "large", "He said 'large' twice"),
        ("He said 'kids' twice", (9, 13), "children", "He said 'children' twice"),
    ],
)
def test_sentence_corrects_right_context(context, span, replacement, expected):
    occurrence = Occurrence(
        span=span, particle_span=None, sense_probabilities={}, context=None, reason=None
    )
    assert rewrite_sentence(context, occurrence, replacement) == expected


@pytest.mark.parametrize(
    "text, span, expected",
    [("Dogs chased cats", (5, 11), ("dog", "cat")), ("Run!", (0, 3), (".", "!"))],
)
def test_neighbors_are_lemmas_or_punctuation(text, span, expected):
    assert find_neighbors(text, *span) == expected


def test_bigram_table_counts_lemmas(tmp_path):
    path = tmp_path / "bigrams.npz"
    compile_bigrams(["She relied on luck"] * 10 + ["She relies on it", "She needs luck"] * 9, path)
    features = BigramTable(path).describe_fit("depend", ["rely", "need", "blorft"], ("she", "on"))
    assert features.shape == (BIGRAM_FEATURE_COUNT, 3)
    assert features[6] == pytest.approx([math.log(20), math.log(10), 0], abs=0.17)
    assert features[7] == pytest.approx([math.log(20), 0, 0], abs=0.17)
