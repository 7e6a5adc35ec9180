"""Reading the rows of `classify`, and turning a batch of them into records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import accumulate, groupby
from operator import iadd
from pathlib import Path

from lexcli.io.json_arrays import expand_json_array
from lexcli.io.line_reader import LineReader
from lexcli.io.pairs import PairBlock, PairRow, ReadOptions, read_pair_blocks
from lexcli.io.solr import is_solr, read_solr_pairs
from lexcli.io.writers import RecordBatch
from lexcli.pairs.model import PairModel
from lexcli.pairs.scorers import VectorScorer
from lexcli.records import RecordColumns, iterate_records
from lexcli.runtime.processes import can_fork, open_forked_function
from lexcli.runtime.streaming import append_input_columns

type _PredictColumns = Callable[[PairModel, list[str], list[str]], RecordColumns]

_MIN_FORKED_BYTE_COUNT = 100_000  # a smaller input is a single batch
_MAX_WORKER_COUNT = 4  # reading and writing, in the parent, take a third of the time
_MIN_MEAN_RUN_LENGTH = 16  # rows; a writer takes about as long to start a batch as to write these


def read_pair_items(
    input_format: str | None, read_options: ReadOptions, block_size: int, reader: LineReader
) -> Iterable[PairRow | PairBlock]:
    """Return the rows and blocks of a table or a Solr synonyms file."""
    if read_options.delimiter is None and input_format != "solr":
        expand_json_array(reader)
    if input_format == "solr" or (input_format is None and is_solr(reader)):
        return read_solr_pairs(reader)
    return read_pair_blocks(reader, read_options, block_size)


def count_pairs(item: PairRow | PairBlock) -> int:
    """Return the number of pairs in a row or block."""
    return len(item.first_words) if isinstance(item, PairBlock) else 1


@contextmanager
def open_column_predictor(
    predict_columns: _PredictColumns, model: PairModel, paths: Sequence[Path], core_count: int
) -> Iterator[_PredictColumns]:
    """Yield `predict_columns`, run in worker processes if they gain on the inputs `paths`.

    A cross-encoder gains nothing, because it releases the GIL for nearly all of its time.
    """
    is_small = all(map(Path.is_file, paths)) and (
        sum(path.stat().st_size for path in paths) < _MIN_FORKED_BYTE_COUNT
    )
    if core_count == 1 or is_small or not isinstance(model.scorer, VectorScorer) or not can_fork():
        yield predict_columns
        return

    def predict_without_words(first_words: list[str], second_words: list[str]) -> RecordColumns:
        return predict_columns(model, first_words, second_words) | {"word1": (), "word2": ()}

    worker_count = min(core_count, _MAX_WORKER_COUNT)
    with open_forked_function(predict_without_words, worker_count) as predict_in_worker:

        def predict(_: PairModel, first_words: list[str], second_words: list[str]) -> RecordColumns:
            columns = predict_in_worker(first_words, second_words)
            return columns | {"word1": first_words, "word2": second_words}

        yield predict


def predict_pair_items(
    predict_columns: _PredictColumns, model: PairModel, items: list[PairRow | PairBlock]
) -> Iterable[RecordBatch]:
    """Predict all items at once, and append their extra columns.

    Returns:
        A batch for each run of rows with the same columns or, if runs are short, single records.
    """
    blocks = list(map(_convert_to_block, items))
    predictions = predict_columns(
        model,
        _concatenate(block.first_words for block in blocks),
        _concatenate(block.second_words for block in blocks),
    )
    _insert_errors(predictions, items)
    runs = [list(run) for _, run in groupby(blocks, lambda block: list(block.extra_columns))]
    record_batches = []
    end = 0
    for run in runs:
        start = end
        end += sum(map(count_pairs, run))
        extra_columns = {
            name: _concatenate(block.extra_columns[name] for block in run)
            for name in run[0].extra_columns
        }
        columns = predictions
        if len(runs) > 1:
            columns = {name: column[start:end] for name, column in predictions.items()}
        record_batches.append(append_input_columns(columns, extra_columns))
    if len(runs) * _MIN_MEAN_RUN_LENGTH <= end:
        return record_batches
    return [_concatenate(map(iterate_records, record_batches))]


def _concatenate[T](sequences: Iterable[Iterable[T]]) -> list[T]:
    return reduce(iadd, sequences, [])


def _convert_to_block(item: PairRow | PairBlock) -> PairBlock:
    """Return a row as a block. A bad row gets empty words, whose prediction is `unknown`."""
    if isinstance(item, PairBlock):
        return item
    extra_columns: RecordColumns = {name: [value] for name, value in item.extra_columns.items()}
    if item.word1 and item.word2 and not item.error_message:
        return PairBlock([item.word1], [item.word2], extra_columns)
    return PairBlock([""], [""], extra_columns)


def _insert_errors(predictions: RecordColumns, items: list[PairRow | PairBlock]) -> None:
    """Write the words and the error message of each bad row into `predictions`."""
    columns: dict[str, list[object]] = {}
    for item, end in zip(items, accumulate(map(count_pairs, items)), strict=True):
        if isinstance(item, PairRow) and item.error_message:
            columns = columns or {n: list(predictions[n]) for n in ("word1", "word2", "reason")}
            columns["word1"][end - 1] = item.word1
            columns["word2"][end - 1] = item.word2
            columns["reason"][end - 1] = item.error_message
    predictions |= columns
