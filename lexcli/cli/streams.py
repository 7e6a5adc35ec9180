"""Standard streams that are closed or cannot be written."""

import io
import os
import sys


def configure_standard_streams() -> None:
    """Set standard output to UTF-8, and reserve the descriptors of closed streams.

    Otherwise the next opened file would get such a descriptor. Writing to a closed standard
    output still fails, and messages to a closed standard error are discarded.
    """
    # os.open returns the lowest free descriptor, so the order matters.
    if sys.stdin is None:
        os.open(os.devnull, os.O_WRONLY)
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="backslashreplace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def discard_unwritable_output() -> None:
    """Drop buffered text that cannot be written, for which Python would print a traceback."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
