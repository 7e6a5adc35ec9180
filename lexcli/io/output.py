"""Output destinations: their suffixes, overwrite checks, and opening."""

import gzip
import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from lexcli.errors import UsageError
from lexcli.storage.filesystem import name_write_errors, write_file_atomically

_UNSUPPORTED_COMPRESSION_SUFFIXES = frozenset(
    """
    .7z .br .bz .bz2 .bzip2 .gzip .lz .lz4 .lzma .lzo .rar .snappy .sz .tar .tbz .tbz2 .tgz .txz
    .xz .z .zip .zst .zstd
    """.split()
)
_DESCRIPTOR_DIRECTORY = re.compile(r"/dev/fd|/proc/\d+(/task/\d+)?/fd")
_MAX_SYMLINK_DEPTH = 40  # Linux's limit


def get_format_suffix(path: Path) -> str:
    """Return the lowercase suffix of an output path, ignoring `.gz`.

    Raises:
        UsageError: The suffix names an unsupported compression.
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNSUPPORTED_COMPRESSION_SUFFIXES:
        raise UsageError(f"-o {path}: lexcli does not write {suffix}: use .gz to compress")
    return suffix


def stat_regular_file(path: Path | str | None, stream: TextIO | None) -> os.stat_result | None:
    """Return the status of `path`, or of `stream` for None or "-", if it is a regular file."""
    with suppress(OSError, ValueError):
        if path is not None and str(path) != "-":
            status = os.stat(path)
        elif stream is not None:
            status = os.fstat(stream.fileno())
        else:
            return None
        if stat.S_ISREG(status.st_mode):
            return status
    return None


def refuse_to_overwrite(output: Path | None, inputs: Iterable[Path | str | None]) -> None:
    """Raise UsageError if `output` is one of `inputs`. None and "-" are the standard streams."""
    output_status = stat_regular_file(output, sys.stdout)
    if output_status is None:
        return
    for input_path in inputs:
        input_status = stat_regular_file(input_path, sys.stdin)
        if input_status and os.path.samestat(input_status, output_status):
            name = output or input_path or "standard output"
            raise UsageError(f"{name} is also the input: write to another file")


def refuse_existing_files(paths: Iterable[Path], *, force: bool) -> None:
    """Raise UsageError if one of `paths` exists, unless `force` is set."""
    existing_paths = [str(path) for path in paths if os.path.lexists(path)]
    if existing_paths and not force:
        raise UsageError(f"refusing to replace {', '.join(existing_paths)} without --force")


def check_destination(output: Path | None, inputs: Iterable[Path | str | None]) -> None:
    """Raise UsageError if `output` is a directory, a closed file descriptor or one of `inputs`."""
    if output is not None and str(output) != "-":
        if output.is_dir():
            raise UsageError(f"-o {output} is a directory: give a file name")
        if _find_descriptor_link(output) and not output.exists():
            raise UsageError(f"-o {output}: the file descriptor is not open")
    refuse_to_overwrite(output, inputs)


def _find_descriptor_link(path: Path) -> Path | None:
    """Return the entry of a file descriptor directory that `path` links to, if any."""
    for _ in range(_MAX_SYMLINK_DEPTH):
        path = path.parent.resolve() / path.name
        if _DESCRIPTOR_DIRECTORY.fullmatch(str(path.parent)):
            return path
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _open_descriptor(link: Path) -> TextIO:
    """Open a descriptor without truncating. A duplicate shares the shell's file offset."""
    if link.is_relative_to("/dev/fd") or link.is_relative_to(Path("/proc/self").resolve()):
        return open(os.dup(int(link.name)), "w", encoding="utf-8", newline="")
    return open(link, "a", encoding="utf-8", newline="")


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """Open standard output (None or "-"), a file descriptor's path, or a file.

    A file is replaced atomically when the block succeeds, and gzipped if its suffix is `.gz`.
    """
    if path is None or str(path) == "-":
        with name_write_errors("standard output"):
            yield sys.stdout
            sys.stdout.flush()
    elif link := _find_descriptor_link(path):
        with name_write_errors(path), _open_descriptor(link) as file:
            yield file
    elif path.suffix.lower() == ".gz":
        with (
            write_file_atomically(path) as temporary_path,
            temporary_path.open("wb") as binary_file,
            gzip.GzipFile(f"{path.stem}.gz", "wb", fileobj=binary_file) as gzip_file,
            io.TextIOWrapper(gzip_file, encoding="utf-8", newline="") as file,
        ):
            yield file
    else:
        with (
            write_file_atomically(path) as temporary_path,
            temporary_path.open("w", encoding="utf-8", newline="") as file,
        ):
            yield file
