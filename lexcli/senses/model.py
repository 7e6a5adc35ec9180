"""The sense model of the Python API."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from lexcli.errors import UsageError
from lexcli.records import SenseEntryRecord, SenseRecord, get_field_names
from lexcli.runtime.session import create_session_in_background, resolve_onnx_path
from lexcli.senses.dictionary import list_entry_records
from lexcli.senses.fields import VECTOR_FIELD, select_fields
from lexcli.senses.inventory import (
    Inventory,
    InventorySense,
    add_modern_senses,
    read_inventories,
)
from lexcli.senses.items import parse_item
from lexcli.senses.pipeline import SensePipeline
from lexcli.senses.prototypes import PrototypeEncoder
from lexcli.senses.scoring import SenseScorer
from lexcli.senses.table import SENSE_TABLE_FILE, SenseTable
from lexcli.senses.tokenization import WindowTokenizer
from lexcli.storage.model_directory import TOKENIZER_FILE, ModelDirectory, open_model
from lexcli.types import PartOfSpeech, Passage
from lexcli.validation import (
    check_boolean,
    check_model_name,
    check_positive_integer,
    check_signature,
    check_string,
    iterate_items,
    parse_fields,
    parse_paths,
)
from lexcli.wordnet.database import load_wordnet, parse_pos

TextInput = str | list[str] | Mapping[str, Any] | Passage


class SenseModel:
    """A word sense disambiguation model, which tags English text with WordNet 3.0 senses.

    Create one with `SenseModel.load`. An instance may be shared by threads, and pickled to other
    processes that can read its directory.

    Attributes:
        directory: The model's directory and manifest.
    """

    @check_signature
    def __init__(self, model_directory: ModelDirectory) -> None:
        if not isinstance(model_directory, ModelDirectory):
            raise UsageError("model_directory must be an opened model: call SenseModel.load(name)")
        self.directory = model_directory
        get_path = model_directory.get_verified_path
        with create_session_in_background(resolve_onnx_path(model_directory)) as encoder_future:
            table = SenseTable(get_path(SENSE_TABLE_FILE))
            tokenizer = Tokenizer.from_file(str(get_path(TOKENIZER_FILE)))
            load_wordnet().preload_tagging_data()
        encoder = encoder_future.result()
        self.window_tokenizer = WindowTokenizer(tokenizer)
        prototype_encoder = PrototypeEncoder(model_directory, self.window_tokenizer, encoder)
        self.scorer = SenseScorer(table, prototype_encoder)
        self._pipeline = SensePipeline(self.window_tokenizer, encoder, self.scorer)
        self._set_inventory([], wordnet_only=False)

    @classmethod
    @check_signature
    def load(
        cls,
        name: str | Path = "default",
        *,
        inventory: Iterable[str | Path] | str | Path = (),
        wordnet_only: bool = False,
    ) -> SenseModel:
        """Load a sense model.

        Args:
            name: The name of a shipped model, `default` or `accurate`, or the path of a directory
                written by `lexcli train senses`. A `Path` is never taken as a shipped name.
            inventory: The paths of tables or JSON Lines files of senses, which compete with
                WordNet's. A sense has a `lemma`, a `gloss` or `examples`, and optionally an `id`
                and a `pos`.
            wordnet_only: Leave out the modern senses that ship with lexcli.

        Returns:
            The model, with its files verified against their checksums.

        Raises:
            UsageError: An argument is invalid.
            InputError: A file of `inventory` is unreadable or invalid.
            ModelError: The model does not exist, is damaged, or is not a sense model.
            MissingExtraError: The model is an adapter, whose first load needs the `train` extra.
        """
        check_model_name("name", name)
        check_boolean("wordnet_only", wordnet_only)
        senses = read_inventories(parse_paths("inventory", inventory))
        model = cls(open_model("senses", name))
        model._set_inventory(senses, wordnet_only=bool(wordnet_only))
        return model

    def _set_inventory(self, senses: list[InventorySense], *, wordnet_only: bool) -> None:
        self._user_senses = senses
        self._wordnet_only = wordnet_only
        self._load_user_inventory = cache(lambda: Inventory(senses))
        self._load_full_inventory = cache(lambda: Inventory(add_modern_senses(senses)))

    def _get_inventory(self, passage: Passage | None = None) -> Inventory:
        if self._wordnet_only or (passage and passage.wordnet_only):
            return self._load_user_inventory()
        return self._load_full_inventory()

    def __getstate__(self) -> str:
        """Return the options of `load` as JSON, with the senses in place of their files."""
        return json.dumps({"senses": self._user_senses, "wordnet_only": self._wordnet_only})

    def __setstate__(self, state: str) -> None:
        options = json.loads(state)
        senses = [
            InventorySense(sense_id, lemma, PartOfSpeech(pos), gloss, tuple(examples), *flags)
            for sense_id, lemma, pos, gloss, examples, *flags in options["senses"]
        ]
        self._set_inventory(senses, wordnet_only=options["wordnet_only"])

    def __reduce__(self) -> tuple[object, ...]:
        return type(self).load, (self.directory.path.resolve(),), self.__getstate__()

    @check_signature
    def predict(
        self,
        texts: Iterable[TextInput],
        word: str | None = None,
        pos: str | None = None,
        top: int = 1,
        jobs: int | None = None,
        *,
        fields: Iterable[str] | None = None,
    ) -> Iterator[SenseRecord]:
        """Tag every content word of each text, or only `word`, with its sense.

        The input is consumed lazily. The result for a text does not depend on the other texts.

        Args:
            texts: One text, an iterable of texts, or a pandas DataFrame with a text in each row.
                A text is a string, or a mapping with `text` and optionally `id`, `word`, `pos`,
                and the `start` and `end` of its only target. Its fields override the arguments.
                A tokenized text is a list of strings, or a mapping with `tokens` and optionally
                their `lemmas` and `tags` in place of `text`; its offsets are token indices.
            word: Tag only this word or phrase, in any of its inflected forms.
            pos: `noun`, `verb`, `adj` or `adv`. Return only the targets with this part of speech;
                with `word` or a span, use it as the target's part of speech.
            top: The maximum number of senses for each target, most probable first.
            jobs: The number of threads; by default one for each core.
            fields: The fields of each record, in order: any of `SenseRecord`, including
                `sense_id`, `supersense`, `p_supersense`, `offset`, `ili` and `sentence`.

        Returns:
            An iterator of records in text order, one for each sense. A record is a dict of the
            text's `id` (by default its 1-based index); the target's `word`, `start` and `end`;
            and the sense's `lemma`, `pos`, `sense_key`, `synset`, `gloss` and probability `p`.
            A target without a sense, or a text without a target, has one record whose `sense_key`
            is None and whose `reason` gives the cause.

        Raises:
            UsageError: An argument is invalid.
            InputError: An item of `texts` is invalid; raised during iteration.
            ModelError: A file of `models/shared` is damaged; raised during iteration.
        """
        return chain.from_iterable(
            self._start_prediction(texts, word, pos, top, jobs=jobs, fields=fields)
        )

    @check_signature
    def predict_per_text(
        self,
        texts: Iterable[TextInput],
        word: str | None = None,
        pos: str | None = None,
        top: int = 1,
        jobs: int | None = None,
        *,
        fields: Iterable[str] | None = None,
    ) -> Iterator[list[SenseRecord]]:
        """Return an iterator with one list of records for each text, in order.

        The arguments, records and exceptions are those of `predict`.
        """
        return map(list, self._start_prediction(texts, word, pos, top, jobs=jobs, fields=fields))

    @check_signature
    def list_senses(
        self, word: str, pos: str | None = None, *, fields: Iterable[str] | None = None
    ) -> list[SenseEntryRecord]:
        """List the candidate senses of a word.

        Args:
            word: A word or phrase, in any of its inflected forms.
            pos: List only the senses of `noun`, `verb`, `adj` or `adv`.
            fields: The fields of each record, in order: any of `SenseEntryRecord`.

        Returns:
            A record for each sense, by part of speech. Within one, WordNet's senses are in order
            of frequency and precede those of the inventories. An unknown word has none.

        Raises:
            UsageError: An argument is invalid.
        """
        return list_entry_records(self._get_inventory(), word, pos, fields)

    def _start_prediction(
        self,
        texts: Iterable[TextInput],
        word: str | None,
        pos: str | None,
        top: int,
        *,
        jobs: int | None,
        fields: Iterable[str] | None,
    ) -> Iterator[Iterator[SenseRecord]]:
        """Validate the arguments of `predict`, and return the records of each text lazily."""
        check_string("word", word, optional=True, blank=False)
        check_positive_integer("top", top)
        check_positive_integer("jobs", jobs, optional=True)
        is_single = isinstance(texts, str | Mapping | Passage)
        items = iterate_items("texts", [texts] if is_single else texts)
        pos = parse_pos(pos)
        field_names = parse_fields(fields, SenseRecord)
        default_fields = get_field_names(SenseRecord)
        optional_fields = [field for field in field_names or () if field not in default_fields]
        results = self._pipeline.tag_passages(
            self._parse_items(items, word, pos),
            top=top,
            jobs=jobs,
            fields=optional_fields,
        )
        if not field_names or field_names == default_fields:
            return results
        return ((select_fields(record, field_names) for record in records) for records in results)

    def _parse_items(
        self, items: Iterable[object], word: str | None, pos: str | None
    ) -> Iterator[tuple[Passage, Inventory]]:
        for number, item in enumerate(items, 1):
            passage = parse_item(item, number, word, pos, self._get_inventory())
            yield passage, self._get_inventory(passage)


def predict_with_vectors(
    model: SenseModel, texts: Iterable[TextInput], top: int
) -> Iterator[list[Mapping[str, Any]]]:
    """Return the records of `model.predict_per_text`, with `sense_id` and `VECTOR_FIELD`."""
    passages = model._parse_items(texts, None, None)
    fields = ["sense_id", VECTOR_FIELD]
    return map(list, model._pipeline.tag_passages(passages, top=top, jobs=None, fields=fields))
