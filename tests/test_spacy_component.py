import importlib
import tomllib
from pathlib import Path

import pytest

spacy = pytest.importorskip("spacy")

TEXT = "They ate ice cream on the river bank.\n\nThe pod crashed, so the cluster restarted it."
GLOSSARY = "id,lemma,gloss\npod,pod,a group of containers that run on a server in a cluster\n"


@pytest.fixture(scope="module", autouse=True)
def load_entry_point():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    module_name, name = project["entry-points"]["spacy_factories"]["lexcli_wsd"].split(":")
    assert callable(getattr(importlib.import_module(module_name), name))


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("lexcli_wsd")
    return nlp


def list_sense_ids(doc):
    return [(span.text, span._.sense_id) for span in doc.spans["lexcli_wsd"]]


def test_attributes_are_set_on_tokens_and_spans(nlp, sense_model):
    doc = nlp(TEXT)
    assert [token.text for token in doc] == [token.text for token in nlp.make_doc(TEXT)]
    assert (doc[7]._.synset, doc[0]._.synset) == ("bank.n.01", None)
    assert doc[2:4]._.sense_key == doc[3]._.sense_key == "ice_cream%1:13:00::"
    records = sense_model.predict(TEXT, fields=["word", "sense_id"])
    assert list_sense_ids(doc) == [(record["word"], record["sense_id"]) for record in records]
    assert not nlp("").spans["lexcli_wsd"]


def test_lemmas_and_tags_of_the_pipeline_are_used(nlp):
    words = ["I", "saw", "wood"]
    tags = ["PRON", "VERB", "PROPN"]
    doc = nlp(spacy.tokens.Doc(nlp.vocab, words=words, lemmas=words, pos=tags))
    assert [token._.synset for token in doc] == [None, "saw.v.01", None]


def test_pipe_in_processes_equals_single_calls(nlp):
    texts = [TEXT, "Dogs bark.", "We took selfies."]
    docs = nlp.pipe(texts, n_process=2, batch_size=2)
    assert list(map(list_sense_ids, docs)) == [list_sense_ids(nlp(text)) for text in texts]


def test_saved_pipeline_contains_its_inventory(write_file, tmp_path):
    path = write_file(GLOSSARY, "glossary.csv")
    nlp = spacy.blank("en")
    nlp.add_pipe("lexcli_wsd", config={"inventory": [str(path)]})
    nlp.to_disk(tmp_path / "pipeline")
    path.unlink()
    assert ("pod", "pod") in list_sense_ids(spacy.load(tmp_path / "pipeline")(TEXT))
