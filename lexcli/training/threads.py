"""The thread limit of a training run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from lexcli.runtime.session import limit_cores


@contextmanager
def limit_threads(thread_count: int | None) -> Iterator[None]:
    """Let torch, ONNX inference and tokenizers use `thread_count` threads; None sets no limit."""
    if thread_count is None:
        yield
        return
    previous_count = torch.get_num_threads()
    os.environ["RAYON_NUM_THREADS"] = str(thread_count)  # read once, when tokenizers first runs
    torch.set_num_threads(thread_count)
    try:
        with limit_cores(thread_count):
            yield
    finally:
        torch.set_num_threads(previous_count)
