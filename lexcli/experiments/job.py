"""The unit of work of an experiment."""

from dataclasses import dataclass
from pathlib import Path

from lexcli.training.config import Recipe


@dataclass(frozen=True, kw_only=True)
class Job:
    """One training run.

    Attributes:
        output_directory: Where to save the model, if anywhere.
        force: Whether saving may replace files that the user edited.
    """

    recipe: Recipe
    output_directory: Path | None = None
    force: bool = False
