"""The shapes in which `wsd` hands the predictions for a batch of passages to its writer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain
from typing import TYPE_CHECKING, Any

from lexcli.io.writers import Record, RecordBatch
from lexcli.records import SenseRecord, get_field_names
from lexcli.runtime.streaming import append_input_columns
from lexcli.types import Passage

if TYPE_CHECKING:
    from lexcli.senses.model import SenseModel

DEFAULT_FIELDS = get_field_names(SenseRecord)
OPTIONAL_FIELDS = tuple(name for name in SenseRecord.__annotations__ if name not in DEFAULT_FIELDS)
NESTED_FIELDS = ("id", "targets")
PASSAGE_FIELDS = ("passage", "records")
PASSAGE_RECORD_FIELDS = (*DEFAULT_FIELDS, "sense_id")

_RECORDS_PER_WRITE = 4096

type _Documents = Iterable[Iterable[Passage]]


@dataclass(frozen=True, kw_only=True)
class SenseRequest:
    """The arguments of `SenseModel.predict`. A cluster's workers receive a copy."""

    word: str | None
    pos: str | None
    top: int
    jobs: int | None
    fields: Sequence[str]

    def predict_records(self, model: SenseModel, documents: _Documents) -> Iterable[RecordBatch]:
        """Return the records of all passages, each with its passage's input columns."""
        passages = list(chain.from_iterable(documents))
        records: Iterable[Record]
        if any(passage.input_columns for passage in passages):
            results = zip(passages, self._predict_per_text(model, passages), strict=True)
            records = (
                {**record, **columns}
                for passage, text_records in results
                for columns in [_rename_input_columns(passage)]
                for record in text_records
            )
        else:
            records = model.predict(
                passages, self.word, self.pos, self.top, self.jobs, fields=self.fields
            )
        return batched(records, _RECORDS_PER_WRITE)

    def predict_nested(self, model: SenseModel, documents: _Documents) -> Iterable[RecordBatch]:
        """Return a record of `NESTED_FIELDS` and the input columns for each passage."""
        passages = list(chain.from_iterable(documents))
        results = zip(passages, self._predict_per_text(model, passages), strict=True)
        return [
            [
                append_input_columns(
                    {"id": passage.id, "targets": records}, _rename_input_columns(passage)
                )
                for passage, records in results
            ]
        ]

    def predict_passages(self, model: SenseModel, documents: _Documents) -> Iterable[RecordBatch]:
        """Return a record of `PASSAGE_FIELDS` for each passage, with offsets into its text."""
        passages = list(chain.from_iterable(documents))
        unmapped_passages = [passage._replace(offset_map=None) for passage in passages]
        results = zip(passages, self._predict_per_text(model, unmapped_passages), strict=True)
        return ([{"passage": passage, "records": records}] for passage, records in results)

    def _predict_per_text(
        self, model: SenseModel, passages: list[Passage]
    ) -> Iterator[Sequence[Record]]:
        return model.predict_per_text(
            passages, self.word, self.pos, self.top, self.jobs, fields=self.fields
        )


def _rename_input_columns(passage: Passage) -> dict[str, Any]:
    """Return the input columns, with `input_` before each name that a field of `wsd` has."""
    field_names = (*DEFAULT_FIELDS, *OPTIONAL_FIELDS)
    columns = append_input_columns(dict.fromkeys(field_names), passage.input_columns or {})
    return {name: value for name, value in columns.items() if name not in field_names}
