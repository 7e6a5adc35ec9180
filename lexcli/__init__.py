"""Antonym and synonym classification, word sense disambiguation (WSD), and a thesaurus.

The functions take one input and cache their model. For batches, use `PairModel` and `SenseModel`.

>>> import lexcli
>>> lexcli.classify("happy", "sad")["label"]
'antonym'
>>> lexcli.wsd("review the report", word="review")[0]["pos"]
'verb'
"""

import os
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from lexcli.errors import LexcliError
from lexcli.records import CandidateRecord, PairRecord, SenseEntryRecord, SenseRecord
from lexcli.telemetry import disable_telemetry
from lexcli.validation import (
    check_boolean,
    check_model_name,
    check_signature,
    check_string,
    parse_paths,
)
from lexcli.version import __version__ as __version__

if TYPE_CHECKING:
    from lexcli.pairs.model import PairModel
    from lexcli.senses.model import SenseModel
    from lexcli.thesaurus.model import Thesaurus

disable_telemetry()

__all__ = [
    "CandidateRecord",
    "LexcliError",
    "PairModel",
    "PairRecord",
    "SenseEntryRecord",
    "SenseModel",
    "SenseRecord",
    "Thesaurus",
    "antonyms",
    "classify",
    "synonyms",
    "wsd",
]

_MAX_CACHED_MODEL_COUNT = 4  # sense models, one for each combination of options
_MODULE_BY_CLASS_NAME = {
    "PairModel": "lexcli.pairs.model",
    "SenseModel": "lexcli.senses.model",
    "Thesaurus": "lexcli.thesaurus.model",
}


def __getattr__(name: str) -> type[PairModel | SenseModel | Thesaurus]:
    """Import a model class on first access, so that `import lexcli` does not load NumPy."""
    if name not in _MODULE_BY_CLASS_NAME:
        raise AttributeError(f"module 'lexcli' has no attribute {name!r}")
    return getattr(import_module(_MODULE_BY_CLASS_NAME[name]), name)  # type: ignore[no-any-return]


@cache
def _load_cached_model(class_name: str, model: str | Path) -> object:
    return __getattr__(class_name).load(model)


@lru_cache(_MAX_CACHED_MODEL_COUNT)
def _load_sense_model(
    model: str | Path, inventory_versions: tuple[tuple[Path, int], ...], *, wordnet_only: bool
) -> SenseModel:
    model_class = cast("type[SenseModel]", __getattr__("SenseModel"))
    paths = [path for path, _ in inventory_versions]
    return model_class.load(model, inventory=paths, wordnet_only=wordnet_only)


def _get_modification_time(path: Path) -> int:
    return path.stat().st_mtime_ns if os.path.exists(path) else 0


def _load_model(class_name: str, model: str | Path) -> object:
    check_model_name("model", model)
    return _load_cached_model(class_name, model if isinstance(model, str) else Path(model))


@check_signature
def classify(  # noqa: PLR0917
    word1: str,
    word2: str,
    pos: str | None = None,
    lexicon: bool = True,  # noqa: FBT001, FBT002
    model: str | Path = "default",
    min_p: float = 0.0,
    *,
    fields: Sequence[str] | None = None,
) -> PairRecord:
    """Classify two words as antonyms, synonyms or neither.

    Args:
        word1: A word or phrase.
        word2: The other word or phrase. The order of the two does not affect the label.
        pos: Restrict the WordNet lookup to `noun`, `verb`, `adj` or `adv`. The model ignores it.
        lexicon: Whether a relation that WordNet lists takes precedence over the model.
        model: A shipped pair model (`default` or `accurate`), or a model directory.
        min_p: The probability, from 0 to 1, below which the label becomes `unknown`.
        fields: The fields of the record, in order; also `relation` and `p_relation`.

    Returns:
        A `PairRecord`. Its label is `unknown` if a word is out of vocabulary.

    Raises:
        LexcliError: An argument is invalid, or the model cannot be loaded.
    """
    check_string("word1", word1)
    check_string("word2", word2)
    pair_model = cast("PairModel", _load_model("PairModel", model))
    return next(pair_model.predict([(word1, word2)], pos, lexicon, min_p=min_p, fields=fields))


