"""The progress of a search, as the percentage of its input that has been read."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from lexcli.io.output import stat_regular_file
from lexcli.progress import track_progress

_MIN_TRACKED_SIZE = 100_000  # bytes; less is searched before a progress bar could be read


class SearchProgress:
    """The parser's thread counts the input, and the main thread displays it.

    Characters approximate bytes within a file, and the count is corrected at each file's end.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        statuses = {str(path): stat_regular_file(path, None) for path in paths}
        self._sizes = {name: status.st_size for name, status in statuses.items() if status}
        self._total_size = sum(self._sizes.get(str(path), 0) for path in paths)
        self._file_end = 0
        self._offset = 0
        self._steps: Iterator[int] = iter(())
        self._percentage = 0

    def start_file(self, name: str) -> None:
        """Count the previous file as read."""
        self._offset = self._file_end
        self._file_end += self._sizes.get(name, 0)

    def add_characters(self, character_count: int) -> None:
        """Count more of the current file as read."""
        self._offset += character_count

    def update_display(self) -> None:
        """Advance the display, if there is one."""
        percentage = 100 * min(self._offset, self._file_end) // max(1, self._total_size)
        while self._percentage < percentage:
            self._percentage = next(self._steps, percentage)

    @contextmanager
    def open_display(self, *, is_visible: bool) -> Iterator[None]:
        """Display the progress inside the block, if `is_visible` and the input is large."""

        def generate_steps() -> Generator[int]:
            if is_visible and self._total_size >= _MIN_TRACKED_SIZE:
                yield from track_progress(range(100), "searching (%)", 100)

        with closing(generate_steps()) as self._steps:
            next(self._steps, None)
            yield
