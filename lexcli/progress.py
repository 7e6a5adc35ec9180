"""Progress reporting. The library only reports steps; the command line renders them."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

ProgressDisplay = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_DISPLAY: ContextVar[ProgressDisplay | None] = ContextVar("progress_display", default=None)


def set_progress_display(display: ProgressDisplay | None) -> None:
    """Send this thread's progress to `display(steps, description, total)`, which yields `steps`."""
    _DISPLAY.set(display)


def track_progress[T](
    steps: Iterable[T], description: str, total: int | None = None
) -> Iterable[T]:
    """Yield `steps`, and report each one to the display, if there is one."""
    display = _DISPLAY.get()
    return display(steps, description, total) if display else steps
