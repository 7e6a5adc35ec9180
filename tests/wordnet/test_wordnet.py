import re
import warnings

import numpy as np
import pytest

from lexcli.datasets.builders.wordnet_index import extract_definition
from lexcli.wordnet.database import INDEX_PATH, load_wordnet
from lexcli.wordnet.forms import get_forms_path
from lexcli.wordnet.morphology import find_entries_with_pos
from lexcli.wordnet.normalization import normalize_form

# A definition and then only quoted examples. NLTK leaves remnants of any other gloss's examples.
REGULAR_GLOSS = re.compile(r'[^"]*[^";:,\s][;\s]*?(;\s*"[^"]*"[;\s]*?)*')


@pytest.fixture(scope="module")
def nltk_wordnet(data_directory):
    import nltk
    from nltk.corpus.reader import WordNetCorpusReader

    nltk.data.path.insert(0, str(data_directory / "nltk_data"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return WordNetCorpusReader(nltk.data.find("corpora/wordnet.zip/wordnet/"), None)


def test_senses_and_synsets_equal_nltk(nltk_wordnet):
    wordnet = load_wordnet()
    visited_senses = set()
    for nltk_synset in nltk_wordnet.all_synsets():
        for lemma in nltk_synset.lemmas():
            sense = wordnet.find_sense(lemma.key())
            assert wordnet.get_sense_key(sense) in {other.key() for other in nltk_synset.lemmas()}
            assert wordnet.get_sense_lemma(sense) == lemma.name().lower()
            visited_senses.add(sense)
            synset = wordnet.get_synset(sense)
            assert wordnet.get_synset_name(synset) == nltk_synset.name()
            antonym_keys = set(
                map(wordnet.get_sense_key, wordnet.get_related_senses(sense, "antonym"))
            )
            assert antonym_keys >= {other.key() for other in lemma.antonyms()}
        assert wordnet.get_synset_words(synset) == nltk_synset.lemma_names()
        assert wordnet.get_examples(synset) == list(filter(None, nltk_synset.examples()))
        for relation, expected in [
            ("hypernym", nltk_synset.hypernyms()),
            ("similar_to", nltk_synset.similar_tos()),
        ]:
            names = set(map(wordnet.get_synset_name, wordnet.get_related_synsets(synset, relation)))
            assert names == {other.name() for other in expected}
    assert len(visited_senses) == len(wordnet.sense_synsets) == 206_941


def test_definitions_equal_nltk_unless_they_need_cleaning(nltk_wordnet):
    wordnet = load_wordnet()
    glosses = {}
    for letter, name in [("n", "noun"), ("v", "verb"), ("a", "adj"), ("r", "adv")]:
        with nltk_wordnet.open(f"data.{name}") as file:
            lines = [line for line in file.read().splitlines() if not line.startswith(" ")]
        glosses |= {(letter, int(line[:8])): line.partition("|")[2].strip() for line in lines}
    compared_count = 0
    for nltk_synset in nltk_wordnet.all_synsets():
        sense = wordnet.find_sense(nltk_synset.lemmas()[0].key())
        definition = wordnet.get_definition(wordnet.get_synset(sense))
        expected = nltk_synset.definition()
        gloss = glosses[nltk_synset.pos().replace("s", "a"), nltk_synset.offset()]
        if REGULAR_GLOSS.fullmatch(gloss):
            assert definition == expected
            compared_count += 1
        else:
            prefix_length = min(len(definition), len(expected), 12)
            assert definition[:prefix_length] == expected[:prefix_length]
    assert compared_count == 116_832  # of 117,659


def test_sense_order_equals_nltk(nltk_wordnet):
    wordnet = load_wordnet()
    for entry in np.flatnonzero(np.diff(wordnet.entry_starts) > 1).tolist():
        letter = "nvar"[wordnet.get_pos_index(entry)]
        nltk_lemmas = nltk_wordnet.lemmas(wordnet.get_lemma(entry), letter)
        expected = list(dict.fromkeys(lemma.synset().name() for lemma in nltk_lemmas))
        synsets = map(wordnet.get_synset, wordnet.get_senses(entry))
        assert list(map(wordnet.get_synset_name, synsets)) == expected


def test_shipped_index_equals_the_builder_output(data_directory, run_cli, tmp_path):
    assert run_cli("data", "index", tmp_path / "index.npz").status == 0
    for name, shipped_path in [
        ("index.npz", INDEX_PATH),
        ("index-forms.npz", get_forms_path(INDEX_PATH)),
    ]:
        with np.load(tmp_path / name) as built, np.load(shipped_path) as shipped:
            assert built.files == shipped.files
            assert all(np.array_equal(built[array], shipped[array]) for array in built.files)


@pytest.mark.parametrize(
    "form, pos, lemmas",
    [
        ("led", "verb", ["lead"]),
        ("Mice", "noun", ["mouse"]),
        ("saw", "verb", ["saw", "see"]),
        ("hoped", "verb", ["hope"]),
        ("blogging", "verb", ["blog"]),
        ("coworkers", "noun", ["co-worker"]),
        ("groundwater", "noun", ["ground_water"]),
        ("workin", "verb", []),
        ("butted", "verb", ["butt"]),
        ("happier", "adj", ["happy"]),
        ("gave up", "verb", ["give_up"]),
        ("interest rates", "noun", ["interest_rate"]),
        ("well known", "adj", ["well-known"]),
        ("rôles", "noun", ["role"]),
        ("blorfts", "noun", []),
    ],
)
def test_form_is_lemmatized(form, pos, lemmas):
    assert [
        load_wordnet().get_lemma(entry)
        for entry in find_entries_with_pos(normalize_form(form), pos)
    ] == lemmas


def test_satellite_key_may_be_written_as_an_adjective():
    sense = load_wordnet().find_sense("recent%3:00:00:past:00")
    assert load_wordnet().get_sense_key(sense) == "recent%5:00:00:past:00"


@pytest.mark.parametrize(
    "gloss, expected",
    [
        ('a duty; "one"; "two"- John D.Rockefeller Jr', "a duty"),
        ('reach a goal, e.g., "make the team"', "reach a goal"),
        ('fueled by wood; "a stove', "fueled by wood"),
        ('close in; darkness enclosed him"', "close in"),
        ('progress (as in "make strides"); "big strides"', 'progress (as in "make strides")'),
        ('so; "hold it so"; (`thusly\' is nonstandard)', "so; (`thusly' is nonstandard)"),
    ],
)
def test_definition_excludes_examples(gloss, expected):
    assert extract_definition(gloss) == expected


def test_no_definition_contains_example_remnants():
    definitions = map(load_wordnet().get_definition, range(len(load_wordnet().lexfiles)))
    remnant = re.compile(r"^$|;\s*;|[;:,]$|; ?--?\s?[A-Z]")
    assert [text for text in definitions if remnant.search(text) or text.count('"') % 2] == []
