"""Parsers of word embedding files. Formats are detected by content: suffixes are unreliable.

A text file has a word and its components on each line, after an optional "count dimension" header
(word2vec and fastText `.vec` have one, GloVe does not). A binary file has that header, then each
word followed by a space and little-endian float32 components.
"""

import gzip
import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from lexcli.errors import InputError, MissingExtraError
from lexcli.storage.arrays import Array

FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_MAX_LINE_SIZE = 1 << 20  # bytes
_MAX_WORD_SIZE = 1000  # bytes
# An optional byte order mark, and an optional header line.
_PREAMBLE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:[ \t]*(\d{1,10}) +([1-9]\d{0,4})[ \t]*(?:\r*\n|\r|\Z))?"
)
_NUMBERS = re.compile(rb"[-+.\deE ]+")

VectorRows = Iterator[tuple[str, Array]]


class FastTextModel(Protocol):
    """The methods that lexcli uses of the `fasttext` package's model."""

    def get_words(self, *, on_unicode_error: str) -> list[str]:
        """Return the vocabulary, most frequent word first."""

    def get_word_vector(self, word: str) -> Array:
        """Return the vector of any word, composed from its subwords."""


@contextmanager
def open_decompressed(path: Path) -> Iterator[io.BufferedReader]:
    """Open `path`, decompressing it if it is gzipped or a zip with one large member."""
    with ExitStack() as stack:
        stream: Any = stack.enter_context(path.open("rb"))
        if stream.peek().startswith(b"\x1f\x8b"):
            stream = stack.enter_context(gzip.open(stream))
        elif stream.peek().startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            large_names = [name for name, size in sizes.items() if size * 20 > max(sizes.values())]
            if len(large_names) != 1:
                raise InputError(
                    f"{path} contains {len(large_names)} files: extract the vector file"
                )
            stream = stack.enter_context(archive.open(large_names[0]))
        yield io.BufferedReader(stream, _MAX_LINE_SIZE)


def read_vector_rows(stream: io.BufferedReader, name: str) -> tuple[VectorRows, int | None]:
    """Parse a text or binary embedding file.

    Args:
        stream: The result of `open_decompressed`.
        name: The file name for error messages.

    Returns:
        An iterator of words with their vectors, and the row count if a header declares it.

    Raises:
        InputError: The file is in another format or, during iteration, is malformed or truncated.
    """
    head = stream.peek()
    if re.match(rb"\s*<(!doctype|html|head|\?xml)", head, re.IGNORECASE):
        raise InputError(f"{name} is an HTML page, not word vectors: download the file itself")
    if head.startswith(b"version https://git-lfs."):
        raise InputError(
            f"{name} is a Git LFS pointer, not word vectors: run `git lfs pull` in its repository"
        )
    preamble = _PREAMBLE.match(head)
    assert preamble  # the pattern matches the empty string
    stream.read(preamble.end())
    newline = b"\n" if b"\n" in head else b"\r"
    fields = head[preamble.end() :].lstrip().partition(newline)[0].split()
    lines = _read_lines(stream, newline)
    if not preamble[1]:
        return _parse_text_rows(lines, len(fields) - 1, None, name), None
    row_count, dimension = map(int, preamble.groups())
    if len(fields) >= dimension and _NUMBERS.fullmatch(b" ".join(fields[-dimension:])):
        return _parse_text_rows(lines, dimension, row_count, name), row_count
    return _parse_binary_rows(stream, dimension, name), row_count


def _read_lines(stream: io.BufferedReader, newline: bytes) -> Iterator[bytes]:
    # Only text streams split at CR. Latin-1 preserves every byte.
    with io.TextIOWrapper(stream, "latin-1", newline=newline.decode()) as text:
        while line := text.readline(_MAX_LINE_SIZE):
            yield line.encode("latin-1")


def _parse_text_rows(
    lines: Iterator[bytes], dimension: int, declared_count: int | None, name: str
) -> VectorRows:
    row_count = 0
    for line_number, line in enumerate(lines, 1 if declared_count is None else 2):
        if line.isspace():
            continue
        row_count += 1
        is_terminated = line.endswith((b"\n", b"\r"))
        fields = line.rsplit(None, dimension)  # from the right, since a word may contain spaces
        try:
            vector = np.array(fields[-dimension:], np.float32)
        except ValueError:
            vector = np.zeros(0, np.float32)
        if dimension < 1 or len(vector) != dimension or not np.isfinite(vector).all():
            cause = "is not" if is_terminated else "is cut off before the end of"
            raise InputError(
                f"{name}:{line_number}: the line {cause} a word and {dimension} numbers"
            )
        if not is_terminated and row_count < (declared_count or 0):
            raise InputError(
                f"{name}:{line_number}: cut off at word {row_count:,} of {declared_count:,}: "
                "download it again"
            )
        yield b"".join(fields[:-dimension]).decode(errors="replace").strip(), vector


def _parse_binary_rows(stream: io.BufferedReader, dimension: int, name: str) -> VectorRows:
    while True:
        word = b""
        while (byte := stream.read(1)) not in (b" ", b"") and len(word) < _MAX_WORD_SIZE:
            word += byte
        if not byte and not word.strip():
            return
        vector = stream.read(4 * dimension)
        if len(vector) < 4 * dimension:
            raise InputError(f"{name} is cut off in the middle of a vector: download it again")
        yield word.decode(errors="replace").strip(), np.frombuffer(vector, "<f4")


def read_spacy_rows(path: Path) -> tuple[VectorRows, int]:
    """Read the vectors of a spaCy model's directory or wheel, without running any of its code.

    Returns:
        An iterator of words with their vectors, most frequent word first, and the row count.
    """
    try:
        from spacy.vocab import Vocab
    except ImportError as error:
        raise MissingExtraError("spacy", "spacy") from error
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = path
        if not path.is_dir():
            directory = Path(temporary_directory)
            with zipfile.ZipFile(path) as wheel:
                wheel.extractall(
                    directory, [name for name in wheel.namelist() if "/vocab/" in name]
                )
        key_table_path = next(directory.rglob("key2row"), None)
        if not key_table_path:
            raise InputError(f"{path} is not a spaCy model with vectors")
        vocab = Vocab().from_disk(key_table_path.parent, exclude=["lookups"])
    rows = vocab.vectors.key2row
    return ((vocab.strings[key], vocab.vectors.data[row]) for key, row in rows.items()), len(rows)


def load_fasttext(stream: io.BufferedReader, path: Path) -> FastTextModel:
    """Load the binary fastText model at `path`, whose decompressed content is `stream`."""
    try:
        import fasttext
    except ImportError as error:
        raise MissingExtraError("fasttext", "fasttext") from error
    with tempfile.TemporaryDirectory() as temporary_directory, path.open("rb") as file:
        model_path = path
        if file.read(4) != FASTTEXT_MAGIC:  # the library reads only uncompressed files
            model_path = Path(temporary_directory, "model.bin")
            with model_path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        try:
            model: FastTextModel = fasttext.load_model(str(model_path))
        except (ValueError, MemoryError) as error:
            raise InputError(f"{path} is a corrupt or truncated fastText model") from error
    return model
