"""The interface through which the runtime executes a model of either family."""

from pathlib import Path
from typing import Protocol, Self, runtime_checkable

from lexcli.storage.model_directory import ModelDirectory


class Predictor(Protocol):
    """A loaded model that another process can load again from its directory."""

    @property
    def directory(self) -> ModelDirectory:
        """The files that the model was loaded from."""

    @classmethod
    def load(cls, name: str | Path, /) -> Self:
        """Load a shipped model by name, or a model directory."""


@runtime_checkable
class Stateful(Protocol):
    """A model with load options, which another process restores from a JSON string."""

    def __getstate__(self) -> str: ...

    def __setstate__(self, state: str, /) -> None: ...
