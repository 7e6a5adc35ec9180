import gzip
import warnings

import numpy as np
import pytest

from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.identifiers import IDENTIFIERS_PATH, get_ili, get_offset, get_supersense

SAMPLED_SYNSETS = range(0, 117_659, 97)
MAP_PATH = "ili/ili-map-pwn30.tab.gz"


@pytest.fixture(scope="module")
def map_path(data_directory):
    if not (data_directory / MAP_PATH).exists():
        pytest.skip(f"needs {MAP_PATH} in LEXCLI_DATA")
    return data_directory / MAP_PATH


def test_offsets_and_supersenses_equal_nltk(data_directory):
    import nltk
    from nltk.corpus.reader import WordNetCorpusReader

    nltk.data.path.insert(0, str(data_directory / "nltk_data"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        reader = WordNetCorpusReader(nltk.data.find("corpora/wordnet.zip/wordnet/"), None)
    for synset in SAMPLED_SYNSETS:
        expected = reader.synset(load_wordnet().get_synset_name(synset))
        assert get_offset(synset) == f"{expected.offset():08d}-{expected.pos()}"
        assert get_supersense(synset) == expected.lexname()


def test_every_ili_equals_the_source_map(map_path):
    with gzip.open(map_path, "rt") as file:
        expected = {offset: ili for ili, offset in map(str.split, file)}
    assert {get_offset(synset): get_ili(synset) for synset in range(len(expected))} == expected


def test_shipped_table_equals_the_builder_output(map_path, run_cli, tmp_path):
    assert run_cli("data", "identifiers", map_path, tmp_path / "table.npz").status == 0
    with np.load(tmp_path / "table.npz") as built, np.load(IDENTIFIERS_PATH) as shipped:
        assert all(np.array_equal(built[name], shipped[name]) for name in shipped.files)
