import gzip
import io
import os
import zipfile

import numpy as np
import pytest

from lexcli.datasets.embeddings import load_embeddings
from lexcli.errors import InputError
from lexcli.training.pairs.embeddings import open_vectors

ROWS = {
    b"Hot": [9, 9],
    b"hot": [1, -2],
    b"new york": [0.5, 0],
    b"a\xc2\xa0b": [3, 4],
    b"\xff": [5, 6],
}
GLOVE = b"".join(word + f" {x} {y} \n".encode() for word, (x, y) in ROWS.items())
TEXT = b"5 2\n" + GLOVE
BINARY = b"5 2\n" + b"".join(
    word.replace(b" ", b"_") + b" " + np.array(row, "<f4").tobytes() + b"\n"
    for word, row in ROWS.items()
)


def compress_as_zip(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("words.vec", content)
    return buffer.getvalue()


@pytest.mark.parametrize("compress", [bytes, gzip.compress, compress_as_zip])
@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        GLOVE,
        BINARY,
        b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + GLOVE,
        TEXT.replace(b"\n", b"\r"),
        GLOVE.replace(b"\n", b"\r"),
    ],
)
def test_every_format_gives_the_same_vectors(write_file, content, compress):
    vectors = load_embeddings(write_file(compress(content), "words.bin"))
    assert vectors.words[:3] == ["hot", "new_york", "a_b"]
    assert vectors.get_vectors(vectors.words).tolist() == [[1, -2], [0.5, 0], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    "content, message",
    [
        (b"\n<!DOCTYPE html><html>", "an HTML page"),
        (TEXT[:-4], ":6: the line is cut off"),
        (b"3 2\nhot 1 2\ncold 3 4.1", ":3: cut off at word 2 of 3"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (TEXT[:-4].replace(b"\n", b"\r"), ":6: the line is cut off"),
        (BINARY[:-4], "cut off in the middle"),
        (gzip.compress(TEXT)[:-10], "cut off"),
        (compress_as_zip(TEXT)[:-30], "cut off"),
        (GLOVE + b"cold 1 x\n", ":6: the line is not a word and 2 numbers"),
        (b"", "has no vectors"),
    ],
)
def test_invalid_file_error_names_the_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        load_embeddings(write_file(content))


def test_file_is_parsed_again_only_when_modified(write_file, monkeypatch):
    path = write_file(TEXT)
    load_embeddings(path)
    with monkeypatch.context() as patch:
        patch.delattr("lexcli.datasets.embeddings.open_decompressed")
        assert load_embeddings(path).get_vectors(["hot"]).tolist() == [[1, -2]]
    assert load_embeddings(write_file("cold 7 8\n")).words == ["cold"]


@pytest.mark.parametrize("content", [TEXT, BINARY])
def test_overcounting_header_warns_on_each_load(write_file, content, monkeypatch):
    warnings = []
    monkeypatch.setattr(
        "lexcli.datasets.embeddings.log.warning", lambda *args: warnings.append(args)
    )
    path = write_file(b"9" + content[1:])
    assert [len(load_embeddings(path).words) for _ in range(2)] == [4, 4]
    assert [arguments[1:] for arguments in warnings] == [(path, 5, 9)] * 2


def test_cache_is_keyed_by_content(write_file):
    path = write_file("hot 1 2\n")
    file_status = path.stat()
    load_embeddings(path)
    os.utime(write_file("wet 1 2\n"), ns=(file_status.st_atime_ns, file_status.st_mtime_ns))
    assert load_embeddings(path).words == ["wet"]


def test_encoder_embeds_out_of_vocabulary_words(tiny_encoder):
    embeddings = open_vectors(str(tiny_encoder), "cpu")
    assert embeddings.get_vectors(["river_bank", "blorft"]).shape == (2, 32)


def test_fasttext_gives_unknown_words_their_subword_vectors(write_file, tmp_path):
    fasttext = pytest.importorskip("fasttext")
    text = write_file("hot cold big large\n" * 50)
    # Each thread initialises a tenth of the vectors, so fewer would leave some uninitialised.
    model = fasttext.train_unsupervised(str(text), dim=4, bucket=50, lr=0, thread=11, verbose=0)
    model.save_model(str(tmp_path / "model.bin"))
    vectors = load_embeddings(write_file(gzip.compress((tmp_path / "model.bin").read_bytes())))
    assert "hot" in vectors.words
    assert np.array_equal(vectors.get_vectors(["hotter"])[0], model.get_word_vector("hotter"))
