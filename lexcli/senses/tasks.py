"""The state of a passage and of its windows, from tokenization until their records are built."""

from collections.abc import Iterator
from dataclasses import dataclass

from lexcli.records import SenseRecord
from lexcli.senses.discourse import Discourse
from lexcli.senses.inventory import Inventory
from lexcli.senses.targets import (
    Target,
    find_annotated_targets,
    find_content_targets,
    find_requested_targets,
    is_unambiguous,
)
from lexcli.senses.tokenization import Window, WindowTokenizer
from lexcli.senses.tokens import align_targets_to_tokens
from lexcli.senses.unwrapping import unwrap_text
from lexcli.storage.arrays import Array
from lexcli.types import TAG_LOGIT_COUNT, Passage


class PassageTask:
    """A passage that is being tagged.

    Attributes:
        passage: The input, with its text unwrapped if it is plain text.
        inventory: The senses outside WordNet.
        discourse: The history of the passage's document, if the model needs one.
    """

    def __init__(self, passage: Passage, inventory: Inventory, discourse: Discourse | None) -> None:
        self.passage = passage
        self.inventory = inventory
        self.discourse = discourse
        self._input_text = passage.text
        self._unwrapping_map = None
        if passage.annotations is None and "\n" in passage.text:
            self._unwrapping_map = unwrap_text(passage.text)
            self.passage = passage._replace(text=self._unwrapping_map.build_text())

    def restore_input_offsets(self, record: SenseRecord) -> None:
        """Convert a record's offsets from those of the unwrapped text to those of the input."""
        start = record["start"]
        end = record["end"]
        if start is None or end is None:
            return
        if self._unwrapping_map:
            location = self._unwrapping_map.locate_span(start, end)
            start = location.start
            end = location.end
        if self.passage.offset_map:
            location = self.passage.offset_map.locate_span(start, end)
            record.update({"id": location.line, "start": location.start, "end": location.end})
        elif self._unwrapping_map:
            record.update({"word": self._input_text[start:end], "start": start, "end": end})


@dataclass(kw_only=True, slots=True)
class WindowTask:
    """A window of a passage.

    Attributes:
        targets: None selects every content word, which depends on the encoder's output.
        needs_encoder: Whether a record depends on the context.
    """

    source: PassageTask
    window: Window
    targets: list[Target] | None
    needs_encoder: bool

    def find_targets(self, output: Array) -> list[Target]:
        """Return the targets, given the encoder's `output` with a row for each token."""
        if self.targets is not None:
            return self.targets
        arguments = (self.window, self.source.passage, self.source.inventory)
        targets = find_content_targets(*arguments, output[:, -TAG_LOGIT_COUNT:])
        return list(align_targets_to_tokens(*arguments, targets))


def generate_window_tasks(tokenizer: WindowTokenizer, source: PassageTask) -> Iterator[WindowTask]:
    """Yield a task for each window of a passage. A passage without words has an empty window."""
    passage = source.passage
    inventory = source.inventory
    has_sentences = passage.annotations is None or passage.joins_tokens
    window = None
    for window in tokenizer.split_windows(passage.text, split_sentences=has_sentences):
        targets = None
        if not has_sentences:
            targets = list(find_annotated_targets(window, passage, inventory))
        elif passage.word:
            requested_targets = find_requested_targets(window, passage, inventory)
            targets = list(align_targets_to_tokens(window, passage, inventory, requested_targets))
        needs_encoder = targets is None or not all(map(is_unambiguous, targets))
        yield WindowTask(source=source, window=window, targets=targets, needs_encoder=needs_encoder)
    if window is None:
        window = tokenizer.create_window([], [], range(0))
        yield WindowTask(source=source, window=window, targets=[], needs_encoder=False)
