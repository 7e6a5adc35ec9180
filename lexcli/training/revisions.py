"""Finding a recipe's Hugging Face encoders and pinning their revisions. Imports no torch."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from lexcli.datasets.catalog import load_catalog
from lexcli.nn.hub import pin_revision
from lexcli.training.config import InputKind, Recipe

_HUB_NAME = re.compile(r"[\w-]+(/[\w.-]+)?(@[\w./-]+)?")
_VECTOR_SUFFIXES = (".vec", ".txt", ".bin", ".gz", ".zip", ".whl")


def is_encoder(kind: InputKind, name: str) -> bool:
    """Return whether an input of this kind and name is a Hugging Face encoder."""
    if kind is not InputKind.VECTORS:
        return kind is InputKind.ENCODER
    path = Path(name)
    if path.exists():
        return (path / "config.json").exists()
    is_hub_name = bool(_HUB_NAME.fullmatch(name)) and path.suffix not in _VECTOR_SUFFIXES
    return is_hub_name and name not in load_catalog()


def pin_revisions[R: Recipe](recipes: Sequence[R]) -> list[R]:
    """Return `recipes` with every hub name pinned. Each name is resolved once."""

    @cache
    def pin_input(kind: InputKind, name: str) -> str:
        return pin_revision(name) if is_encoder(kind, name) else name

    return [replace(recipe, **recipe.rename_inputs(pin_input)) for recipe in recipes]
