"""Item-level comparison of two systems: what system B fixes and breaks relative to system A."""

from collections.abc import Collection, Iterator, Sequence
from itertools import batched
from operator import gt
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from lexcli.datasets.labelled_pairs import get_choice_count, load_pairs
from lexcli.datasets.tagged import is_tagged_corpus, read_tagged_corpus
from lexcli.errors import UsageError
from lexcli.evaluation.metrics import compute_credit
from lexcli.evaluation.pairs import (
    predict_probabilities,
    read_predicted_labels,
    select_choices,
    select_labels,
)
from lexcli.evaluation.senses import SenseTestSet
from lexcli.evaluation.significance import DIFFERENCE_FIELDS, compute_paired_difference
from lexcli.io.pairs import ReadOptions
from lexcli.pairs.model import PairModel
from lexcli.records import DECIMAL_PLACES
from lexcli.senses.model import SenseModel
from lexcli.storage.model_directory import ModelDirectory
from lexcli.types import LABELS, InstanceId

ITEM_FIELDS = ("id", "outcome", "word", "text", "gold", "a", "b")
TOTAL_FIELDS = (
    *("subset", "n", "fixed", "broken", "a", "b", "fixed_share", "broken_share"),
    *DIFFERENCE_FIELDS,
)


class ComparedItem(NamedTuple):
    """A test item with its gold labels or sense keys, and each system's prediction."""

    word: str
    text: str
    gold: Collection[str]
    prediction_a: Collection[str]
    prediction_b: Collection[str]


class Comparison(NamedTuple):
    """The compared items by id, and the ids in each subset."""

    items: dict[InstanceId, ComparedItem]
    subsets: dict[str, list[InstanceId]]

    def compute_totals(self) -> Iterator[dict[str, object]]:
        """Yield for each subset both accuracies, the discordant items and a significance test."""
        for subset, ids in self.subsets.items():
            items = [self.items[item_id] for item_id in ids]
            credits_a = [compute_credit(item.gold, item.prediction_a) for item in items]
            credits_b = [compute_credit(item.gold, item.prediction_b) for item in items]
            fixed_count = sum(map(gt, credits_b, credits_a, strict=True))
            broken_count = sum(map(gt, credits_a, credits_b, strict=True))
            yield {
                "subset": subset,
                "n": len(ids),
                "fixed": fixed_count,
                "broken": broken_count,
                "a": round(fmean(credits_a), DECIMAL_PLACES),
                "b": round(fmean(credits_b), DECIMAL_PLACES),
                "fixed_share": round(fixed_count / len(ids), DECIMAL_PLACES),
                "broken_share": round(broken_count / len(ids), DECIMAL_PLACES),
                **compute_paired_difference([credits_a], [credits_b]).to_record(),
            }

    def list_differences(self, requested_outcome: str) -> Iterator[dict[str, object]]:
        """Yield a record for each item whose outcome is requested: `fixed`, `broken` or `both`."""
        for item_id, (word, text, gold, prediction_a, prediction_b) in self.items.items():
            gain = compute_credit(gold, prediction_b) - compute_credit(gold, prediction_a)
            outcome = "fixed" if gain > 0 else "broken"
            if gain and requested_outcome in (outcome, "both"):
                labels = (" ".join(keys) or None for keys in (gold, prediction_a, prediction_b))
                yield dict(zip(ITEM_FIELDS, (item_id, outcome, word, text, *labels), strict=True))


def _compare_senses(systems: Sequence[str], data: str, encoding: str | None) -> Comparison:
    test_set = SenseTestSet(read_tagged_corpus(data, encoding))
    keys_a, keys_b = (
        test_set.read_predictions(Path(system), encoding)
        if Path(system).is_file()
        else test_set.predict_gold_spans(SenseModel.load(system))
        for system in systems
    )
    items = {
        annotation.id: ComparedItem(
            word=passage.text[annotation.start : annotation.end],
            text=passage.text,
            gold=annotation.sense_keys,
            prediction_a=keys_a.get(annotation.id, ()),
            prediction_b=keys_b.get(annotation.id, ()),
        )
        for passage in test_set.passages
        for annotation in passage.annotations or ()
    }
    return Comparison(items, test_set.list_subsets(crossed=True))


def _compare_pairs(systems: Sequence[str], data: str, options: ReadOptions) -> Comparison:
    gold_pairs = load_pairs(data, options)
    choice_count = get_choice_count(data)

    def predict_labels(system: str) -> list[str]:
        if Path(system).is_file():
            if choice_count:
                raise UsageError(f"{data} is scored from probabilities: compare two models on it")
            return read_predicted_labels(system, gold_pairs)
        probabilities = predict_probabilities(PairModel.load(system), gold_pairs)
        if choice_count:
            return select_choices(probabilities, gold_pairs, choice_count)
        return select_labels(probabilities, gold_pairs)

    questions: Sequence[tuple[str, str, str]] = gold_pairs
    if choice_count:
        questions = [
            (
                choices[0].word1,
                " ".join(pair.word2 for pair in choices),
                next(pair.word2 for pair in choices if pair.label == "antonym"),
            )
            for choices in batched(gold_pairs, choice_count)
        ]
    rows = zip(questions, *map(predict_labels, systems), strict=True)
    items = {
        item_id: ComparedItem(word, text, [gold], [label_a], [label_b])
        for item_id, ((word, text, gold), label_a, label_b) in enumerate(rows, 1)
    }
    subsets = {"all": list(items)}
    for label in LABELS:
        if ids := [item_id for item_id, item in items.items() if label in item.gold]:
            subsets[label.value] = ids
    return Comparison(items, subsets)


def compare_systems(
    system_a: str, system_b: str, data: str | None, options: ReadOptions
) -> Comparison:
    """Compare two systems on a test set, whose content determines the model family.

    Args:
        system_a: The baseline: a model name, a model directory or a file of predictions.
        system_b: The system to compare with it.
        data: Labelled pairs or a sense-tagged corpus; by default, the ALL sense test set.
        options: The columns, delimiter and encoding of `data`.

    Raises:
        UsageError: A system is a pair model and `data` is None.
    """
    systems = (system_a, system_b)
    if data is None:
        for path in map(Path, systems):
            if path.is_dir() and ModelDirectory(path).manifest.family == "pairs":
                raise UsageError("-i is missing: name the labelled pairs to compare on")
        data = "ALL"
    if is_tagged_corpus(data, options.encoding):
        return _compare_senses(systems, data, options.encoding)
    return _compare_pairs(systems, data, options)
