import json
import pickle

import numpy as np
import pytest

import lexcli
from lexcli.errors import InputError
from lexcli.senses.inventory import (
    MODERN_SENSES_PATH,
    load_modern_senses,
    read_inventories,
)
from lexcli.senses.inventory_scoring import list_shipped_definitions
from lexcli.senses.prototypes import compute_digest

GLOSSARY = (
    "id\tlemma\tpos\tgloss\texamples\n"
    "pod\tpod\tnoun\ta group of containers that run together on a server\t"
    "The scheduler restarted the pod on another node.|Each pod has its own network address.\n"
    "hedge\thedge\tverb\tsend a duplicate network request to another server to cut latency\t\n"
    "frob\tfrob\tverb\t\tShe frobbed the settings.\n"
    "canary\tcanary deploy\tnoun\ta release to a few users first\t\n"
    "k8s\tK8s\tnoun\ta container orchestrator\t\n"
    "zorblat\tZorblat\tnoun\tour billing service\t\n"
    "tamarin\ttamarin\tnoun\ta software tool that verifies security protocols\t\n"
)
POD_TEXT = "The pod crashed, so the cluster moved its containers to a new server."


@pytest.fixture(scope="module")
def glossary_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("inventory") / "glossary.tsv"
    path.write_text(GLOSSARY)
    return path


@pytest.fixture(scope="module")
def glossary_model(glossary_path):
    return lexcli.SenseModel.load(inventory=[glossary_path], wordnet_only=True)


def predict_ids(model, text, word=None):
    records = model.predict([text], word, fields=["word", "sense_id"])
    return {record["word"]: record["sense_id"] for record in records}


@pytest.mark.parametrize(
    "text, word, lemma, expected_id",
    [
        (POD_TEXT, "pod", "pod", "pod"),
        ("She opened the pod and ate the green peas.", "pod", "pod", "pod%1:20:"),
        ("The client hedges slow requests across two servers.", "hedges", "hedge", "hedge"),
        ("They are frobbing the dials.", "frobbing", "frob", "frob"),
        ("We ran two canary deploys today.", "canary deploys", "canary deploy", "canary"),
        ("We run it on k8s now.", "k8s", "K8s", "k8s"),
        ("The invoice came from Zorblat today.", "Zorblat", "zorblat", "zorblat"),
        ("We ran tamarin to verify the encryption protocol.", "tamarin", "tamarin", "tamarin"),
        ("The tamarin is a small monkey of the forest.", "tamarin", "tamarin", "tamarin%1:05:"),
    ],
)
def test_inventory_senses_compete_with_wordnet(glossary_model, text, word, lemma, expected_id):
    for requested_word in (None, lemma):
        sense_id = predict_ids(glossary_model, text, requested_word)[word]
        assert sense_id.startswith(expected_id) if "%" in expected_id else sense_id == expected_id


def test_record_of_an_inventory_sense(run_cli, glossary_path):
    result = run_cli("wsd", POD_TEXT, "--word", "pod", "--inventory", glossary_path, "-f", "jsonl")
    (record,) = result.records
    assert (record["sense_key"], record["synset"], record["pos"]) == (None, None, "noun")
    assert record["gloss"].startswith("a group of containers")
    assert record["reason"] == "not in WordNet: pod of the inventory"
    assert lexcli.wsd(POD_TEXT, "pod", inventory=glossary_path) == [record]


def test_pickled_model_keeps_its_senses_without_their_file(write_file):
    path = write_file(GLOSSARY, "glossary.tsv")
    pickled_model = pickle.dumps(lexcli.SenseModel.load(inventory=path, wordnet_only=True))
    path.unlink()
    model = pickle.loads(pickled_model)
    assert predict_ids(model, POD_TEXT)["pod"] == "pod"
    assert not model.list_senses("selfie")


def test_list_senses_includes_the_inventory(glossary_model):
    first, *_, last = glossary_model.list_senses("pods", "noun")
    assert (first["synset"], first["supersense"]) == ("pod.n.01", "noun.plant")
    assert (last["sense_key"], last["count"], len(last["examples"])) == (None, None, 2)


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.csv", 'Term;Definition;Example 1;Example 2\r\nPod Set;"a; b";One.;Two.\r\n'),
        ("a.json", '[{"word": "Pod Set", "gloss": "a; b",\n "examples": "One.|Two."}]'),
        ("a.txt", "My terms\n\nlemma\tpos\tgloss\texamples\nPod Set\tn.\ta; b\tOne. | Two.\n"),
        (
            "a.jsonl",
            json.dumps({"lemma": "Pod Set", "gloss": "a; b", "examples": ["One.", "Two."]}),
        ),
    ],
)
def test_file_formats(write_file, name, content):
    (sense,) = read_inventories([write_file(content, name)])
    assert sense[:5] == ("a:pod_set.noun.1", "pod_set", "noun", "a; b", ("One.", "Two."))


