"""Styled, wrapped lines for the terminal views. Text is never interpreted as markup."""

import textwrap
from collections.abc import Iterable
from typing import TextIO

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.console import Console
from rich.style import Style
from rich.text import Text

_MIN_WRAP_WIDTH = 24  # with less room beside its prefix, a text starts on the next line
_NARROW_INDENT = 4
_FILE_WIDTH = 100  # of a view that does not go to a terminal


def pad_text(text: str, width: int) -> str:
    """Return `text` followed by spaces, up to `width` terminal cells."""
    return text + " " * (width - cell_len(text))


class Screen:
    """A terminal to write lines to.

    Attributes:
        width: The number of cells in a line.
    """

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._console = Console(file=file, width=None if file.isatty() else _FILE_WIDTH)
        self._color_system = ColorSystem.STANDARD if self._console.color_system else None
        self.width = self._console.width

    def apply_style(self, text: str, definition: str) -> str:
        """Return `text` with the escape codes of a rich style, if the terminal supports them."""
        style = Style.parse(definition)
        if self._console.no_color:
            style = style.without_color
        return style.render(text, color_system=self._color_system)

    def wrap_styled_text(self, text: Text) -> list[str]:
        """Return the lines of `text`, wrapped at spaces."""
        with self._console.capture() as capture:
            self._console.print(text)
        return [line.rstrip(" ") for line in capture.get().split("\n")[:-1]]

    def wrap_after_prefix(self, prefix: Iterable[tuple[str, str]], text: str) -> list[str]:
        """Return `prefix`, which is pairs of text and style, and `text` with a hanging indent."""
        prefix = list(prefix)
        styled_prefix = "".join(self.apply_style(*part) for part in prefix)
        indent = sum(cell_len(part) for part, _ in prefix)
        is_narrow = self.width - indent < _MIN_WRAP_WIDTH
        if is_narrow:
            indent = _NARROW_INDENT
        width = max(1, self.width - indent)
        lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]
        first_line = styled_prefix if is_narrow else styled_prefix + lines.pop(0)
        return [first_line.rstrip(" "), *(" " * indent + line for line in lines)]

    def write_lines(self, lines: Iterable[str]) -> None:
        """Write and flush `lines`."""
        self._file.writelines(f"{line}\n" for line in lines)
        self._file.flush()
