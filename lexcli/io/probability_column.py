"""A column of rounded probabilities, which a writer formats by table lookup."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, overload

from lexcli.records import DECIMAL_PLACES

if TYPE_CHECKING:
    from lexcli.storage.arrays import Array

CODE_SCALE = 10**DECIMAL_PLACES
MISSING_CODE = -1


@cache
def _create_value_table() -> Array:
    import numpy as np

    return np.append(np.arange(CODE_SCALE + 1) / CODE_SCALE, np.array([None]))


@cache
def _create_text_table(prefix: str, null: str) -> Array:
    texts = _create_value_table().copy()
    texts[:] = [*(f"{prefix}{value!r}" for value in texts[:MISSING_CODE]), prefix + null]
    return texts


class ProbabilityColumn(Sequence[float | None]):
    """Probabilities, given as `codes`: integer multiples of 1 / `CODE_SCALE`, or `MISSING_CODE`."""

    def __init__(self, codes: Array) -> None:
        self._codes = codes

    def __len__(self) -> int:
        return len(self._codes)

    def __iter__(self) -> Iterator[float | None]:
        values: list[float | None] = _create_value_table()[self._codes].tolist()
        return iter(values)

    @overload
    def __getitem__(self, index: int) -> float | None: ...

    @overload
    def __getitem__(self, index: slice) -> ProbabilityColumn: ...

    def __getitem__(self, index: int | slice) -> float | ProbabilityColumn | None:
        if isinstance(index, slice):
            return ProbabilityColumn(self._codes[index])
        value: float | None = _create_value_table()[self._codes[index]]
        return value

    def format_values(self, prefix: str, null: str) -> list[str]:
        """Return `prefix` and the `repr` of each probability, or `null` for a missing one."""
        texts: list[str] = _create_text_table(prefix, null)[self._codes].tolist()
        return texts