@pytest.mark.parametrize(
    "content, message",
    [
        ("pod\ta group\n", ":1: an inventory needs a header"),
        ("lemma,gloss\n", "has no senses"),
        ("lemma,gloss\npod,\n", ":2: 'pod' has neither"),
        ("lemma,gloss\n,a group\n", ":2: `lemma` is missing"),
        ("lemma,gloss\npod,a group, or set\n", ":2: the row has 3 fields"),
        ("lemma,pos,gloss\npod,thing,a group\n", ":2: pos 'thing' is not"),
        ("id,lemma,gloss\n1,pod,a group\n1,pod,a set\n", ":3: 'pod' already has"),
        ('{"lemma": "pod", "examples": [1]}\n', ":1: `examples` must be a string"),
        (f"lemma,gloss\n{'a' * 81},a group\n", ":2: `lemma` has 81 characters"),
    ],
)
def test_invalid_inventory_names_its_line(write_file, content, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        lexcli.SenseModel.load(inventory=[write_file(content)])


@pytest.mark.parametrize(
    "text, word, is_modern",
    [
        ("We moved the backups to the cloud to save on servers.", "cloud", True),
        ("A dark cloud covered the sun before the rain.", "cloud", False),
        ("His dance video went viral on the internet.", "viral", True),
        ("The doctor said that it was a viral infection.", "viral", False),
        ("They took selfies on the bridge.", "selfies", True),
    ],
)
def test_modern_senses_are_on_by_default(sense_model, text, word, is_modern):
    assert predict_ids(sense_model, text)[word].startswith("modern:") == is_modern
    (record,) = lexcli.wsd(text, word, wordnet_only=True, fields=["sense_id"])
    assert "modern" not in str(record["sense_id"])


def test_user_senses_replace_the_modern_senses_of_their_lemma(glossary_path):
    model = lexcli.SenseModel.load(inventory=glossary_path)
    records = model.list_senses("pod", fields=["sense_id", "sense_key"])
    assert [record["sense_id"] for record in records if not record["sense_key"]] == ["pod"]
    assert model.list_senses("selfie")


def test_key_format_refuses_an_inventory(run_cli, glossary_path):
    result = run_cli("wsd", POD_TEXT, "--inventory", glossary_path, "-f", "key")
    assert result.status == 2 and "remove --inventory" in result.err


def test_calibration_of_the_default_network_is_neutral():
    scorer = lexcli.SenseModel.load().scorer
    scorer.prototype_encoder.precomputed_vectors = {}  # as for any other network
    assert abs(scorer._inventory_scorer._calibration_bias) < 0.2


def test_raganato_xml_and_key_output_leave_out_modern_senses(run_cli):
    words = "we moved the backups from our servers to the"
    tokens = "".join(f"<wf>{word}</wf>" for word in words.split())
    instance = '<instance id="t0" lemma="cloud" pos="NOUN">cloud</instance>'
    xml = f'<corpus><sentence id="s0">{tokens}{instance}</sentence></corpus>'
    assert run_cli("wsd", "-f", "jsonl", stdin=xml).records[0]["sense_key"].startswith("cloud%")
    assert "cloud%" in run_cli("wsd", f"{words} cloud", "--word", "cloud", "-f", "key").out


def test_modern_senses_are_a_valid_inventory():
    senses = load_modern_senses()
    assert len({sense.id for sense in senses}) == len(senses) >= 1000
    assert [s[:5] for s in read_inventories([MODERN_SENSES_PATH])] == [s[:5] for s in senses]


def test_precomputed_prototypes_are_current(sense_model, tmp_path):
    encoder = sense_model.scorer.prototype_encoder
    senses = list(list_shipped_definitions(sense_model.scorer.table))
    missing_digests = set(map(compute_digest, senses)) - encoder.precomputed_vectors.keys()
    assert not missing_digests, "run lexcli data modern"
    encoder.save_prototypes(senses[:1], tmp_path / "prototypes.npz")
    computed = np.load(tmp_path / "prototypes.npz")["vectors"].ravel().astype(float)
    shipped = encoder.precomputed_vectors[compute_digest(senses[0])].ravel()
    assert np.corrcoef(computed, shipped)[0, 1] > 0.98
