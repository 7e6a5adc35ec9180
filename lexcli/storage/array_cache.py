"""A disk cache of arrays that are expensive to compute."""

from collections.abc import Callable
from contextlib import suppress

from lexcli.errors import ModelError
from lexcli.storage.arrays import Array, ArrayFile, save_arrays
from lexcli.storage.digests import digest_json
from lexcli.storage.filesystem import get_cache_path


def load_or_compute(kind: str, identity: object, compute: Callable[[], Array]) -> Array:
    """Return the cached result of `compute`, which is called if that is missing or damaged.

    Args:
        kind: The subdirectory of the cache.
        identity: A JSON value that determines the result: a method version, and the contents
            of every input.
        compute: Returns the array.
    """
    path = get_cache_path(kind, digest_json(identity), ".npz")
    with suppress(ModelError):
        return ArrayFile(path)["rows"]
    array = compute()
    save_arrays(path, {"rows": array})
    return array
