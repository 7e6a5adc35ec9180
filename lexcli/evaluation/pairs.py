"""Predicting and scoring labelled pairs and multiple-choice antonym questions."""

from collections.abc import Sequence
from itertools import batched
from operator import eq

import numpy as np

from lexcli.datasets.labelled_pairs import get_choice_count
from lexcli.evaluation.metrics import create_score_record, score_pairs
from lexcli.io.pairs import read_labelled_pairs
from lexcli.pairs.model import PairModel
from lexcli.progress import track_progress
from lexcli.records import ScoreRecord
from lexcli.storage.arrays import Array
from lexcli.types import LABELS, LabelledPair
from lexcli.wordnet.normalization import normalize_pair

BASELINE = "always antonym"


def predict_probabilities(
    model: PairModel, pairs: Sequence[Sequence[str]], *, lexicon: bool = False
) -> Array:
    """Return the probabilities of `LABELS` for each pair, or zeros for an unanswered pair."""
    word_pairs = (pair[:2] for pair in track_progress(pairs, "Classifying", len(pairs)))
    records = model.predict(word_pairs, lexicon=lexicon)
    rows = [[r["p_antonym"] or 0, r["p_synonym"] or 0, r["p_neither"] or 0] for r in records]
    return np.array(rows, float).reshape(-1, len(LABELS))


def select_labels(probabilities: Array, gold_pairs: Sequence[LabelledPair]) -> list[str]:
    """Return each row's most probable label, excluding `neither` if no gold pair has it."""
    label_count = 3 if any(pair.label == "neither" for pair in gold_pairs) else 2
    best_labels = np.array(LABELS)[probabilities[:, :label_count].argmax(1)]
    labels: list[str] = np.where(probabilities.any(1), best_labels, "unknown").tolist()
    return labels


def predict_relations(
    model: PairModel, pairs: Sequence[LabelledPair], *, lexicon: bool = False
) -> list[str]:
    """Return the `relation` field of each pair."""
    word_pairs = (pair[:2] for pair in track_progress(pairs, "Classifying", len(pairs)))
    return [r["relation"] for r in model.predict(word_pairs, lexicon=lexicon, fields=["relation"])]


def read_predicted_labels(
    path: str, gold_pairs: Sequence[LabelledPair], *, are_relations: bool = False
) -> list[str]:
    """Return the label of each gold pair in a prediction file, whose rows may be in any order."""
    predicted_pairs = read_labelled_pairs(path, are_predictions=True, are_relations=are_relations)
    labels = {normalize_pair(pair): pair.label for pair in predicted_pairs}
    return [labels.get(normalize_pair(pair), "unknown") for pair in gold_pairs]


def select_choices(
    probabilities: Array, gold_pairs: Sequence[LabelledPair], choice_count: int
) -> list[str]:
    """Return each question's most probable antonym, or `unknown` if several choices tie."""
    questions = batched(gold_pairs, choice_count)
    return [
        choices[scores.argmax()].word2 if (scores == scores.max()).sum() == 1 else "unknown"
        for choices, scores in zip(
            questions, probabilities[:, 0].reshape(-1, choice_count), strict=True
        )
    ]


def score_probabilities(
    system: str, source: str, gold_pairs: Sequence[LabelledPair], probabilities: Array
) -> list[ScoreRecord]:
    """Score `probabilities` by label, or by selected choice if `source` is multiple-choice."""
    choice_count = get_choice_count(source)
    if not choice_count:
        return score_pairs(system, gold_pairs, select_labels(probabilities, gold_pairs))
    predictions = select_choices(probabilities, gold_pairs, choice_count)
    gold_words = [pair.word2 for pair in gold_pairs if pair.label == "antonym"]
    record = create_score_record(
        system,
        "all",
        item_count=len(predictions),
        correct_count=sum(map(eq, predictions, gold_words, strict=True)),
        predicted_count=len(predictions),
        gold_count=len(predictions),
        unanswered_count=predictions.count("unknown"),
    )
    return [record]
