"""Argument checks of the Python API. Each raises `UsageError` naming the parameter."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, cast

from lexcli.errors import UsageError
from lexcli.records import iterate_records

if TYPE_CHECKING:
    from pandas import DataFrame

_FRAME_CHUNK_SIZE = 8192  # rows


def _reject_value(name: str, value: object, expected: str) -> NoReturn:
    description = " ".join(f"{value!r:.60}".split())
    raise UsageError(f"{name} must be {expected}, not {description}")


def check_signature[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate `function` so that a missing, surplus or unknown argument raises `UsageError`."""

    @wraps(function)
    def call_function(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise  # raised in the function's body, not by argument binding
            raise UsageError(str(error)) from None

    return call_function


def check_string(name: str, value: object, *, optional: bool = False, blank: bool = True) -> None:
    """Require a string; also accept None if `optional`, and reject whitespace unless `blank`."""
    if not isinstance(value, str):
        if value is not None or not optional:
            _reject_value(name, value, "a string or None" if optional else "a string")
    elif not blank and not value.strip():
        raise UsageError(f"the {name} is empty")


def check_positive_integer(name: str, value: object, *, optional: bool = False) -> None:
    """Require an integer of at least 1; also accept None if `optional`."""
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral):
        _reject_value(name, value, "an integer")
    if int(value) < 1:
        _reject_value(name, value, "at least 1")


def check_probability(name: str, value: object) -> None:
    """Require a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value <= 1:
        _reject_value(name, value, "a number from 0 to 1")


def check_boolean(name: str, value: object) -> None:
    """Require True or False, or a NumPy boolean, 0 or 1."""
    is_scalar = isinstance(value, Integral) or getattr(value, "shape", None) == ()
    if not is_scalar or value not in (True, False):
        _reject_value(name, value, "True or False")


def check_model_name(name: str, value: object) -> None:
    """Require the name of a shipped model or the path of a model directory."""
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(path, str) or not path or "\0" in path:
        _reject_value(name, value, "a model name or a directory path")


def parse_paths(name: str, value: object) -> list[Path]:
    """Return the paths of an argument that is one path or an iterable of paths."""
    paths = []
    for item in [value] if isinstance(value, str | os.PathLike) else iterate_items(name, value):
        path = os.fspath(item) if isinstance(item, os.PathLike) else item
        if not isinstance(path, str) or not path or "\0" in path:
            _reject_value(name, item, "a file path or a list of file paths")
        paths.append(Path(path))
    return paths


def is_missing(value: object) -> bool:
    """Return whether `value` is None, or the NaN or `pandas.NA` of an empty DataFrame cell."""
    if isinstance(value, Real):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def parse_fields(fields: Iterable[str] | None, record_type: type) -> tuple[str, ...] | None:
    """Return the `fields` argument of the Python API as a tuple, or None for the default fields.

    Raises:
        UsageError: `fields` is empty, or names a field that `record_type` lacks.
    """
    if fields is None:
        return None
    names = tuple(map(str, iterate_items("fields", fields)))
    for name in names or ("",):
        if name not in record_type.__annotations__:
            choices = ", ".join(record_type.__annotations__)
            raise UsageError(f"fields must be some of {choices}, not {name!r:.60}")
    return names


def _iterate_frame_chunks(frame: DataFrame) -> Iterator[Iterator[object]]:
    """Yield the rows of each chunk. `tolist` is five times as fast as iterating over a column."""
    for start in range(0, len(frame), _FRAME_CHUNK_SIZE):
        chunk = frame.iloc[start : start + _FRAME_CHUNK_SIZE]
        yield iterate_records({str(name): column.tolist() for name, column in chunk.items()})


def iterate_items(name: str, value: object) -> Iterator[object]:
    """Return an iterator over the items of a collection. A pandas DataFrame yields row mappings.

    Raises:
        UsageError: `value` is not iterable, is a single string or mapping, or is another kind of
            column-oriented table, whose iteration would yield columns instead of rows.
    """
    columns = getattr(value, "columns", None)
    if columns is not None and hasattr(value, "iat"):
        return chain.from_iterable(_iterate_frame_chunks(cast("DataFrame", value)))
    if columns is not None:
        raise UsageError(f"{name} must be an iterable of rows, not a {type(value).__name__}")
    is_single_item = isinstance(value, str | bytes | Mapping) or getattr(value, "shape", None) == ()
    if is_single_item or not isinstance(value, Iterable):
        _reject_value(name, value, "a list or another iterable of items")
    return iter(value)
