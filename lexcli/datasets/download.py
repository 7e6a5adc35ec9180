"""HTTP downloads that retry, and resume after a dropped connection."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from lexcli.progress import track_progress
from lexcli.version import __version__

RETRY_DELAYS = (0.5, 1, 2, 4)  # seconds; the sequence restarts whenever an attempt makes progress
_TIMEOUT = 60  # seconds without data
_BLOCK_SIZE = 1 << 18
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


def download_file(url: str, path: Path, description: str) -> None:
    """Download `url` into the existing empty file `path`.

    Args:
        url: The URL of the file.
        path: The destination.
        description: The label of the progress bar.

    Raises:
        HTTPException: The server refused the request, or the retries made no progress.
        OSError: `path` cannot be written.
    """
    largest_size = 0
    failure_count = 0
    while True:
        try:
            return _append_remainder(url, path, description)
        except HTTPException as error:
            if (size := path.stat().st_size) > largest_size:
                largest_size = size
                failure_count = 0
            cause = error.__cause__
            is_permanent = isinstance(cause, HTTPError) and cause.code not in _TRANSIENT_STATUSES
            if is_permanent or failure_count == len(RETRY_DELAYS):
                raise
            time.sleep(RETRY_DELAYS[failure_count])
            failure_count += 1


def _append_remainder(url: str, path: Path, description: str) -> None:
    headers = {"User-Agent": f"lexcli/{__version__}"}
    if offset := path.stat().st_size:
        headers["Range"] = f"bytes={offset}-"
    with _convert_network_errors():
        response = urlopen(Request(url, headers=headers), timeout=_TIMEOUT)

    def read_block() -> bytes:
        with _convert_network_errors():
            return bytes(response.read(_BLOCK_SIZE))

    mode = "ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb"
    with response, path.open(mode) as output:
        block_count = response.length and -(-response.length // _BLOCK_SIZE)
        output.writelines(track_progress(iter(read_block, b""), description, block_count))
    if response.length:  # read(size) reports a dropped connection as the end of the body
        raise HTTPException(f"the connection closed with {response.length:,} bytes remaining")


@contextmanager
def _convert_network_errors() -> Iterator[None]:
    """Distinguish socket errors from file errors, which a retry does not resolve."""
    try:
        yield
    except OSError as error:
        raise HTTPException(str(error)) from error
