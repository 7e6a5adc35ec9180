"""Expanding and validating the values of -i."""

import errno
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from lexcli.errors import InputError, UsageError
from lexcli.io.output import stat_regular_file

STANDARD_INPUT = Path("-")


def _walk_directory(directory: Path, visited_directories: set[Path]) -> Iterator[Path]:
    """Yield the regular files and broken links below `directory`, except hidden ones."""
    if (real_path := directory.resolve()) in visited_directories:  # through a symbolic link
        return
    visited_directories.add(real_path)
    for path in sorted(directory.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _walk_directory(path, visited_directories)
        elif path.is_file() or not path.exists():
            yield path


def _list_directory(directory: Path) -> list[Path]:
    """Return the files below `directory`, except redirected standard output and error."""
    stream_statuses = [stat_regular_file(None, stream) for stream in (sys.stdout, sys.stderr)]
    paths = [
        path
        for path in _walk_directory(directory, set())
        if not any(status and os.path.samestat(path.stat(), status) for status in stream_statuses)
    ]
    if not paths:
        raise InputError(f"the directory {directory} has no input files")
    return paths


def list_input_files(paths: Sequence[Path] | None) -> list[Path]:
    """Expand the values of -i, in order. Without any, return `[STANDARD_INPUT]`.

    Raises:
        InputError: A file is missing or unreadable, or a directory has no files.
    """
    files: list[Path] = []
    try:
        for path in paths or [STANDARD_INPUT]:
            is_directory = path != STANDARD_INPUT and path.is_dir()
            files += _list_directory(path) if is_directory else [path]
        for path in files:
            if path != STANDARD_INPUT and not os.access(path, os.R_OK):
                path.stat()  # raises unless the cause is the file's permission bits
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    except OSError as error:
        raise InputError(
            f"cannot read {error.filename}: {error.strerror}. Check the path"
        ) from error
    return files


def is_existing_path(argument: str) -> bool:
    """Return whether `argument` exists and has a suffix or a separator, unlike a plain word."""
    path = Path(argument)
    has_path_syntax = bool(path.suffix) or (bool(path.name) and path.name != argument)
    return has_path_syntax and os.path.exists(argument)


def create_path_argument_error(metavar: str, argument: str) -> UsageError:
    """Return the error for a path that was given as the text or word argument `metavar`."""
    return UsageError(
        f"{metavar} {argument!r} is an existing path: use -i to read it, "
        "or pass the literal text on standard input"
    )
