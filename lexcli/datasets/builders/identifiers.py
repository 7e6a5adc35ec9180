"""Compiling the interlingual index into the table that `wordnet/identifiers.py` specifies."""

import re
from pathlib import Path

import numpy as np

from lexcli.errors import InputError
from lexcli.io.line_reader import open_input
from lexcli.storage.filesystem import write_file_atomically
from lexcli.wordnet.database import load_wordnet

_ROW = re.compile(r"i(?P<ili>\d{1,6})\t(?P<offset>\d{8})-(?P<type>[nvasr])")
_POS_INDEX_BY_TYPE = {"n": 0, "v": 1, "a": 2, "s": 2, "r": 3}


def build_identifiers(map_path: Path, output_path: Path) -> None:
    """Write the table of synset identifiers, from the `ili-map-pwn30.tab` at `map_path`.

    Raises:
        InputError: The map is malformed, or does not have one row for each synset.
    """
    rows = []
    with open_input(map_path) as reader:
        for line_number, text in reader:
            if not (row := _ROW.fullmatch(text)):
                raise InputError(f"{map_path}:{line_number}: expected a row of ili-map-pwn30.tab")
            rows.append((_POS_INDEX_BY_TYPE[row["type"]], int(row["offset"]), int(row["ili"])))
    synset_count = len(load_wordnet().lexfiles)
    if len(rows) != synset_count:
        raise InputError(f"{map_path} has {len(rows)} synsets, and WordNet 3.0 has {synset_count}")
    # Synset ids are in the order of part of speech and then offset.
    _, offsets, ili = np.diff(np.array(sorted(rows)).T, prepend=0).astype(np.int32)
    with write_file_atomically(output_path) as temporary_path, temporary_path.open("wb") as file:
        np.savez_compressed(file, offsets=offsets, ili=ili)
