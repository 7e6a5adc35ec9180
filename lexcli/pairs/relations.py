"""The fields `relation` and `p_relation`: a small network on top of the default pair model."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from itertools import batched

import numpy as np

from lexcli.pairs.link_features import build_word_profile, compute_link_features
from lexcli.pairs.scorers import VectorScorer
from lexcli.records import DECIMAL_PLACES, RecordColumns
from lexcli.runtime.batching import softmax
from lexcli.runtime.session import OnnxSession, map_in_threads, resolve_onnx_path
from lexcli.storage.arrays import Array
from lexcli.storage.model_directory import SHIPPED_MODELS_PATH, ModelDirectory, open_model
from lexcli.types import PARTS_OF_SPEECH, RELATIONS, Relation
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import FORM_CACHE_SIZE, find_entries
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

RELATION_MODEL_PATH = SHIPPED_MODELS_PATH / "relations"
INVERSE_RELATIONS = [0, 1, 3, 2, 4, 5]  # indices into `RELATIONS`: hypernym and hyponym swap
_BATCH_SIZE = 1024


@lru_cache(FORM_CACHE_SIZE // 2)
def _describe_word(word: str) -> tuple[list[str], list[float]]:
    """Return the parts of a phrase, and its length, frequency and polysemy by part of speech."""
    wordnet = load_wordnet()
    form = normalize_form(word)
    parts = normalize_hyphens(form).split("_")
    tag_counts = [0] * len(PARTS_OF_SPEECH)
    sense_counts = [0] * len(PARTS_OF_SPEECH)
    for entry in find_entries(form):
        tag_counts[wordnet.get_pos_index(entry)] += wordnet.get_tag_count(entry)
        sense_counts[wordnet.get_pos_index(entry)] += len(wordnet.get_senses(entry))
    counts = [*tag_counts, *sense_counts, sum(tag_counts), min(len(form), 30)]
    return parts, [len(parts) > 1, *(math.log1p(count) / 2 for count in counts)]


def _compute_word_features(word: str, other_word: str) -> list[float]:
    parts, features = _describe_word(word)
    other_parts, _ = _describe_word(other_word)
    return [
        *features,
        parts[0] == other_parts[0],
        parts[-1] == other_parts[-1],
        parts[-len(other_parts) :] == other_parts,  # "apple juice" and "juice"
        parts[: len(other_parts)] == other_parts,
        parts[-1].endswith(other_parts[-1]),
        parts[0][:4] == other_parts[0][:4],
    ]


def compute_relation_inputs(
    scorer: VectorScorer,
    first_words: Sequence[str],
    second_words: Sequence[str],
    *,
    pos: str | None,
    lexicon: bool,
) -> dict[str, Array]:
    """Return the relation network's inputs by name. Each has a row per pair.

    Args:
        scorer: The default pair model's scorer.
        first_words: The first word of each pair.
        second_words: The second word of each pair.
        pos: The part of speech to which `links` and `lexfiles` are limited.
        lexicon: Whether to read WordNet's relations. If not, `links` and `lexfiles` are zero.
    """
    pair_count = len(first_words)
    words = [*first_words, *second_words]
    vectors, is_negated = scorer.embed_words(words)
    features = list(map(_compute_word_features, words, [*second_words, *first_words], strict=True))
    profiles = [build_word_profile(word if lexicon else "", pos) for word in words]
    arrays_by_word = {
        "vectors": vectors,
        "word_features": np.column_stack([features, is_negated]),
        "lexfiles": np.array([profile.lexfiles for profile in profiles]),
    }
    inputs = {name: np.stack(np.split(array, 2), 1) for name, array in arrays_by_word.items()}
    inputs["probabilities"] = scorer.score_pairs(first_words, second_words)
    inputs["vectors"][~inputs["probabilities"].any(1)] = 0  # as in training, if either is unknown
    inputs["links"] = compute_link_features(profiles[:pair_count], profiles[pair_count:])
    return {name: array.astype(np.float32) for name, array in inputs.items()}


class RelationClassifier:
    """The relation network in `directory`, and the default pair model that it was trained on."""

    def __init__(self, directory: ModelDirectory) -> None:
        self._scorer = VectorScorer(open_model("pairs", "default"))
        self._session = OnnxSession(resolve_onnx_path(directory))

    def _score_pairs(
        self, pairs: Sequence[tuple[str, str]], *, pos: str | None, lexicon: bool
    ) -> Array:
        """Return the probabilities of `RELATIONS` per pair, or zeros if a word is unknown."""
        # Sorting each pair makes its probabilities bit-identical in both input orders.
        first_words, second_words = zip(*map(sorted, pairs), strict=True)
        inputs = compute_relation_inputs(
            self._scorer, first_words, second_words, pos=pos, lexicon=lexicon
        )
        probabilities: Array = softmax(self._session(**inputs).astype(np.float64))
        is_same_word = [normalize_form(word1) == normalize_form(word2) for word1, word2 in pairs]
        probabilities[is_same_word] = [relation == Relation.SYNONYM for relation in RELATIONS]
        is_swapped = [word1 > word2 for word1, word2 in pairs]
        probabilities[is_swapped] = probabilities[is_swapped][:, INVERSE_RELATIONS]
        is_in_wordnet = inputs["lexfiles"].any(2).all(1)
        probabilities[~(inputs["probabilities"].any(1) | is_in_wordnet)] = 0
        return probabilities

    def predict_columns(
        self,
        records: RecordColumns,
        *,
        pos: str | None,
        lexicon: bool,
        min_p: float,
        jobs: int | None,
    ) -> RecordColumns:
        """Return the columns `relation` and `p_relation` for the default columns `records`.

        A label from the lexicon is also the relation. With a three-way model, the relation is
        `antonym` if and only if the label is. The other arguments are those of `PairModel.predict`.
        """
        given_pairs = zip(records["word1"], records["word2"], strict=True)
        pairs = ((word1 or "", word2 or "") for word1, word2 in given_pairs)
        score_batch = partial(self._score_pairs, pos=pos, lexicon=lexicon)
        batches = map_in_threads(score_batch, batched(pairs, _BATCH_SIZE), jobs)
        probabilities = np.vstack([np.zeros((0, len(RELATIONS))), *batches])
        labels = np.array(records["label"], object)
        is_three_way = np.array([p is not None for p in records["p_neither"]], bool)
        # The pair model decides on antonymy, and the network divides the remaining probability.
        rows = np.flatnonzero(is_three_way & (labels != "unknown") & probabilities.any(1))
        remainders = 1 - np.array(records["p_antonym"], float)[rows]
        probabilities[rows, 0] = 0
        probabilities[rows] *= (remainders / np.sort(probabilities[rows]).sum(1))[:, None]
        relations = [RELATIONS[index].value for index in probabilities.argmax(1).tolist()]
        confidences = probabilities.max(1).round(DECIMAL_PLACES).tolist()
        for index, (label, source) in enumerate(zip(labels, records["source"], strict=True)):
            if source == "lexicon" or (label == "antonym" and is_three_way[index]):
                relations[index] = label
                confidences[index] = records[f"p_{label}"][index]
            elif not confidences[index] or confidences[index] < min_p:
                relations[index] = "unknown"
                confidences[index] = confidences[index] or None
        return {"relation": relations, "p_relation": confidences}


@cache
def load_relation_classifier() -> RelationClassifier:
    """Return the classifier that ships with lexcli. A process loads it once."""
    return RelationClassifier(ModelDirectory(RELATION_MODEL_PATH))
