"""Decoding the encoder's output for several windows into records."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from lexcli.records import DECIMAL_PLACES, SenseRecord, get_field_names
from lexcli.runtime.batching import softmax
from lexcli.senses.exclusion import find_exclusion_reasons, is_homograph
from lexcli.senses.fields import VECTOR_FIELD, describe_sense, sum_supersense_probability
from lexcli.senses.inventory import Inventory, get_sense_pos
from lexcli.senses.prototypes import compute_context_vector
from lexcli.senses.scoring import SenseDistribution, SenseScorer
from lexcli.senses.targets import Target, normalize_requested_word
from lexcli.senses.tasks import WindowTask
from lexcli.storage.arrays import Array
from lexcli.types import PARTS_OF_SPEECH, TAG_LOGIT_COUNT, Passage
from lexcli.wordnet.morphology import find_entries

_EMPTY_RECORD: Any = dict.fromkeys(get_field_names(SenseRecord))
_POS_EPSILON = 1e-9  # keeps a part of speech possible, in case the word has no other


class _SelectedTarget(NamedTuple):
    """A target that gets records."""

    window_index: int
    row: int  # among all targets of the windows
    target: Target
    failure_fields: dict[str, object] | None  # the reason and more, if it gets no sense


def _create_record(**fields: object) -> SenseRecord:
    record: SenseRecord = _EMPTY_RECORD | fields
    return record


def create_no_target_records(passage: Passage, inventory: Inventory) -> Iterator[SenseRecord]:
    """Yield the record that explains why a passage has no target, unless it is annotated so."""
    if passage.error_message:
        yield _create_record(id=passage.id, reason=passage.error_message)
    elif passage.annotations is not None and not passage.annotates_all_tokens:
        return
    elif passage.word:
        reason = f"{passage.word!r} is not in the text"
        form = normalize_requested_word(passage.word)
        if not find_entries(form) and not inventory.find_senses(form):
            reason += ", nor in WordNet"
        yield _create_record(id=passage.id, word=passage.word, reason=reason)
    else:
        reason = f"the text has no {passage.pos or 'content word'}"
        yield _create_record(id=passage.id, reason=reason)


def _pool_rows(rows: Array, bounds: Array) -> Array:
    """Return the mean of `rows[start:stop]` for each pair in `bounds`. Most have one row."""
    starts, stops = bounds.T
    lengths = stops - starts
    sums = rows[starts]
    for offset in range(1, lengths.max()):
        indices = np.flatnonzero(lengths > offset)
        sums[indices] += rows[starts[indices] + offset]
    means: Array = sums / lengths[:, None].astype(np.float32)
    return means


def _select_targets(
    task: WindowTask, targets: list[Target], pos_rows: list[list[float]]
) -> Iterator[tuple[int, dict[str, object] | None]]:
    """Yield the index of each target that gets records, and its fields if it gets no sense."""
    passage = task.source.passage
    for index, exclusion in enumerate(find_exclusion_reasons(task.window, targets, pos_rows)):
        target = targets[index]
        pos_probabilities = pos_rows[index]
        if is_homograph(target, pos_probabilities) if target.is_requested else exclusion:
            continue
        word = passage.text[target.start : target.end]
        if target.entries or target.inventory_senses:
            yield index, {"reason": f"{word!r} is {exclusion} here"} if exclusion else None
            continue
        pos = target.pos
        if not pos and not exclusion:
            pos = PARTS_OF_SPEECH[np.argmax(pos_probabilities[: len(PARTS_OF_SPEECH)])]
        reason = f"{target.lemma or word!r} is not in WordNet"
        if find_entries(target.span.form):
            reason += f" in the word class {target.pos}"
        if target.is_requested or passage.pos in (None, pos):
            yield index, {"lemma": target.lemma, "pos": pos and str(pos), "reason": reason}


def _rank_senses(
    distribution: SenseDistribution, required_pos: str | None, top: int, fields: tuple[str, ...]
) -> Iterator[dict[str, object]]:
    """Yield the fields of the `top` senses, or nothing unless the first has `required_pos`."""
    senses, probabilities = distribution
    ranking = sorted(range(len(senses)), key=probabilities.__getitem__, reverse=True)
    if required_pos and required_pos != get_sense_pos(senses[ranking[0]]):
        return
    for index in ranking[:top]:
        sense = senses[index]
        values = {**describe_sense(sense, fields), "p": round(probabilities[index], DECIMAL_PLACES)}
        if "p_supersense" in fields:
            values["p_supersense"] = sum_supersense_probability(sense, senses, probabilities)
        yield values


def decode_windows(
    scorer: SenseScorer,
    tasks: Sequence[WindowTask],
    outputs: Sequence[Array],
    *,
    top: int,
    fields: tuple[str, ...],
) -> list[list[SenseRecord]]:
    """Return the records of each window, with offsets into its unwrapped passage.

    Args:
        scorer: Scores the senses of WordNet and of the inventory.
        tasks: The windows, in text order.
        outputs: The encoder's output for each window, with a row for each token.
        top: The maximum number of records for one target.
        fields: The optional fields of `SenseRecord` to add.
    """
    records: list[list[SenseRecord]] = [[] for _ in tasks]
    targets_by_window = {
        index: targets
        for index, task in enumerate(tasks)
        if (targets := task.find_targets(outputs[index]))
    }
    if not targets_by_window:
        return records
    token_bounds = []
    offset = 0
    for index, targets in targets_by_window.items():
        word_starts = tasks[index].window.word_starts
        token_bounds += [offset + word_starts[i] for target in targets for i in target.span[:2]]
        offset += len(outputs[index])
    token_rows = np.concatenate([outputs[index] for index in targets_by_window])
    pooled = _pool_rows(token_rows, np.reshape(token_bounds, (-1, 2)))
    pos_logits = pooled[:, -TAG_LOGIT_COUNT:-1] * scorer.table.pos_logit_scale
    pos_probabilities = softmax(pos_logits, dtype=np.float32, smoothing=_POS_EPSILON)

    selection: list[_SelectedTarget] = []
    row_bounds = pairwise(accumulate(map(len, targets_by_window.values()), initial=0))
    for (index, targets), (start, stop) in zip(targets_by_window.items(), row_bounds, strict=True):
        pos_rows = pos_probabilities[start:stop].tolist()
        selection += [
            _SelectedTarget(index, start + target_index, targets[target_index], failure_fields)
            for target_index, failure_fields in _select_targets(tasks[index], targets, pos_rows)
        ]
    scored = [selected for selected in selection if not selected.failure_fields]

    def compute_target_context(index: int) -> Array:
        window_index, _, target, _ = scored[index]
        return compute_context_vector(
            tasks[window_index].window, target.span, outputs[window_index]
        )

    rows = [selected.row for selected in scored]
    distributions = iter(
        scorer.compute_distributions(
            [selected.target for selected in scored],
            pooled[rows, :-TAG_LOGIT_COUNT],
            pos_probabilities[rows],
            compute_target_context,
        )
    )
    for index, row, target, failure_fields in selection:
        source = tasks[index].source
        word = source.passage.text[target.start : target.end]
        location = _EMPTY_RECORD | {
            "id": target.id,
            "word": word,
            "start": target.start,
            "end": target.end,
        }
        if VECTOR_FIELD in fields:
            location[VECTOR_FIELD] = pooled[row, :-TAG_LOGIT_COUNT].copy()
        if failure_fields:
            records[index].append(location | failure_fields)
            continue
        distribution = next(distributions)
        if source.discourse:
            distribution = source.discourse.rescore_senses(tasks[index].window, distribution)
        required_pos = None if target.is_requested else source.passage.pos
        for values in _rank_senses(distribution, required_pos, top, fields):
            records[index].append(location | values)
    return records
