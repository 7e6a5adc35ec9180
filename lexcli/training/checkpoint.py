"""The state of a training run, so that a killed run can resume.

A checkpoint file is a SHA-256 digest, followed by the safetensors data that it covers.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from filelock import FileLock, Timeout

from lexcli.errors import LexcliError
from lexcli.nn.lora import get_trainable_state
from lexcli.storage.filesystem import get_cache_path, write_file_atomically

_DIGEST_SIZE = hashlib.sha256().digest_size
_PROGRESS_KEY = "progress"


class CheckpointError(LexcliError):
    """A checkpoint is missing, is damaged, or does not fit the network."""


@contextmanager
def lock_directory(identity: str) -> Iterator[Path]:
    """Yield a checkpoint directory for the run `identity` that no other process is using.

    The directory of a killed run is preferred. It is removed if the block succeeds.
    """
    prefix = get_cache_path("checkpoints", identity)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    existing_directories = sorted(prefix.parent.glob(f"{prefix.name}-*/"))
    new_directories = (prefix.with_name(f"{prefix.name}-{index}") for index in count())
    for directory in chain(existing_directories, new_directories):
        try:
            lock = FileLock(directory.with_suffix(".lock")).acquire(blocking=False)
        except Timeout:
            continue
        with lock:
            yield directory
            shutil.rmtree(directory, ignore_errors=True)
        return


def save_checkpoint(
    path: Path,
    network: torch.nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    progress: dict[str, Any],
) -> None:
    """Write the trained weights, the optimizer states and the JSON object `progress`."""
    tensors = {
        f"network/{name}": value.clone() for name, value in get_trainable_state(network).items()
    }
    for index, optimizer in enumerate(optimizers):
        for parameter, state in optimizer.state_dict()["state"].items():
            for name, value in state.items():
                tensors[f"{index}/{parameter}/{name}"] = torch.as_tensor(value)
    tensors[_PROGRESS_KEY] = torch.tensor([*json.dumps(progress).encode()], dtype=torch.uint8)
    data = safetensors.torch.save({key: value.contiguous() for key, value in tensors.items()})
    with write_file_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        file.write(hashlib.sha256(data).digest())
        file.write(data)


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    """Return a checkpoint's tensors. They are copies: Windows cannot replace a mapped file.

    Raises:
        CheckpointError: The file is missing or damaged.
    """
    try:
        with path.open("rb") as file:
            digest = file.read(_DIGEST_SIZE)
            data = file.read()
    except OSError as error:
        raise CheckpointError(f"cannot read the checkpoint {path} ({error.strerror})") from error
    if hashlib.sha256(data).digest() != digest:
        raise CheckpointError(f"the checkpoint {path} is damaged")
    return safetensors.torch.load(data)


def restore_checkpoint(
    path: Path, network: torch.nn.Module, optimizers: Sequence[torch.optim.Optimizer] = ()
) -> dict[str, Any]:
    """Load the weights and the optimizer states, and return the progress saved with them.

    Raises:
        CheckpointError: The file is missing or damaged, or belongs to another network.
    """
    tensors = read_tensors(path)
    progress = json.loads(bytes(tensors.pop(_PROGRESS_KEY).tolist()))
    weights: dict[str, torch.Tensor] = {}
    states: dict[int, dict[int, dict[str, Any]]] = {}
    for key, value in tensors.items():
        prefix, _, name = key.partition("/")
        if prefix == "network":
            weights[name] = value
        else:
            parameter, _, state_key = name.partition("/")
            state = states.setdefault(int(prefix), {}).setdefault(int(parameter), {})
            state[state_key] = value.item() if state_key == "step" else value
    expected_shapes = {name: value.shape for name, value in get_trainable_state(network).items()}
    if {name: value.shape for name, value in weights.items()} != expected_shapes:
        raise CheckpointError(
            f"the checkpoint {path} does not match the network's parameter shapes"
        )
    network.load_state_dict(network.state_dict() | weights)
    for index, optimizer in enumerate(optimizers):
        optimizer.load_state_dict(optimizer.state_dict() | {"state": states.get(index, {})})
    return dict(progress)
