"""Precision, recall and F1 of pair labels and sense keys."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from lexcli.records import DECIMAL_PLACES, ScoreRecord
from lexcli.types import LABELS, LabelledPair, Relation

KeysByInstance = Mapping[str, Collection[str]]


def _divide_and_round(numerator: float, denominator: int) -> float:
    return round(numerator / denominator, DECIMAL_PLACES) if denominator else 0.0


def create_score_record(
    system: str,
    subset: str,
    *,
    item_count: int,
    correct_count: float,
    predicted_count: int,
    gold_count: int,
    unanswered_count: int,
) -> ScoreRecord:
    """Return a record with precision over `predicted_count` and recall over `gold_count`."""
    return {
        "system": system,
        "subset": subset,
        "n": item_count,
        "precision": _divide_and_round(correct_count, predicted_count),
        "recall": _divide_and_round(correct_count, gold_count),
        "f1": _divide_and_round(2 * correct_count, predicted_count + gold_count),
        "unanswered": unanswered_count,
    }


def score_pairs(
    system: str, gold_pairs: Sequence[LabelledPair], predictions: Sequence[str]
) -> list[ScoreRecord]:
    """Return the scores of the subset `all`, followed by those of each gold label.

    With two labels, `all` scores the antonym class, as the literature does. With three, it is the
    micro-average of antonyms and synonyms.
    """
    gold_labels = [pair.label for pair in gold_pairs]
    confusion = Counter(zip(gold_labels, predictions, strict=True))
    gold_counts = Counter(gold_labels)
    predicted_counts = Counter(predictions)

    def score_subset(subset: str, positives: Sequence[str], members: Sequence[str]) -> ScoreRecord:
        return create_score_record(
            system,
            subset,
            item_count=sum(gold_counts[label] for label in members),
            correct_count=sum(confusion[label, label] for label in positives),
            predicted_count=sum(predicted_counts[label] for label in positives),
            gold_count=sum(gold_counts[label] for label in positives),
            unanswered_count=sum(confusion[label, "unknown"] for label in members),
        )

    positive_labels = LABELS[:2] if gold_counts["neither"] else LABELS[:1]
    return [
        score_subset("all", positive_labels, LABELS),
        *(score_subset(label.value, [label], [label]) for label in LABELS if gold_counts[label]),
    ]


def score_relations(
    system: str, gold_pairs: Sequence[LabelledPair], predictions: Sequence[str]
) -> list[ScoreRecord]:
    """Return the scores of the subset `weighted`, followed by those of each gold relation.

    As in the CogALex shared tasks, `weighted` is the mean over all relations but `other`, weighted
    by their numbers of gold pairs. Hyponyms count as hypernyms. A predicted relation that no gold
    pair has counts as `other`.
    """
    merged_relations: dict[str, str] = {Relation.HYPONYM: Relation.HYPERNYM}
    gold_labels = [merged_relations.get(pair.label, pair.label) for pair in gold_pairs]
    predicted_labels = [merged_relations.get(label, label) for label in predictions]
    confusion = Counter(zip(gold_labels, predicted_labels, strict=True))
    records = [
        create_score_record(
            system,
            relation.value,
            item_count=gold_count,
            correct_count=confusion[relation, relation],
            predicted_count=predicted_labels.count(relation),
            gold_count=gold_count,
            unanswered_count=confusion[relation, "unknown"],
        )
        for relation in Relation
        if relation != Relation.OTHER and (gold_count := gold_labels.count(relation))
    ]
    total_count = sum(record["n"] for record in records)

    def compute_weighted_mean(field: Literal["precision", "recall", "f1"]) -> float:
        return _divide_and_round(sum(r["n"] * r[field] for r in records), total_count)

    weighted_record: ScoreRecord = {
        "system": system,
        "subset": "weighted",
        "n": len(gold_pairs),
        "precision": compute_weighted_mean("precision"),
        "recall": compute_weighted_mean("recall"),
        "f1": compute_weighted_mean("f1"),
        "unanswered": predicted_labels.count("unknown"),
    }
    return [weighted_record, *records]


def compute_main_f1(gold_pairs: Sequence[LabelledPair], predictions: Sequence[str]) -> float:
    """Return the F1 of the subset `all`."""
    return score_pairs("", gold_pairs, predictions)[0]["f1"]


def compute_credit(gold_keys: Collection[str], predicted_keys: Collection[str]) -> float:
    """Return the fraction of `predicted_keys` that are in `gold_keys`, or 0 if there are none."""
    return sum(key in gold_keys for key in predicted_keys) / max(1, len(predicted_keys))


def score_senses(
    system: str,
    subset: str,
    ids: Sequence[str],
    gold_keys: KeysByInstance,
    predictions: KeysByInstance,
    *,
    strict: bool = False,
) -> ScoreRecord:
    """Score the instances `ids`. An unanswered one lowers recall and, if `strict`, precision."""
    unanswered_count = sum(not predictions.get(id_) for id_ in ids)
    return create_score_record(
        system,
        subset,
        item_count=len(ids),
        correct_count=sum(compute_credit(gold_keys[id_], predictions.get(id_, ())) for id_ in ids),
        predicted_count=len(ids) if strict else len(ids) - unanswered_count,
        gold_count=len(ids),
        unanswered_count=unanswered_count,
    )
