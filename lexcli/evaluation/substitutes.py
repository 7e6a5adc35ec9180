"""The measures of SemEval-2007 task 10 (McCarthy and Navigli, 2007) for ranked substitutes."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import TypedDict

from lexcli.datasets.substitutes import SubstitutionItem
from lexcli.records import DECIMAL_PLACES
from lexcli.thesaurus.model import SearchOptions, Thesaurus
from lexcli.thesaurus.occurrences import WordQuery
from lexcli.types import PARTS_OF_SPEECH
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

_ANSWER_COUNT = 10


class SubstitutionScore(TypedDict):
    """The scores on one subset. The first three measures average over the `n` items with gold."""

    subset: str
    n: int
    p_at_1: float | None  # the first candidate is a gold substitute
    best: float | None  # the first candidate's fraction of all annotator responses
    out_of_ten: float | None  # the first ten candidates' fraction of all annotator responses
    unanswered: int  # items with gold and no candidate; they score 0
    n_none: int  # items with no gold substitute
    empty: float | None  # the fraction of those with no candidate


def create_item_query(item: SubstitutionItem) -> WordQuery:
    """Return the query for an item, with its gold span and part of speech."""
    span = (item.start, item.end)
    return WordQuery(word=item.word, context=item.context, pos=item.pos, span=span)


def predict_substitutes(
    thesaurus: Thesaurus, items: Sequence[SubstitutionItem], label: str, min_p: float | None
) -> list[list[str]]:
    """Return the candidates of each item, best first. The arguments are those of `find`."""
    options = SearchOptions(label=label, top=_ANSWER_COUNT, min_p=min_p, fields=["candidate"])
    return [
        [record["candidate"] for record in records if record["candidate"]]
        for records in thesaurus.answer_queries([*map(create_item_query, items)], options)
    ]


def _compute_mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), DECIMAL_PLACES) if values else None


def _compute_credits(item: SubstitutionItem, candidates: Sequence[str]) -> list[float]:
    """Return each distinct candidate's fraction of the responses. A hyphen equals a space."""
    counts: Counter[str] = Counter()
    for substitute, count in item.substitutes.items():
        counts[normalize_hyphens(normalize_form(substitute))] += count
    spellings = dict.fromkeys(
        normalize_hyphens(normalize_form(candidate)) for candidate in candidates[:_ANSWER_COUNT]
    )
    return [counts[spelling] / counts.total() for spelling in spellings]


def _score_subset(
    subset: str, answers: Sequence[tuple[SubstitutionItem, Sequence[str]]]
) -> SubstitutionScore:
    credit_rows = [_compute_credits(item, words) for item, words in answers if item.substitutes]
    is_empty = [not words for item, words in answers if not item.substitutes]
    return SubstitutionScore(
        subset=subset,
        n=len(credit_rows),
        p_at_1=_compute_mean([any(row[:1]) for row in credit_rows]),
        best=_compute_mean([sum(row[:1]) for row in credit_rows]),
        out_of_ten=_compute_mean([sum(row) for row in credit_rows]),
        unanswered=credit_rows.count([]),
        n_none=len(is_empty),
        empty=_compute_mean(is_empty),
    )


def score_substitutes(
    items: Sequence[SubstitutionItem], candidate_lists: Sequence[Sequence[str]]
) -> list[SubstitutionScore]:
    """Return the scores on all items, and then on those of each part of speech.

    Args:
        items: The words in context, with their gold substitutes.
        candidate_lists: For each item, a system's candidates, best first.
    """
    answers = list(zip(items, candidate_lists, strict=True))
    subsets = {"all": answers}
    for pos in PARTS_OF_SPEECH:
        subsets[pos.value] = [(item, words) for item, words in answers if item.pos == pos]
    return [_score_subset(name, subset) for name, subset in subsets.items() if subset]
