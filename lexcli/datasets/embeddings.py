"""Word embeddings from a file. The first load parses it into a cache that later loads mmap."""

import logging
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexcli.datasets.embedding_files import (
    FASTTEXT_MAGIC,
    FastTextModel,
    VectorRows,
    load_fasttext,
    open_decompressed,
    read_spacy_rows,
    read_vector_rows,
)
from lexcli.errors import InputError
from lexcli.progress import track_progress
from lexcli.storage.arrays import Array, ArrayFile, pack_strings, save_arrays, unpack_strings
from lexcli.storage.digests import digest_path
from lexcli.storage.filesystem import get_cache_path, write_file_atomically
from lexcli.wordnet.normalization import normalize_form

log = logging.getLogger("lexcli")


class WordEmbeddings(NamedTuple):
    """A vocabulary of normalized words in file order, and a function from words to a matrix."""

    words: list[str]
    get_vectors: Callable[[Sequence[str]], Array]
    has_open_vocabulary: bool = False  # whether `get_vectors` accepts words that are not in `words`


def load_embeddings(path: Path) -> WordEmbeddings:
    """Load a word2vec, GloVe or fastText file, or the vectors of a spaCy directory or wheel.

    Raises:
        InputError: The file is empty, malformed or truncated.
        MissingExtraError: The format needs a package that is not installed.
    """
    index_path = get_cache_path("vectors", digest_path(path), ".npz")
    if index_path.exists() and index_path.with_suffix(".f32").exists():
        return _read_cache(path, index_path)
    try:
        if path.is_dir() or path.suffix == ".whl":
            _write_cache(*read_spacy_rows(path), path, index_path)
        else:
            with open_decompressed(path) as stream:
                if stream.peek().startswith(FASTTEXT_MAGIC):
                    return _wrap_fasttext(load_fasttext(stream, path))
                _write_cache(*read_vector_rows(stream, str(path)), path, index_path)
    except (EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is cut off or corrupt ({error}): download it again") from error
    return _read_cache(path, index_path)


def _wrap_fasttext(model: FastTextModel) -> WordEmbeddings:
    forms = map(normalize_form, model.get_words(on_unicode_error="replace"))
    return WordEmbeddings(
        list(dict.fromkeys(forms)),
        lambda words: np.array([model.get_word_vector(word) for word in words]),
        has_open_vocabulary=True,
    )


def _read_cache(path: Path, index_path: Path) -> WordEmbeddings:
    arrays = ArrayFile(index_path)
    row_count, declared_count = arrays["counts"].tolist()
    if row_count < declared_count:
        log.warning(
            "%s has %d vectors, but its header declares %d", path, row_count, declared_count
        )
    rows = dict(zip(unpack_strings(arrays["words"]), arrays["rows"].tolist(), strict=True))
    matrix = np.memmap(index_path.with_suffix(".f32"), np.float32, "r").reshape(-1, arrays["width"])
    return WordEmbeddings(list(rows), lambda words: np.array(matrix[[rows[w] for w in words]]))


def _write_cache(
    rows: VectorRows, declared_count: int | None, path: Path, index_path: Path
) -> None:
    """Store one vector per normalized form: that of the identical spelling, or else the first."""
    row_by_form: dict[str, int] = {}
    exact_forms: set[str] = set()
    read_count = 0
    written_count = 0
    with (
        write_file_atomically(index_path.with_suffix(".f32")) as temporary_path,
        temporary_path.open("wb") as file,
    ):
        for word, vector in track_progress(rows, f"Reading {path.name}", declared_count):
            read_count += 1
            form = normalize_form(word)
            if form and (form not in row_by_form or (form == word and form not in exact_forms)):
                row_by_form[form] = written_count
                written_count += 1
                file.write(np.nan_to_num(vector).astype(np.float32).tobytes())
                if form == word:
                    exact_forms.add(form)
        if not row_by_form:
            raise InputError(f"{path} has no vectors: download it again")
    arrays = {
        "words": pack_strings(row_by_form),
        "rows": np.array(list(row_by_form.values())),
        "width": np.array(len(vector)),
        "counts": np.array([read_count, declared_count or read_count]),
    }
    save_arrays(index_path, arrays)
