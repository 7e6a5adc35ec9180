"""Named arrays in an uncompressed `.npz` file, with no pickles. Strings are UTF-8 lines."""

import io
import mmap
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexcli.errors import ModelError
from lexcli.storage.filesystem import write_file_atomically
from lexcli.storage.model_directory import VerifiedPath, is_shipped

Array = NDArray[Any]
_ZIP_HEADER = struct.Struct("<26xHH")  # ends with the lengths of a member's name and extra field
_MAX_NPY_HEADER_SIZE = 4096
_MIN_MAPPED_SIZE = 1 << 19  # bytes; each mapping holds a file descriptor
# zipfile raises RuntimeError for unknown flags and versions.
_READ_ERRORS = (
    OSError,
    ValueError,
    KeyError,
    EOFError,
    RuntimeError,
    struct.error,
    zipfile.BadZipFile,
    zlib.error,
)


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write `arrays` to the `.npz` file `path` atomically."""
    with write_file_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, **arrays)


def _map_member(path: Path, member: zipfile.ZipInfo) -> Array:
    """Return the array in an uncompressed zip `member`, backed by a copy-on-write mapping."""
    with path.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    field_lengths = _ZIP_HEADER.unpack_from(mapping, member.header_offset)
    start = member.header_offset + _ZIP_HEADER.size + sum(field_lengths)
    content = memoryview(mapping)[start : start + member.file_size]
    if not isinstance(path, VerifiedPath) and zlib.crc32(content) != member.CRC:
        raise ValueError(f"{member.filename} does not match its checksum")
    header = io.BytesIO(content[:_MAX_NPY_HEADER_SIZE])
    np.lib.format.read_magic(header)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(header)
    array = np.frombuffer(content[header.tell() :], dtype)
    return np.require(array.reshape(shape, order="F" if is_fortran else "C"), requirements="A")


class ArrayFile:
    """An `.npz` file that is opened for each access, so threads and forks can share it.

    The large arrays of shipped files are memory-mapped.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def _open_archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self._path) as archive:
                yield archive
        except _READ_ERRORS as error:
            raise ModelError(f"{self._path} is damaged ({error}): get a fresh copy") from error

    def __contains__(self, name: str) -> bool:
        with self._open_archive() as archive:
            return f"{name}.npy" in archive.namelist()

    def __getitem__(self, name: str) -> Array:
        with self._open_archive() as archive:
            member = archive.getinfo(f"{name}.npy")
            is_stored = member.compress_type == zipfile.ZIP_STORED
            if is_stored and member.file_size >= _MIN_MAPPED_SIZE and is_shipped(self._path):
                return _map_member(self._path, member)
            with archive.open(member) as file:
                return np.asarray(np.lib.format.read_array(file, allow_pickle=False))


def pack_strings(strings: Iterable[str]) -> Array:
    """Return `strings` as a uint8 array of newline-terminated UTF-8 lines."""
    return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)


def unpack_strings(packed: Array) -> list[str]:
    """Invert `pack_strings`."""
    return str(packed.data, "utf-8").split("\n")[:-1]


class PackedStrings:
    """Random access to the output of `pack_strings`, which is decoded lazily."""

    def __init__(self, packed: Array) -> None:
        self._bytes = packed.data
        self._line_ends = np.concatenate([[-1], np.flatnonzero(packed == ord("\n"))]).data

    def __getitem__(self, index: int) -> str:
        return str(self._bytes[self._line_ends[index] + 1 : self._line_ends[index + 1]], "utf-8")


def quantize_rows(rows: Array, limit: int = 127) -> tuple[Array, Array]:
    """Return `rows` as int8 in [-limit, limit], and the dequantization scale of each row."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12).astype(np.float32) / limit
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def encode_pairs(first_ids: Array, second_ids: Array) -> Array:
    """Return one sortable int64 code for each unordered pair of 32-bit ids."""
    high_bits = np.minimum(first_ids, second_ids).astype(np.int64) << 32
    return np.asarray(high_bits | np.maximum(first_ids, second_ids))
