"""Log messages and progress bars. User text is never interpreted as markup or escape codes."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from lexcli.io.writers import escape_control_characters

if TYPE_CHECKING:
    from rich.progress import Progress

_PROGRESS_LOG_INTERVAL_SECONDS = 60

logger = logging.getLogger("lexcli")


class _StandardErrorHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # an unwritable standard error must not stop the command
            print(f"lexcli: {escape_control_characters(record.getMessage())}", file=sys.stderr)


def configure_logging() -> None:
    """Print lexcli's log messages of level INFO and above to standard error."""
    logger.handlers = [_StandardErrorHandler()]
    logger.propagate = False
    logger.setLevel(logging.INFO)


class ProgressRenderer:
    """A `ProgressDisplay` on standard error: bars on a terminal, and otherwise log lines."""

    def __init__(self) -> None:
        self._progress: Progress | None = None  # nested tasks add their bars to it

    def __call__[T](self, steps: Iterable[T], description: str, total: int | None) -> Iterator[T]:
        """Yield `steps` while displaying their progress."""
        if not sys.stderr.isatty():
            yield from _log_progress(steps, description, total)
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        progress = self._progress or Progress(
            console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        with ExitStack() as stack:
            if self._progress is None:
                self._progress = stack.enter_context(progress)
                stack.callback(setattr, self, "_progress", None)
            task_id = progress.add_task(escape(escape_control_characters(description)), total=total)
            stack.callback(progress.remove_task, task_id)
            yield from progress.track(steps, total, task_id=task_id) if total else steps


def _log_progress[T](steps: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    start_time = time.monotonic()
    last_log_time = start_time
    for completed_count, step in enumerate(steps):
        now = time.monotonic()
        if completed_count and now - last_log_time > _PROGRESS_LOG_INTERVAL_SECONDS:
            message = f"{description}: {completed_count:,}"
            if total:
                remaining_seconds = (now - start_time) * (total / completed_count - 1)
                message += f" of {total:,}, {remaining_seconds / 60:.0f} min left"
            logger.info("%s", message)
            last_log_time = now
        yield step
