"""The distribution of senses among hits."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from lexcli.records import DECIMAL_PLACES


class SenseCounter:
    """Counts hits by sense. Its memory is bounded by the size of the sense inventory."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._first_hits: dict[str, Mapping[str, Any]] = {}

    def add_hit(self, hit: Mapping[str, Any]) -> None:
        """Count `hit`, unless it has no sense."""
        if sense_id := hit["sense_id"]:
            self._counts[sense_id] += 1
            self._first_hits.setdefault(sense_id, hit)

    def build_records(self, sense_fields: Iterable[str]) -> list[dict[str, Any]]:
        """Return each sense's `sense_fields`, `count`, and `share` of its lemma's count.

        Records are grouped by lemma. Lemmas, and the senses of each, are in descending frequency.
        """
        lemma_counts = Counter[str]()
        for sense_id, count in self._counts.items():
            lemma_counts[self._first_hits[sense_id]["lemma"]] += count
        records = []
        for sense_id, count in self._counts.items():
            hit = self._first_hits[sense_id]
            share = round(count / lemma_counts[hit["lemma"]], DECIMAL_PLACES)
            sense = {name: hit[name] for name in sense_fields}
            records.append(sense | {"count": count, "share": share})
        return sorted(
            records,
            key=lambda r: (-lemma_counts[r["lemma"]], r["lemma"], -r["count"], r["sense_id"]),
        )
