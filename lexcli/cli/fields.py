"""The --fields option: validating its names, and selecting them from records."""

from collections.abc import Collection, Iterable, Sequence

from lexcli.cli.output_formats import Writer
from lexcli.errors import UsageError
from lexcli.io.writers import RecordBatch, count_records

_MAX_BUFFERED_RECORD_COUNT = 10_000  # in which an input column must first occur
_MAX_LISTED_FIELD_COUNT = 60  # in an error message


def _check_fields(names: Iterable[str], choices: Collection[str]) -> None:
    for name in names:
        if name not in choices:
            listed_choices = [choice[:40] for choice in choices][:_MAX_LISTED_FIELD_COUNT]
            raise UsageError(
                f"--fields: there is no field {name!r}: choose from {', '.join(listed_choices)}"
            )


def parse_fields(
    value: str | None, choices: Collection[str], *, has_input_columns: bool = False
) -> tuple[str, ...] | None:
    """Return the names in the value of --fields, or None if it was not given.

    Args:
        value: The names, separated by commas.
        choices: The command's default and optional fields.
        has_input_columns: Whether other names may be input columns, which the writer checks.

    Raises:
        UsageError: A name is empty, repeated or unknown.
    """
    if value is None:
        return None
    names = tuple(name.strip() for name in value.split(","))
    if len(set(names)) < len(names) and all(names):
        raise UsageError(f"--fields {value!r} repeats a field: give each once")
    if not has_input_columns or not all(names):
        _check_fields(names, choices)
    return names


class FieldSelector:
    """Writes only the fields `names` of each record, in that order.

    A name outside `choices` must be an input column. Records are buffered until it has occurred,
    so that a misspelled name is refused before any output.
    """

    def __init__(self, writer: Writer, names: Sequence[str], choices: Iterable[str]) -> None:
        self._writer = writer
        self._names = names
        self._choices = dict.fromkeys(choices)
        self._is_validated = False
        self._batches: list[RecordBatch] = []
        self._record_count = 0

    def write(self, batch: RecordBatch) -> None:
        """Write or buffer a batch.

        Raises:
            UsageError: A name is not a field of the first records.
        """
        self._batches.append(batch)
        if not self._is_validated:
            for record in [batch] if isinstance(batch, dict) else batch:
                self._choices.update(dict.fromkeys(record))
            self._record_count += count_records(batch)
            self._is_validated = all(name in self._choices for name in self._names)
        if self._is_validated or self._record_count > _MAX_BUFFERED_RECORD_COUNT:
            self._write_batches()

    def flush(self) -> None:
        """Write the buffered records."""
        self._write_batches()
        self._writer.flush()

    def close(self) -> None:
        """Write the buffered records, and complete the output."""
        self._write_batches()
        self._writer.close()

    def _write_batches(self) -> None:
        names = self._names
        if self._record_count and not self._is_validated:
            _check_fields(names, self._choices)
        for batch in self._batches:
            if isinstance(batch, dict):
                missing_values = [None] * count_records(batch)
                self._writer.write({name: batch.get(name, missing_values) for name in names})
            else:
                self._writer.write({name: [record.get(name) for record in batch] for name in names})
        self._batches.clear()
