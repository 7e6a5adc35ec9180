import io
import json
import os
import sys
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

import lexcli
from lexcli.cli.app import run_command

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    @property
    def rows(self):
        return [line.split("\t") for line in self.out.split("\n")[:-1]]


class UnseekableBytes(io.BytesIO):
    def seekable(self):
        return False


class TerminalBuffer(io.StringIO):
    def isatty(self):
        return True


def _run_in_process(*arguments, stdin=b"", terminal=False):
    original_streams = (sys.stdin, sys.stdout, sys.stderr)
    pipe = UnseekableBytes(stdin.encode() if isinstance(stdin, str) else stdin)
    sys.stdin = io.TextIOWrapper(io.BufferedReader(pipe))
    sys.stdout = TerminalBuffer() if terminal else io.StringIO()
    sys.stderr = io.StringIO()
    try:
        status = run_command([*map(str, arguments)])
        return CommandResult(status, sys.stdout.getvalue(), sys.stderr.getvalue())
    finally:
        sys.stdin, sys.stdout, sys.stderr = original_streams


@pytest.fixture(scope="session")
def run_cli():
    """Run a command in this process. `stdin` is a pipe, and with `terminal` stdout is a TTY."""
    return _run_in_process


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    os.environ["LEXCLI_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data_directory():
    if not os.environ.get("LEXCLI_DATA"):
        pytest.skip("needs the public data in LEXCLI_DATA")
    return Path(os.environ["LEXCLI_DATA"])


@pytest.fixture(scope="session")
def pair_model():
    return lexcli.PairModel.load()


@pytest.fixture(scope="session")
def sense_model():
    return lexcli.SenseModel.load()


@pytest.fixture
def write_file(tmp_path):
    def write(content, name="input.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def synthetic_pairs_directory(tmp_path_factory):
    """Splits and vectors of invented words. Within a topic, opposite polarity means antonym."""
    directory = tmp_path_factory.mktemp("synthetic_pairs")
    generator = np.random.default_rng(0)
    vector_lines = []
    rows = []
    for stem in (consonant + vowel for consonant in "bcdfgklm" for vowel in "aeiou"):
        topic_vector = generator.normal(size=8)
        polarities = {stem + suffix: 2 if suffix in "pqr" else -2 for suffix in "pqrstv"}
        for word, polarity in polarities.items():
            vector = [polarity, *topic_vector] + generator.normal(size=9) / 10
            vector_lines.append(f"{word} {' '.join(f'{value:.4f}' for value in vector)}\n")
        for word1, word2 in combinations(polarities, 2):
            rows.append(f"{word1}\t{word2}\t{int(polarities[word1] != polarities[word2])}\n")
    rows = list(generator.permutation(rows))
    (directory / "words.vec").write_text(f"{len(vector_lines)} 9\n" + "".join(vector_lines))
    splits = {"train": rows[:400], "dev": rows[400:500], "test": rows[500:]}
    for split, split_rows in splits.items():
        (directory / f"{split}.tsv").write_text("".join(split_rows))
    return directory


@pytest.fixture(scope="session")
def synthetic_pair_options(synthetic_pairs_directory):
    options = []
    for split in ("train", "dev", "test"):
        options += [f"--{split}", synthetic_pairs_directory / f"{split}.tsv"]
    return [*options, "--vectors", synthetic_pairs_directory / "words.vec"]


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A random one-layer BERT whose vocabulary covers the miniature corpora."""
    import torch
    import transformers

    directory = tmp_path_factory.mktemp("encoder")
    words = "the bank river money of at in a he sat on deposited land financial and up down".split()
    letters = [prefix + letter for prefix in ("", "##") for letter in "abcdefghijklmnopqrstuvwxyz"]
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters])
    vocabulary = {token: token_id for token_id, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(directory)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(vocabulary), intermediate_size=512, **sizes)
    transformers.BertModel(config).save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def raganato_corpus_path(tmp_path_factory):
    """A miniature test set in Raganato's format, with its gold keys beside it."""
    directory = tmp_path_factory.mktemp("banks")
    templates = [
        ("he sat on the bank of the river .", "bank%1:17:01::"),
        ("he deposited money at the bank .", "bank%1:14:00::"),
    ]
    sentences = []
    key_lines = []
    for index, (text, sense_key) in enumerate(templates * 4):
        target = f'<instance id="d0.s{index}.t0" lemma="bank" pos="NOUN">bank</instance>'
        tokens = [target if word == "bank" else f"<wf>{word}</wf>" for word in text.split()]
        sentences.append(f'<sentence id="d0.s{index}">\n' + "\n".join(tokens) + "\n</sentence>\n")
        key_lines.append(f"d0.s{index}.t0 {sense_key}\n")
    xml = (
        f'<?xml version="1.0"?>\n<corpus>\n<text id="d0">\n{"".join(sentences)}</text>\n</corpus>\n'
    )
    (directory / "banks.data.xml").write_text(xml)
    (directory / "banks.gold.key.txt").write_text("".join(key_lines))
    return directory / "banks.data.xml"
