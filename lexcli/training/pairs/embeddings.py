"""The vocabulary of a pair model, and its input vectors."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from lexcli.datasets.catalog import resolve_data_path
from lexcli.datasets.embeddings import WordEmbeddings, load_embeddings
from lexcli.errors import InputError, UsageError
from lexcli.pairs.scorers import VectorScorer
from lexcli.pairs.vocabulary import Vocabulary, average_rows
from lexcli.storage.arrays import Array
from lexcli.storage.model_directory import MANIFEST_FILE, TOKENIZER_FILE, ModelDirectory, open_model
from lexcli.training.config import InputKind
from lexcli.training.revisions import is_encoder
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries

_WORD_PATTERN = re.compile(r"[^\W\d_]+([-_'][^\W\d_]+)*")
_FREQUENT_WORD_COUNT = 20_000  # the first words of a file are included even if WordNet lacks them
_ENCODER_LEMMA_COUNT = 20_000  # limited because an encoder must embed each word


def open_vector_model(source: str) -> ModelDirectory | None:
    """Return the pair model in the directory `source`, or None if `source` is not a lexcli model.

    Raises:
        LexcliError: The model is damaged, of another family, or a cross-encoder.
    """
    if not Path(source, MANIFEST_FILE).exists():
        return None
    model = open_model("pairs", Path(source))
    if TOKENIZER_FILE in model.manifest.files:
        raise UsageError(f"--vectors {source} is a cross-encoder, which has no word vectors")
    return model


def _read_model_vectors(scorer: VectorScorer) -> WordEmbeddings:
    def embed_words(words: Sequence[str]) -> Array:
        vectors, is_negated = scorer.embed_words(words)
        vectors[is_negated] = 0
        # The experts also read a vector's length, which a constant column preserves when the rows
        # are normalized.
        constant = np.full((len(words), 1), np.linalg.norm(vectors, axis=1).mean())
        return np.hstack([vectors, constant])

    return WordEmbeddings(words=[], get_vectors=embed_words, has_open_vocabulary=True)


def open_vectors(source: str, device: str) -> WordEmbeddings:
    """Open a file of word vectors, a pair model's embeddings, or an encoder that runs on `device`.

    Raises:
        LexcliError: `source` does not exist, or is a model without word vectors.
    """
    if model := open_vector_model(source):
        return _read_model_vectors(VectorScorer(model))
    if is_encoder(InputKind.VECTORS, source):
        from lexcli.nn.huggingface import embed_texts

        def embed_words(words: Sequence[str]) -> Array:
            return embed_texts(source, [word.replace("_", " ") for word in words], device)

        return WordEmbeddings(words=[], get_vectors=embed_words, has_open_vocabulary=True)
    path = resolve_data_path(source)
    if not path.exists():
        raise InputError(f"cannot read {Path(source)}: there is no such file of vectors")
    return load_embeddings(path)


def _list_frequent_lemmas() -> list[str]:
    wordnet = load_wordnet()
    counts = np.bincount(wordnet.get_lemma_id(wordnet.sense_entries), wordnet.sense_counts)
    lemma_ids = np.argsort(-counts, kind="stable")[:_ENCODER_LEMMA_COUNT]
    return [wordnet.lemmas[lemma_id] for lemma_id in lemma_ids]


def select_vocabulary(
    sources: Sequence[WordEmbeddings],
    required_words: Iterable[str],
    vocabulary_size: int,
    *,
    prefer_wordnet: bool,
) -> list[str]:
    """Return the `required_words` that have a vector, then frequent words up to `vocabulary_size`.

    With `prefer_wordnet`, rare words that WordNet lacks are skipped: most are typos and names.
    """
    source_words = {word for source in sources for word in source.words}
    is_open = any(source.has_open_vocabulary for source in sources)
    words = dict.fromkeys(w for w in required_words if w and (is_open or w in source_words))
    words_by_frequency = next((s.words for s in sources if s.words), None)
    frequent_words = (
        word
        for rank, word in enumerate(words_by_frequency or _list_frequent_lemmas())
        if word not in words
        and _WORD_PATTERN.fullmatch(word)
        and (not prefer_wordnet or rank < _FREQUENT_WORD_COUNT or find_entries(word))
    )
    return [*words, *islice(frequent_words, max(0, vocabulary_size - len(words)))]


def normalize_vectors(source: WordEmbeddings, words: Sequence[str]) -> Array:
    """Return each word's L2-normalized vector in `source`."""
    table = _look_up_vectors(source, words).astype(np.float32)
    table /= np.linalg.norm(table, axis=1, keepdims=True).clip(1e-9)
    return table


def _look_up_vectors(source: WordEmbeddings, words: Sequence[str]) -> Array:
    """Return a row for each word; an out-of-vocabulary word gets its stem's or parts', or zeros."""
    if source.has_open_vocabulary:
        return source.get_vectors(words)
    row_groups = {
        index: match.rows
        for index, match in enumerate(map(Vocabulary(source.words).match_word, words))
        if match and not match.is_negated
    }
    source_rows = {row for rows in row_groups.values() for row in rows}
    vector_indices = {row: index for index, row in enumerate(source_rows)}
    vectors = source.get_vectors([source.words[row] for row in vector_indices])
    index_groups = [tuple(vector_indices[row] for row in rows) for rows in row_groups.values()]
    table = np.zeros((len(words), vectors.shape[1]), np.float32)
    table[list(row_groups)] = average_rows(vectors, np.ones(len(vectors), np.float32), index_groups)
    return table
