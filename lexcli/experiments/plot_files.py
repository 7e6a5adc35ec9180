"""Distinguishing generated plots from the user's files.

`.plots.json`, beside the plots, has the SHA-256 of each plot that lexcli wrote.
"""

import json
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lexcli.io.output import refuse_existing_files
from lexcli.storage.filesystem import compute_sha256, write_file_atomically

_CHECKSUMS_FILE = ".plots.json"
_LEGACY_PANEL_WIDTH = 460  # pixels
_LEGACY_HEIGHTS = (320, 400)


def _read_checksums(directory: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((directory / _CHECKSUMS_FILE).read_bytes()))
    return {}


def _is_legacy_plot(path: Path) -> bool:
    """Recognize a plot without a checksum by its `runs` directory, PNG metadata and size."""
    data = path.read_bytes()
    is_matplotlib_png = b"Software\0Matplotlib" in data[:100] and data[-8:-4] == b"IEND"
    if not is_matplotlib_png or not path.with_name("runs").is_dir():
        return False
    width, height = struct.unpack(">II", data[16:24])
    return width % _LEGACY_PANEL_WIDTH == 0 and height in _LEGACY_HEIGHTS


def _is_generated(path: Path) -> bool:
    if not path.is_file():
        return False
    checksum = _read_checksums(path.parent).get(path.name)
    return compute_sha256(path) == checksum if checksum else _is_legacy_plot(path)


def check_plot_paths(paths: Iterable[Path], *, force: bool) -> None:
    """Raise `UsageError`, unless `force`, if one of `paths` exists and is not an unedited plot."""
    refuse_existing_files([path for path in paths if not _is_generated(path)], force=force)


def record_plot(path: Path) -> None:
    """Record that lexcli wrote the current contents of `path`."""
    checksums = _read_checksums(path.parent) | {path.name: compute_sha256(path)}
    with write_file_atomically(path.with_name(_CHECKSUMS_FILE)) as temporary_path:
        temporary_path.write_text(json.dumps(checksums, indent=1), encoding="utf-8")
