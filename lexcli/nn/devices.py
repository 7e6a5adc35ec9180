"""Device selection, mixed precision and out-of-memory errors."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch

from lexcli.errors import LexcliError, UsageError

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_ALLOCATION_ERRORS = ("out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED")


def _resolve_auto(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    return name


def choose_device(name: str) -> str:
    """Return the torch device for `--device name`. On CUDA, make the kernels deterministic.

    Raises:
        UsageError: The device is not available.
    """
    device = _resolve_auto(name)
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        if _is_out_of_memory(error):
            raise
        raise UsageError(f"--device {name!r} is not available: use cpu or auto") from error
    if device.startswith("cuda"):
        # cuBLAS and cuDNN's LSTM repeat their results only with a fixed workspace.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        # An encoder with an operation that has no deterministic kernel can still be trained.
        torch.use_deterministic_algorithms(mode=True, warn_only=True)
    return device


def count_gpus(names: Collection[str]) -> int | None:
    """Return how many runs on these `--device` values can have a GPU each; None if all use CPUs."""
    gpus = {*map(_resolve_auto, names)} - {"cpu"}
    if not gpus:
        return None
    return max(1, torch.cuda.device_count()) if gpus == {"cuda"} else 1


def select_gpu(index: int) -> None:
    """Make the device `cuda` mean the GPU `index` in this process."""
    torch.cuda.set_device(index)


def _is_out_of_memory(error: Exception) -> bool:
    is_typed = isinstance(error, MemoryError | torch.OutOfMemoryError)
    return is_typed or any(text in str(error) for text in _ALLOCATION_ERRORS)


@contextmanager
def report_out_of_memory() -> Iterator[None]:
    """Raise `LexcliError` in place of an allocation failure on any device."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not _is_out_of_memory(error):
            raise
        remedy = "lower --batch or the size of the model"
        if isinstance(error, torch.OutOfMemoryError) or "CUDA" in str(error):
            raise LexcliError(f"the GPU is out of memory: {remedy}, or use --device cpu") from error
        raise LexcliError(f"training ran out of memory: {remedy}") from error


def use_fast_attention(encoder: PreTrainedModel, device: str) -> None:
    """Use fused attention on a GPU if `encoder` has it, and elsewhere the kind that is exported."""
    is_fused = device.startswith("cuda") and encoder._supports_sdpa
    encoder.set_attn_implementation("sdpa" if is_fused else "eager")


def use_mixed_precision(device: str) -> torch.autocast:
    """Return a context that computes in bfloat16 if `device` supports it natively."""
    device_type = torch.device(device).type
    if device_type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device_type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device_type, torch.bfloat16, enabled=is_native)
