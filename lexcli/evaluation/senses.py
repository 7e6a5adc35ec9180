"""A sense test set: its subsets, its baseline, and a model's predictions for it."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lexcli.errors import InputError
from lexcli.evaluation.metrics import KeysByInstance, score_senses
from lexcli.evaluation.plain_text import detokenize_documents
from lexcli.io.key_files import read_keys
from lexcli.progress import track_progress
from lexcli.records import ScoreRecord
from lexcli.senses.model import SenseModel
from lexcli.types import PARTS_OF_SPEECH, Annotation, Passage, SenseId
from lexcli.wordnet.database import load_wordnet, parse_key_pos
from lexcli.wordnet.identifiers import get_supersense

BASELINE = "first sense"
_POOLED_ID_PART_COUNT = 4  # dataset.document.sentence.token, as in ALL


class SenseTestSet:
    """The annotations of `passages` that have gold sense keys.

    Attributes:
        passages: The passages, without their other annotations.
        gold_keys: The gold keys of each instance id.
        first_sense_keys: The predictions of the first-sense baseline.

    Raises:
        InputError: No annotation has a gold key.
    """

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = [
            p._replace(
                annotations=tuple(a for a in p.annotations or () if a.sense_keys), wordnet_only=True
            )
            for p in passages
        ]
        self._instances = [a for passage in self.passages for a in passage.annotations or ()]
        if not self._instances:
            raise InputError("the test set has no instance with a WordNet 3.0 gold key")
        self.gold_keys = {instance.id: instance.sense_keys for instance in self._instances}
        self.first_sense_keys = {i.id: (_find_first_sense_key(i),) for i in self._instances}

    def list_subsets(
        self, seen: set[SenseId] | None = None, *, crossed: bool = False
    ) -> dict[str, list[str]]:
        """Return the instance ids of each non-empty subset, by name, in reporting order.

        Args:
            seen: The senses in a system's training data, which define the "unseen" subsets.
            crossed: Add each part of speech within each dataset of a pooled test set.
        """
        wordnet = load_wordnet()
        seen_entries = set(map(wordnet.get_entry, seen or ()))
        datasets = defaultdict[str, list[str]](list)
        subsets = defaultdict[str, list[str]](list)
        for instance in self._instances:
            pos = parse_key_pos(instance.sense_keys[0])
            is_first = self.first_sense_keys[instance.id][0] in instance.sense_keys
            names = [pos, "first senses" if is_first else "rarer senses"]
            id_parts = instance.id.split(".")
            if len(id_parts) == _POOLED_ID_PART_COUNT:
                datasets[id_parts[0]].append(instance.id)
                names.append(f"{id_parts[0]} {pos}")
            senses = list(map(_find_gold_sense, instance.sense_keys))
            if seen is not None and seen.isdisjoint(senses):
                names.append("unseen senses")
                if seen_entries.isdisjoint(map(wordnet.get_entry, senses)):
                    names.append("unseen words")
            for name in names:
                subsets[name].append(instance.id)
        if len(datasets) == 1:
            datasets.clear()
        names = [*map(str, PARTS_OF_SPEECH), "first senses", "rarer senses"]
        names += ["unseen words", "unseen senses"]
        if crossed:
            names += [f"{dataset} {pos}" for dataset in datasets for pos in PARTS_OF_SPEECH]
        ordered_subsets = {name: subsets[name] for name in names if name in subsets}
        return {"all": list(self.gold_keys)} | datasets | ordered_subsets

    def compute_scores(
        self,
        system: str,
        predictions: KeysByInstance,
        *,
        strict: bool = False,
        seen: set[SenseId] | None = None,
    ) -> list[ScoreRecord]:
        """Return a score for each subset; see `score_senses` and `list_subsets` for the options."""
        return [
            score_senses(system, subset, ids, self.gold_keys, predictions, strict=strict)
            for subset, ids in self.list_subsets(seen).items()
        ]

    def compute_supersense_score(
        self, system: str, predictions: KeysByInstance, *, strict: bool = False
    ) -> ScoreRecord:
        """Score all instances with each key replaced by its supersense."""
        gold = _convert_to_supersenses(self.gold_keys)
        predicted = _convert_to_supersenses(predictions)
        return score_senses(system, "supersenses", list(gold), gold, predicted, strict=strict)

    def read_predictions(self, path: Path, encoding: str | None) -> KeysByInstance:
        """Read a key file, normalizing its keys so that `%3` may be written for `%5`.

        Raises:
            InputError: The file has no instance id of this test set.
        """
        wordnet = load_wordnet()
        predictions = read_keys(path, encoding)
        if predictions.keys().isdisjoint(self.gold_keys):
            raise InputError(f"{path} has none of the data's ids, such as {self._instances[0].id}")
        return {
            instance_id: [
                key if (sense := wordnet.find_sense(key)) is None else wordnet.get_sense_key(sense)
                for key in keys
            ]
            for instance_id, keys in predictions.items()
        }

    def predict_gold_spans(self, model: SenseModel) -> KeysByInstance:
        """Return the model's predictions given each target's span, lemma and part of speech."""
        records = model.predict(track_progress(self.passages, "Tagging", len(self.passages)))
        return {record["id"]: [key] for record in records if (key := record["sense_key"])}

    def predict_plain_text(self, model: SenseModel, *, wordnet_only: bool = True) -> KeysByInstance:
        """Return the model's predictions from plain text. Only an exact span match counts."""
        documents = list(detokenize_documents(self.passages))
        ids_by_span = {(d.id, a.start, a.end): a.id for d in documents for a in d.annotations or ()}
        texts = [
            document._replace(annotations=None, wordnet_only=wordnet_only) for document in documents
        ]
        predictions = {}
        for record in model.predict(track_progress(texts, "Tagging", len(texts))):
            span = (record["id"], record["start"], record["end"])
            if span in ids_by_span and record["sense_key"]:
                predictions[ids_by_span[span]] = [record["sense_key"]]
        return predictions


def _convert_to_supersenses(keys_by_instance: KeysByInstance) -> KeysByInstance:
    wordnet = load_wordnet()

    def convert_key(key: str) -> str:
        sense = wordnet.find_sense(key)
        return key if sense is None else get_supersense(wordnet.get_synset(sense))

    return {id_: list(map(convert_key, keys)) for id_, keys in keys_by_instance.items()}


def _find_gold_sense(key: str) -> SenseId:
    return load_wordnet().find_sense(key) or SenseId(0)  # the readers have validated the key


def _find_first_sense_key(instance: Annotation) -> str:
    wordnet = load_wordnet()
    gold_key = instance.sense_keys[0]
    pos = instance.pos or parse_key_pos(gold_key)
    entry = wordnet.find_entry((instance.lemma or "").lower(), pos)
    if entry is None:
        entry = wordnet.get_entry(_find_gold_sense(gold_key))
    return wordnet.get_sense_key(wordnet.get_senses(entry)[0])
