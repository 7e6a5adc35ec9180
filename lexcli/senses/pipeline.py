"""From passages to records. Worker threads run only the encoder, and the caller does the rest."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np

from lexcli.records import SenseRecord
from lexcli.runtime.batching import bucket_by_length
from lexcli.runtime.session import OnnxSession, iterate_in_threads
from lexcli.senses.decoding import create_no_target_records, decode_windows
from lexcli.senses.discourse import Discourse
from lexcli.senses.fields import VECTOR_FIELD
from lexcli.senses.inventory import Inventory
from lexcli.senses.packing import pack_balanced, pack_greedily
from lexcli.senses.scoring import SenseScorer
from lexcli.senses.tasks import PassageTask, WindowTask, generate_window_tasks
from lexcli.senses.tokenization import WindowTokenizer
from lexcli.storage.arrays import Array
from lexcli.types import TAG_LOGIT_COUNT, Passage

# A thread's unit of work. A larger one does not increase the throughput (ALL as plain text),
# and leaves the other threads idle for longer at the end of the input.
_CHUNK_TOKEN_COUNT = 256
_SKIPPED_TOKEN_RATIO = 32  # this many tokens that are not encoded count as one in a chunk

type _Run = list[WindowTask]  # consecutive windows that are encoded as one sequence


def _count_tokens(task: WindowTask) -> int:
    return task.window.word_starts[-1] - task.window.word_starts[0]


def _needs_encoder(run: _Run) -> bool:
    return any(task.needs_encoder for task in run)


def _estimate_cost(run: _Run) -> int:
    token_count = sum(map(_count_tokens, run))
    return 1 + (token_count if _needs_encoder(run) else token_count // _SKIPPED_TOKEN_RATIO)


class SensePipeline:
    """Tags passages with one model. It has no state between calls."""

    def __init__(
        self, window_tokenizer: WindowTokenizer, encoder: OnnxSession, scorer: SenseScorer
    ) -> None:
        self._tokenizer = window_tokenizer
        self._encoder = encoder
        self._scorer = scorer

    def tag_passages(
        self,
        passages: Iterable[tuple[Passage, Inventory]],
        *,
        top: int,
        jobs: int | None,
        fields: Sequence[str],
    ) -> Iterator[Iterator[SenseRecord]]:
        """Yield an iterator over each passage's records. Each is invalidated by the next.

        Args:
            passages: Each passage, with the senses outside WordNet that apply to it.
            top: The maximum number of records for one target.
            jobs: The number of threads that run the encoder.
            fields: The optional fields of `SenseRecord` to add.
        """
        runs = self._generate_runs(passages, needs_vectors=VECTOR_FIELD in fields)
        chunks = pack_greedily(runs, _estimate_cost, _CHUNK_TOKEN_COUNT)
        decode = partial(decode_windows, self._scorer, top=top, fields=tuple(fields))
        results = (
            result
            for tasks, outputs in iterate_in_threads(self._encode_chunk, chunks, jobs)
            for result in zip(tasks, decode(tasks, outputs), strict=True)
        )
        for source, source_results in groupby(results, lambda result: result[0].source):
            yield self._finish_records(source, source_results, adds_sentence="sentence" in fields)

    def _generate_runs(
        self, passages: Iterable[tuple[Passage, Inventory]], *, needs_vectors: bool
    ) -> Iterator[_Run]:
        capacity = self._scorer.table.context_token_count

        def number_windows() -> Iterator[tuple[int, WindowTask]]:
            """Yield each window with a number that it shares with those that it may join."""
            number = 0
            previous_passage = None
            for passage, inventory in passages:
                if not passage.continues_document(previous_passage):
                    number += 1
                    discourse = None if capacity else Discourse()
                previous_passage = passage
                source = PassageTask(passage, inventory, discourse)
                for task in generate_window_tasks(self._tokenizer, source):
                    number += task.window.core.start > 0  # it overlaps the previous window
                    task.needs_encoder |= needs_vectors and bool(task.targets)
                    yield number, task

        for _, numbered_tasks in groupby(number_windows(), itemgetter(0)):
            yield from pack_balanced(map(itemgetter(1), numbered_tasks), _count_tokens, capacity)

    def _encode_chunk(self, runs: list[_Run]) -> tuple[list[WindowTask], list[Array]]:
        """Return the windows of `runs` and the encoder's output for each, a row for each token."""
        sequences = {
            index: self._tokenizer.encode_words(
                [word for task in run for word in task.window.words]
            )
            for index, run in enumerate(runs)
            if _needs_encoder(run)
        }
        run_outputs: dict[int, Array] = {}
        for batch in bucket_by_length(sequences, lambda i: len(sequences[i][0]), np.inf):
            token_ids, cases = np.array([sequences[i] for i in batch], np.int64).swapaxes(0, 1)
            run_outputs.update(zip(batch, self._encoder(ids=token_ids, cases=cases), strict=True))
        placeholder = np.ones(self._scorer.table.vectors.shape[1] + TAG_LOGIT_COUNT, np.float32)
        outputs = []
        for index, run in enumerate(runs):
            start = 0
            for task in run:
                # The rows of a window's special tokens may be those of its neighbours' words.
                row_count = len(task.window.token_ids)
                if index in run_outputs:
                    outputs.append(run_outputs[index][start : start + row_count])
                else:
                    outputs.append(np.broadcast_to(placeholder, (row_count, len(placeholder))))
                start += _count_tokens(task)
        return [task for run in runs for task in run], outputs

    def _finish_records(
        self,
        source: PassageTask,
        results: Iterable[tuple[WindowTask, list[SenseRecord]]],
        *,
        adds_sentence: bool,
    ) -> Iterator[SenseRecord]:
        has_records = False
        for task, records in results:
            for record in records:
                has_records = True
                if adds_sentence:
                    record["sentence"] = self._find_sentence(task, record["start"] or 0)
                source.restore_input_offsets(record)
                yield record
        if not has_records:
            yield from create_no_target_records(source.passage, source.inventory)

    def _find_sentence(self, task: WindowTask, offset: int) -> str:
        """Return the sentence at `offset`, or the window of a sentence that exceeds one."""
        passage = task.source.passage
        window_start = task.window.spans[0][0]
        text = passage.text[window_start : task.window.spans[-1][1]]
        if passage.annotations is not None and not passage.annotates_all_tokens:
            for sentence in self._tokenizer.split_windows(text):
                if offset - window_start < sentence.spans[-1][1]:
                    return text[sentence.spans[0][0] : sentence.spans[-1][1]]
        return text