@check_signature
def wsd(
    text: str,
    word: str | None = None,
    pos: str | None = None,
    top: int = 1,
    model: str | Path = "default",
    *,
    inventory: Iterable[str | Path] | str | Path = (),
    wordnet_only: bool = False,
    fields: Iterable[str] | None = None,
) -> list[SenseRecord]:
    """Tag the words of a text with their senses.

    Args:
        text: A sentence or a longer text. Its sentences inform each other.
        word: The target word or phrase, matched by form or lemma. By default, the targets are
            all content words and multiword expressions.
        pos: `noun`, `verb`, `adj` or `adv`. It sets the part of speech of `word` or, without
            `word`, filters the targets.
        top: The maximum number of senses for each target.
        model: A shipped sense model (`default` or `accurate`), or a model directory.
        inventory: The paths of files of senses that compete with WordNet's.
        wordnet_only: Leave out the modern senses that ship with lexcli.
        fields: The fields of each record, in order: any of `SenseRecord`.

    Returns:
        Up to `top` `SenseRecord`s for each target, in text order and then by descending
        probability. A text without targets gives one record with a `reason`.

    Raises:
        LexcliError: An argument is invalid, or the model cannot be loaded.
    """
    check_string("text", text)
    check_string("word", word, optional=True)
    check_model_name("model", model)
    check_boolean("wordnet_only", wordnet_only)
    paths = parse_paths("inventory", inventory)
    sense_model = _load_sense_model(
        model if isinstance(model, str) else Path(model),
        tuple((path.absolute(), _get_modification_time(path)) for path in paths),
        wordnet_only=bool(wordnet_only),
    )
    return list(sense_model.predict([text], word, pos, top, fields=fields))


@check_signature
def antonyms(
    word: str,
    context: str | None = None,
    model: str | Path = "default",
    *,
    pos: str | None = None,
    top: int = 10,
    min_p: float | None = None,
    lexicon: bool = True,
    offensive: bool = False,
    fields: Sequence[str] | None = None,
) -> list[CandidateRecord]:
    """List the antonyms of a word, by descending probability.

    Args:
        word: A word or phrase.
        context: A text that contains `word` and weights its senses.
        model: A shipped pair model (`default` or `accurate`), or a model directory.
        pos: The part of speech of `word`: `noun`, `verb`, `adj` or `adv`.
        top: The maximum number of candidates.
        min_p: The minimum probability of a candidate, from 0 to 1; by default 0.75.
        lexicon: Whether the antonyms that WordNet lists count as evidence.
        offensive: Whether slurs, obscenities and insults for groups of people are included.
        fields: The fields of each record, in order; also `replacement` and `sentence`.

    Returns:
        One `CandidateRecord` for each candidate or, if there is none, one with a `reason`.

    Raises:
        LexcliError: An argument is invalid, or the model cannot be loaded.
    """
    thesaurus = cast("Thesaurus", _load_model("Thesaurus", model))
    return thesaurus.find(
        "antonym", word, context, pos, top, min_p, lexicon, offensive=offensive, fields=fields
    )


@check_signature
def synonyms(
    word: str,
    context: str | None = None,
    model: str | Path = "default",
    *,
    pos: str | None = None,
    top: int = 10,
    min_p: float | None = None,
    lexicon: bool = True,
    offensive: bool = False,
    fields: Sequence[str] | None = None,
) -> list[CandidateRecord]:
    """List the synonyms of a word, by descending probability.

    Args:
        word: A word or phrase.
        context: A text that contains `word` and weights its senses.
        model: A shipped pair model (`default` or `accurate`), or a model directory.
        pos: The part of speech of `word`: `noun`, `verb`, `adj` or `adv`.
        top: The maximum number of candidates.
        min_p: The minimum probability of a candidate, from 0 to 1; by default 0.5 for the first
            and 0.75 for the others, or 0.3 and 0.65 with a context.
        lexicon: Whether the synonyms that WordNet lists count as evidence.
        offensive: Whether slurs, obscenities and insults for groups of people are included.
        fields: The fields of each record, in order; also `replacement` and `sentence`.

    Returns:
        One `CandidateRecord` for each candidate or, if there is none, one with a `reason`.

    Raises:
        LexcliError: An argument is invalid, or the model cannot be loaded.
    """
    thesaurus = cast("Thesaurus", _load_model("Thesaurus", model))
    return thesaurus.find(
        "synonym", word, context, pos, top, min_p, lexicon, offensive=offensive, fields=fields
    )
