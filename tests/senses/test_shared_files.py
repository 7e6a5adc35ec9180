"""The files that all sense models share: the phrase counts and their manifest."""

import shutil

import numpy as np
import pytest

from lexcli.datasets.builders.phrase_counts import count_phrases
from lexcli.errors import ModelError
from lexcli.io.passages import join_tokens
from lexcli.senses import shared_files
from lexcli.senses.multiwords import PHRASE_COUNTS_FILE
from lexcli.senses.shared_files import get_shared_path
from lexcli.types import PROPER_NAME
from lexcli.wordnet.database import create_sense_tag, load_wordnet


@pytest.fixture
def shared_directory(tmp_path, monkeypatch):
    directory = shutil.copytree(shared_files.SHARED_DIRECTORY, tmp_path / "shared")
    monkeypatch.setattr(shared_files, "SHARED_DIRECTORY", directory)
    return directory


def test_phrase_counts_exclude_names_and_verb_only_documents(sense_model, tmp_path):
    noun_tag = create_sense_tag(["interest_rate%1:21:00::"])
    verb_tag = create_sense_tag(["eat%2:34:00::"])
    separate_words = [(word, {"pos": "noun"}) for word in ("interest", "rate")]
    sentences = {
        "full.s1": [("interest rates", noun_tag)],
        "full.s2": [("interest rate", noun_tag)],
        "full.s3": separate_words,
        "full.s4": [("Interest Rate", {"pos": PROPER_NAME})],
        "verbs.s1": [("eat", verb_tag), *separate_words],
    }
    passages = [join_tokens(tokens, sentence_id) for sentence_id, tokens in sentences.items()]
    count_phrases(passages, sense_model.window_tokenizer, tmp_path / "phrases.npz")
    with np.load(tmp_path / "phrases.npz") as counts:
        assert [load_wordnet().lemmas[i] for i in counts["lemmas"]] == ["interest_rate"]
        assert (counts["joined"].tolist(), counts["apart"].tolist()) == ([2], [1])


def test_shipped_phrase_counts_equal_the_builder_output(data_directory, run_cli, tmp_path):
    output_path = tmp_path / PHRASE_COUNTS_FILE
    assert run_cli("data", "phrases", output_path).status == 0
    with np.load(output_path) as built, np.load(get_shared_path(PHRASE_COUNTS_FILE)) as shipped:
        assert all(np.array_equal(built[name], shipped[name]) for name in shipped.files)
    assert not (tmp_path / "manifest.json").exists()


def test_modified_shared_file_is_refused(shared_directory):
    get_shared_path(PHRASE_COUNTS_FILE).write_bytes(b"modified")
    with pytest.raises(ModelError, match=f"{PHRASE_COUNTS_FILE} does not match its checksum"):
        get_shared_path(PHRASE_COUNTS_FILE)
