from itertools import pairwise
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexcli
from lexcli.senses.tokenization import MAX_WINDOW_TOKEN_COUNT, OVERLAP_TOKEN_COUNT

SENTENCES = st.sampled_from(
    [
        "The bank raised its rates.",
        "She led the mice away.",
        "He plays the bass well.",
        "They caught a huge bass.",
        "Plants need light!",
        "",
    ]
)
FRAGMENTS = st.sampled_from(
    [
        "bank",
        "gave up",
        " ",
        "\n",
        "-",
        "’s",
        "n't",
        "😀",
        "İ",
        "ß",
        "e\u0301",
        "ﬁre",
        "\u200b",
        ".",
    ]
)


def predict_lemmas(text, **options):
    return {record["word"]: record["lemma"] for record in lexcli.wsd(text, **options)}


def test_cli_and_api_return_the_same_verb_sense(run_cli):
    result = run_cli("wsd", "review the report", "--word", "review", "-f", "jsonl")
    (record,) = result.records
    assert record["sense_key"] in ("review%2:31:00::", "review%2:32:00::")
    assert (record["id"], record["start"], record["end"], record["pos"]) == (1, 0, 6, "verb")
    assert [record] == lexcli.wsd("review the report", word="review")


def test_occurrences_are_disambiguated_separately():
    text = "We sat on the bank of the river. Then I deposited my money in the bank."
    keys = [record["sense_key"] for record in lexcli.wsd(text, word="bank")]
    assert keys == ["bank%1:17:01::", "bank%1:14:00::"]


@pytest.mark.parametrize(
    "text, word, expected",
    [
        ("She led the mice away", "lead", {"led": "lead"}),
        ("She led the mice away", "Mouse", {"mice": "mouse"}),
        ("A mouse ran past", "mice", {"mouse": "mouse"}),
        ("“The DOG’S bowl isn’t full”", "dog", {"DOG": "dog"}),
        ("The dog's bowl", "dog's", {"dog": "dog"}),
        ("She gave up at last", "give up", {"gave up": "give_up"}),
        ("I saw the film", "saw", {"saw": "see"}),
    ],
)
def test_requested_word_matches_by_form_or_lemma(text, word, expected):
    assert predict_lemmas(text, word=word) == expected


def test_only_content_words_and_multiwords_are_tagged():
    text = "Mr. Bush has said that he gave up when interest rates rose. "
    text += "It is in a well-known book at www.bank.com/fire."
    lemmas = predict_lemmas(text)
    expected = {"said": "say", "gave up": "give_up", "interest rates": "interest_rate"}
    assert lemmas.items() >= (expected | {"well-known": "well-known", "book": "book"}).items()
    assert lemmas.keys().isdisjoint({"Bush", "has", "he", "in", "a", "at", "It", "bank", "fire"})


def test_demonym_is_tagged_and_surname_is_not():
    assert predict_lemmas("The Alabamians met Baker.").keys() == {"Alabamians", "met"}


@pytest.mark.parametrize(
    ("text", "word", "has_sense"),
    [
        ("They elected Bush twice.", "Bush", False),
        ("According to Fox, prices will fall.", "Fox", False),
        ("She works at Shell in Houston.", "Shell", False),
        ("Nobody told Dawn about the party.", "Dawn", False),
        ("Rice grows in flooded fields.", "Rice", True),
        ("It snowed in March last year.", "March", True),
        ("They flew from Bolivia to Auckland.", "Bolivia", True),
        ("The Governor signed the bill.", "Governor", True),
        ("See Figure 3 for details.", "Figure", True),
        ("How To Cook Brown Rice", "Cook", True),
    ],
)
def test_unexplained_capital_indicates_a_name(text, word, has_sense):
    assert (word in predict_lemmas(text)) == has_sense


def test_multiword_location_or_organization_is_one_target():
    lemmas = predict_lemmas(
        "He studied at Harvard University, and reads the New York Times in Fort Worth."
    )
    assert lemmas.keys() == {"studied", "Harvard University", "reads", "Fort Worth"}


def test_function_word_used_as_a_noun_is_tagged():
    assert predict_lemmas("They will push with their might.").keys() == {"push", "might"}
    assert "May" in predict_lemmas("The report is due on 3 May.")
    assert "May" not in predict_lemmas("May I go?")


def test_discourse_prior_applies_within_one_text(sense_model):
    def get_river_probability(*texts):
        records = sense_model.predict(texts, word="bank", top=99)
        return [r["p"] for r in records if r["synset"] == "bank.n.01"][-1]

    context = "We fished from the river bank."
    ambiguous = "He left the bank."
    assert get_river_probability(f"{context} {ambiguous}") > get_river_probability(ambiguous) + 0.1
    assert get_river_probability(context, ambiguous) == get_river_probability(ambiguous)
    assert get_river_probability(f"{context} {context} She got a loan from the bank.") < 0.5


def test_pos_without_an_entry_falls_back_to_another():
    (record,) = lexcli.wsd("They will giraffe the fence", word="giraffe")
    assert record["sense_key"] == "giraffe%1:05:00::"


