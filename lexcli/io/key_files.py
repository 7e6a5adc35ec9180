"""Key files of Raganato et al. (2017): each line has an instance id and its sense keys."""

from contextlib import suppress
from pathlib import Path

from lexcli.errors import InputError
from lexcli.io.line_reader import open_input


def read_keys(path: Path, encoding: str | None = None) -> dict[str, tuple[str, ...]]:
    """Return the sense keys of each instance id. An id without keys is unanswered.

    Raises:
        InputError: The file has malformed lines, which are all reported first.
    """
    keys_by_id: dict[str, tuple[str, ...]] = {}
    with open_input(path, encoding) as reader:
        for line_number, text in reader:
            instance_id, *sense_keys = text.split() or [""]
            if invalid_keys := [key for key in sense_keys if "%" not in key]:
                message = f"{invalid_keys[0]!r:.60} is not a sense key, such as dog%1:05:00::"
                reader.report_error(line_number, message)
            elif instance_id:
                all_keys = [*keys_by_id.get(instance_id, ()), *map(str.lower, sense_keys)]
                keys_by_id[instance_id] = tuple(dict.fromkeys(all_keys))
    if reader.error_count:
        raise InputError(
            f"{path} has {reader.error_count} bad lines: each needs an id and sense keys"
        )
    return keys_by_id


def find_gold_key_file(xml_path: Path) -> Path:
    """Return the gold key file in the directory of `NAME.data.xml` or `NAME.xml`.

    Raises:
        InputError: There is none.
    """
    stem = xml_path.name.removesuffix(".gz").removesuffix(".xml").removesuffix(".data")
    candidates = [
        xml_path.parent / f"{stem}{key_suffix}{gzip_suffix}"
        for key_suffix in (".gold.key.txt", ".key.txt", ".key")
        for gzip_suffix in ("", ".gz")
    ]
    for path in candidates:
        if path.exists():
            return path
    raise InputError(f"{xml_path} has no gold keys beside it: put them in {candidates[0]}")


def list_test_set_files(path: str) -> list[Path | str]:
    """Return the files that are read for a test set: `path`, and its gold key file if any."""
    with suppress(InputError):
        return [path, find_gold_key_file(Path(path))]
    return [path]
