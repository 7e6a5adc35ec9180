"""An in-memory cache of preprocessed data, shared by the runs of one process."""

from collections.abc import Callable, Hashable
from typing import cast


class DatasetCache:
    """Values that the runs of an experiment compute once. A pickled copy is empty."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Hashable, object]] = {}

    def __reduce__(self) -> tuple[type[DatasetCache], tuple[()]]:
        return DatasetCache, ()

    def get[T](self, key: Hashable, compute: Callable[[], T], *, slot: str | None = None) -> T:
        """Return the value for `key`, and call `compute` if it is not cached.

        Args:
            key: Identifies the value's type and everything that it is computed from.
            compute: Computes the value.
            slot: If given, only the most recent value of this slot is retained.
        """
        entry_key = slot or key
        if entry_key not in self._entries or self._entries[entry_key][0] != key:
            self._entries.pop(entry_key, None)  # frees memory before `compute` allocates
            self._entries[entry_key] = (key, compute())
        return cast(T, self._entries[entry_key][1])
