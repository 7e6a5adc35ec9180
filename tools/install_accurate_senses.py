"""Install a trained sense model as models/senses/accurate, without its copy of the sense vectors.

Usage: python tools/install_accurate_senses.py DIRECTORY

models/senses/default must have the same vectors. Run this again whenever its table changes.
"""

import shutil
import sys
from pathlib import Path

from lexcli.errors import LexcliError
from lexcli.senses.shared_vectors import share_vectors
from lexcli.senses.table import SENSE_TABLE_FILE
from lexcli.storage.filesystem import write_directory_atomically
from lexcli.storage.model_directory import SHIPPED_MODELS_PATH, open_model, write_manifest


def install_model(source: Path, destination: Path) -> None:
    """Replace `destination` with a copy of the model in `source` that shares its vectors."""
    model = open_model("senses", source)
    old_names = [path.name for path in destination.glob("*")]
    with write_directory_atomically(destination, lambda _: old_names) as directory:
        for name in model.manifest.files:
            shutil.copyfile(model.get_verified_path(name), directory / name)
        for name in model.manifest.documents or ():
            shutil.copyfile(source / name, directory / name)
        share_vectors(directory / SENSE_TABLE_FILE)
        write_manifest(directory, model.manifest_json, model.manifest.files)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        install_model(Path(sys.argv[1]), SHIPPED_MODELS_PATH / "senses" / "accurate")
    except LexcliError as error:
        sys.exit(f"error: {error}")
