import pytest

import lexcli
from lexcli.errors import InputError, UsageError

TOKENS = ["They", "ate", "ice", "cream", "by", "the", "river", "bank", "."]


def test_optional_fields_are_returned_in_the_requested_order(sense_model):
    fields = ["ili", "offset", "supersense", "sense_id", "sentence"]
    text = "It rained. The dog barked at the cat. We left."
    start = text.index("dog")
    expected = [
        "i46360",
        "02084071-n",
        "noun.animal",
        "dog%1:05:00::",
        "The dog barked at the cat.",
    ]
    for item in ({"text": text, "word": "dog"}, {"text": text, "start": start, "end": start + 3}):
        (record,) = sense_model.predict([item], fields=fields)
        assert list(record.items()) == list(zip(fields, expected, strict=True))


def test_p_supersense_sums_the_senses_of_a_supersense():
    records = lexcli.wsd(
        "The line broke.", "line", top=99, fields=["supersense", "p_supersense", "p"]
    )
    total = sum(r["p"] for r in records if r["supersense"] == records[0]["supersense"])
    assert records[0]["p_supersense"] == pytest.approx(total, abs=0.002)
    assert records[0]["p_supersense"] > records[0]["p"]


@pytest.mark.parametrize("fields", [[], ["file"], "word"])
def test_invalid_fields(sense_model, fields):
    with pytest.raises(UsageError, match="fields must be"):
        sense_model.predict([], fields=fields)


def test_predict_per_text_returns_one_list_for_each_text(sense_model):
    texts = [{"text": "Dogs bark.", "id": 7}, {"text": "", "id": 7}, {"text": "Run.", "id": 7}]
    groups = list(sense_model.predict_per_text(texts))
    assert [len(group) for group in groups] == [2, 1, 1]
    assert [record for group in groups for record in group] == list(sense_model.predict(texts))


def test_token_list_has_token_offsets_and_multiwords(sense_model):
    records = list(sense_model.predict([TOKENS]))
    assert [(r["id"], r["word"], r["start"], r["end"]) for r in records[:2]] == [
        (1, "ate", 1, 2),
        (1, "ice cream", 2, 4),
    ]
    assert all(" ".join(TOKENS[r["start"] : r["end"]]) == r["word"] for r in records)


def test_token_span_and_word(sense_model):
    (by_span,) = sense_model.predict({"tokens": TOKENS, "start": 7, "end": 8})
    (by_word,) = sense_model.predict([TOKENS], word="bank")
    assert by_span == by_word
    assert (by_span["start"], by_span["synset"]) == (7, "bank.n.01")


def test_token_lemmas_and_tags_are_used(sense_model):
    item = {
        "tokens": ["I", "saw", "wood"],
        "lemmas": [None, "saw", None],
        "tags": ["PRP", "VBP", "NNP"],
    }
    assert [r["lemma"] for r in sense_model.predict(item)] == ["saw"]


@pytest.mark.parametrize(
    "item",
    [
        ["a", 1],
        {"tokens": "a b"},
        {"tokens": ["a"], "tags": []},
        {"tokens": ["a"], "start": 0, "end": 2},
    ],
)
def test_invalid_tokens(sense_model, item):
    with pytest.raises(InputError, match="item 1"):
        list(sense_model.predict([item]))


def test_eval_scores_supersenses(run_cli, raganato_corpus_path, write_file):
    # Another noun.object sense for the four river banks, and for the four financial ones.
    path = write_file("".join(f"d0.s{index}.t0 bank%1:17:00::\n" for index in range(8)))
    result = run_cli("eval", "senses", raganato_corpus_path, "--predictions", path, "-f", "jsonl")
    scores = {r["subset"]: r["f1"] for r in result.records if r["system"] == path.name}
    assert (scores["all"], scores["supersenses"]) == (0, 0.5)
