"""The senses in a model's training data. `seen.npz` holds their ids as `senses`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lexcli.storage.arrays import ArrayFile, save_arrays
from lexcli.storage.model_directory import ModelDirectory
from lexcli.types import Passage, SenseId
from lexcli.wordnet.database import load_wordnet

SEEN_SENSES_FILE = "seen.npz"


def collect_tagged_senses(passages: Iterable[Passage]) -> set[SenseId]:
    """Return the gold senses of `passages`, ignoring keys that are not in WordNet."""
    annotations = (annotation for passage in passages for annotation in passage.annotations or ())
    keys = {key for annotation in annotations for key in annotation.sense_keys}
    return {sense for sense in map(load_wordnet().find_sense, keys) if sense is not None}


def save_seen_senses(path: Path, senses: set[SenseId]) -> None:
    """Write `senses` to `path` in the format of `seen.npz`."""
    save_arrays(path, {"senses": np.array(sorted(senses), np.int32)})


def load_seen_senses(model_directory: ModelDirectory) -> set[SenseId] | None:
    """Return the senses in a model's training data, or None for format 1, which omits them."""
    if SEEN_SENSES_FILE not in model_directory.manifest.files:
        return None
    return set(ArrayFile(model_directory.get_verified_path(SEEN_SENSES_FILE))["senses"].tolist())
