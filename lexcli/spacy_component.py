"""The spaCy pipeline component `lexcli_wsd`, which spaCy finds through an entry point.

spaCy imports this module for every pipeline, so it imports no model until the component is used.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from lexcli.types import Annotation, Passage

if TYPE_CHECKING:
    from lexcli.senses.model import SenseModel

COMPONENT_NAME = "lexcli_wsd"  # also the key of the tagged spans in `doc.spans`
_STATE_FILE = "state.json"
_FIELD_BY_ATTRIBUTE = {
    "sense_key": "sense_key",
    "synset": "synset",
    "gloss": "gloss",
    "sense_p": "p",
    "sense_id": "sense_id",
    "supersense": "supersense",
}

for _attribute in _FIELD_BY_ATTRIBUTE:
    for _container_type in (Token, Span):
        if not _container_type.has_extension(_attribute):
            _container_type.set_extension(_attribute, default=None)


def _create_passage(doc: Doc) -> Passage:
    annotations = tuple(
        Annotation(
            start=token.idx,
            end=token.idx + len(token),
            lemma=token.lemma_ or None,
            pos=token.pos_ or token.tag_ or None,
        )
        for token in doc
        if not token.is_space
    )
    return Passage(doc.text, annotations=annotations, annotates_all_tokens=True, joins_tokens=True)


def _set_attributes(doc: Doc, records: Iterable[Any]) -> None:
    """Set each record's sense on its span and on the span's tokens, replacing earlier results."""
    for span in doc.spans.get(COMPONENT_NAME, ()):
        for container in (span, *span):
            for attribute in _FIELD_BY_ATTRIBUTE:
                container._.set(attribute, None)
    spans = []
    for record in records:
        if record["sense_id"]:
            span = doc.char_span(record["start"], record["end"])
            spans.append(span)
            for container in (span, *span):
                extensions = container._
                for attribute, field in _FIELD_BY_ATTRIBUTE.items():
                    extensions.set(attribute, record[field])
    doc.spans[COMPONENT_NAME] = spans


class SenseComponent:
    """Sets the sense attributes of a document's tokens and spans, without retokenizing it.

    The arguments are those of `SenseModel.load`, and the `jobs` of `SenseModel.predict`.
    """

    def __init__(
        self, model: str, inventory: Sequence[str], *, wordnet_only: bool, jobs: int | None
    ) -> None:
        self._model_name = model
        self._inventory_paths = inventory
        self._wordnet_only = wordnet_only
        self._jobs = jobs

    @cached_property
    def model(self) -> SenseModel:
        """The sense model. It is loaded on first use, since `from_disk` needs no inventory file."""
        from lexcli.senses.model import SenseModel

        return SenseModel.load(
            self._model_name, inventory=self._inventory_paths, wordnet_only=self._wordnet_only
        )

    def __call__(self, doc: Doc) -> Doc:
        """Tag one document."""
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        """Tag a stream of documents, encoding `batch_size` of them together."""
        fields = ["start", "end", *_FIELD_BY_ATTRIBUTE.values()]
        for batch in batched(docs, batch_size):
            passages = map(_create_passage, batch)
            results = self.model.predict_per_text(passages, jobs=self._jobs, fields=fields)
            for doc, records in zip(batch, results, strict=True):
                _set_attributes(doc, records)
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Collection[str] = ()) -> None:
        """Save the inventory's senses in the directory `path`. The model is saved by name."""
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, _STATE_FILE).write_text(self.model.__getstate__(), encoding="utf-8")

    def from_disk(self, path: str | Path, *, exclude: Collection[str] = ()) -> Self:
        """Restore what `to_disk` saved in the directory `path`."""
        self._inventory_paths = ()
        self.model.__setstate__(Path(path, _STATE_FILE).read_text(encoding="utf-8"))
        return self


def create_component(
    nlp: Language,
    name: str,
    *,
    model: str,
    inventory: list[str] | str,
    wordnet_only: bool,
    jobs: int | None,
) -> SenseComponent:
    """Return the component for `nlp.add_pipe("lexcli_wsd", config=...)`."""
    return SenseComponent(model, inventory, wordnet_only=wordnet_only, jobs=jobs)


Language.factory(
    COMPONENT_NAME,
    default_config={"model": "default", "inventory": [], "wordnet_only": False, "jobs": None},
    assigns=[f"token._.{attribute}" for attribute in _FIELD_BY_ATTRIBUTE],
    func=create_component,
)