@pytest.mark.parametrize(
    "text, options, reason",
    [
        ("the blorft sat down", {"word": "blorft"}, "'blorft' is not in WordNet"),
        ("the cat sat down", {"word": "dog"}, "'dog' is not in the text"),
        ("the cat sat down", {"word": "cat", "pos": "adv"}, "in the word class adv"),
        ("Mr. Bush said no", {"word": "bush"}, "'Bush' is a name here"),
        ("and ... ?", {}, "no content word"),
    ],
)
def test_record_without_a_sense_has_a_reason(text, options, reason):
    (record,) = lexcli.wsd(text, **options)
    assert record["sense_key"] is None and record["reason"].endswith(reason)


def test_top_senses_are_sorted_and_sum_to_one():
    probabilities = [record["p"] for record in lexcli.wsd("a light touch", word="light", top=100)]
    assert len(probabilities) == 47 and probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1, abs=0.005)


def test_long_text_is_windowed_with_context_on_both_sides(sense_model):
    text = "the interest rates at the bank and " * 300
    windows = list(sense_model.window_tokenizer.split_windows(text))
    assert sum(len(window.core) for window in windows) == 2100
    for window in windows[1:-1]:
        assert len(window.token_ids) <= MAX_WINDOW_TOKEN_COUNT + 2
        assert min(window.core.start, len(window.words) - window.core.stop) >= OVERLAP_TOKEN_COUNT
    assert [record["word"] for record in sense_model.predict(text)] == [
        "interest rates",
        "bank",
    ] * 300


@given(st.lists(FRAGMENTS | st.text(max_size=5), max_size=20).map("".join))
def test_offsets_slice_back_to_the_word(sense_model, text):
    records = list(sense_model.predict([text]))
    located_records = [record for record in records if record["start"] is not None]
    assert records and all(text[r["start"] : r["end"]] == r["word"] for r in located_records)
    assert all(a["end"] <= b["start"] for a, b in pairwise(located_records))


@given(st.lists(SENTENCES, max_size=12))
def test_prediction_is_independent_of_its_batch(sense_model, texts):
    rows = [{"text": text, "id": index} for index, text in enumerate(texts)]
    unbatched_records = [record for row in rows for record in sense_model.predict([row], top=3)]
    assert list(sense_model.predict(rows, top=3)) == unbatched_records
    assert {record["id"] for record in unbatched_records} == {*range(len(texts))}


def test_probabilities_are_calibrated(data_directory, sense_model):
    from lexcli.datasets.tagged import read_tagged_corpus

    passages = read_tagged_corpus("senseval3")
    gold_keys = {a.id: a.sense_keys for passage in passages for a in passage.annotations}
    confident_records = [r for r in sense_model.predict(passages) if 0.8 <= r["p"] < 0.99]
    accuracy = mean(r["sense_key"] in gold_keys[r["id"]] for r in confident_records)
    assert accuracy == pytest.approx(mean(r["p"] for r in confident_records), abs=0.05)


@pytest.mark.parametrize(
    "text, word, lemma",
    [
        ("She picked it up.", "picked", "pick_up"),
        ("He turned the lamp off and left.", "turned", "turn_off"),
        ("We followed her up the hill.", "followed", "follow"),
        ("Prices rose five per cent.", "per cent", "percent"),
        ("They co-ordinate the work.", "co-ordinate", "coordinate"),
        ("The prince is ready to throw in the towel.", "throw in the towel", "throw_in_the_towel"),
        ("That edition is out of print.", "out of print", "out_of_print"),
        ("Their figures of speech were colourful.", "figures of speech", "figure_of_speech"),
        ("They place names on the ballot.", "place", "place"),
        ("I don't know what she wants.", "know", "know"),
    ],
)
def test_phrase_is_joined_only_when_used_as_a_multiword(text, word, lemma):
    assert predict_lemmas(text)[word] == lemma


@pytest.mark.parametrize(
    "text, word, lemma",
    [
        ("It ain't easy.", "ai", "be"),
        ("He was walkin' home.", "walkin", "walk"),
        ("HE WAS TAKIN’ HIS TIME.", "TAKIN", "take"),
        ("She said 'he is thin' twice.", "thin", "thin"),
        ("She drew a 'puffin' today.", "puffin", "puffin"),
        ("The puffin's beak is red.", "puffin", "puffin"),
    ],
)
def test_clipped_spelling_is_expanded(text, word, lemma):
    assert predict_lemmas(text)[word] == lemma
    assert predict_lemmas(text, word=lemma) == {word: lemma}


def test_shant_is_an_auxiliary():
    assert predict_lemmas("I shan't go.").keys() == {"n't", "go"}


def test_role_noun_is_tagged_unless_it_is_a_surname():
    assert predict_lemmas("Captain Smith met Senator Baker.").keys() == {
        "Captain",
        "met",
        "Senator",
    }
    assert predict_lemmas("Mr. Mayor spoke.").keys() == {"spoke"}
