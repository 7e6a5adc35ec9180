"""The metadata of a saved model: manifest, recipe file, model card and notice.

A manifest without `documents` is checked for edits by rendering its documents again, so the
rendered text must not change for it.
"""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from lexcli.datasets.catalog import load_catalog, read_licence_notices
from lexcli.pairs.blending import compute_blend_partner_checksum
from lexcli.records import ScoreRecord, get_field_names
from lexcli.storage.model_directory import (
    MANIFEST_FILE,
    MODEL_FORMAT_VERSION,
    Manifest,
    ModelDirectory,
    write_manifest,
)
from lexcli.training.config import Recipe
from lexcli.version import __version__
from lexcli.wordnet.database import INDEX_PATH

RECIPE_FILE = "recipe.toml"
CARD_FILE = "README.md"
NOTICE_FILE = "NOTICE"
DOCUMENT_FILES = (RECIPE_FILE, CARD_FILE, NOTICE_FILE)

_BASE_MODEL_CREDITS = {
    "sentence-transformers/": "by the Sentence Transformers project; Apache License 2.0",
    "google-bert/": "by Google; Apache License 2.0",
}
_SCORE_ROW = "| {data} | {role} | {subset} | {n} | {precision:.3f} | {recall:.3f} | {f1:.3f} |"
_WORDNET_SOURCES = ("wordnet", "examples")


def _format_credit(source: str) -> str:
    name = source.partition(":")[0].partition("/")[0]
    if name.partition("-")[0] == "written":
        return "Examples that a language model wrote for lexcli; model-labelled. Licence: MIT."
    if entry := load_catalog().get("wordnet" if name in _WORDNET_SOURCES else name):
        description = "WordNet 3.0" if name in _WORDNET_SOURCES else entry.description
        return f"{description}. {entry.credit}. Licence: {entry.licence}."
    terms = (terms for prefix, terms in _BASE_MODEL_CREDITS.items() if source.startswith(prefix))
    return f"{source}, {next(terms, 'under its own terms')}."


def render_recipe(settings: Mapping[str, Any]) -> str:
    """Return the settings that have a value as TOML, of which JSON's values are a subset."""
    return "".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n"
        for key, value in settings.items()
        if value not in (None, (), [])
    )


def render_card(manifest: Manifest) -> str:
    """Return the README.md of a model."""
    family = manifest.family
    teacher = manifest.recipe.get("teacher")
    lines = [
        f"# A `{manifest.arch}` model of {family}",
        "",
        f"Trained by lexcli {manifest.lexcli_version} with seed {manifest.seed} on:",
        "",
        *(f"- {source}" for source in manifest.data),
        "",
        *([f"It also learnt from the answers of `{teacher}`.", ""] if teacher else []),
        f"`lexcli train {family} --config recipe.toml -o DIR` rebuilds it.",
        "NOTICE credits its sources.",
        "",
        "| Data | Role | Subset | n | P | R | F1 |",
        "|---|---|---|---|---|---|---|",
        *(_SCORE_ROW.format(**row) for row in manifest.scores),
        "",
        "These are the scores of the exported model. Dev data chose the epoch and the calibration.",
    ]
    if family == "pairs" and "wordnet" in manifest.data:
        lines += ["It has seen WordNet's relations, so it has no honest score on the Nguyen files."]
    if notes := manifest.recipe.get("notes"):
        lines += ["", *(f"- {note}" for note in notes)]
    return "\n".join(lines) + "\n"


def render_notice(sources: Sequence[str], parents: Sequence[ModelDirectory] = ()) -> str:
    """Return a NOTICE that credits `sources`, and the `parents` that a model was adapted from."""
    credit_lines = "".join(f"- {line}\n" for line in dict.fromkeys(map(_format_credit, sources)))
    sections = [f"These weights are derived from:\n\n{credit_lines}"] if sources else []
    for name in dict.fromkeys(source.partition(":")[0] for source in sources):
        sections += read_licence_notices(name)
    parent_paths = [p.path / NOTICE_FILE for p in parents if (p.path / NOTICE_FILE).exists()]
    for path in parent_paths:
        introduction = "and" if sections else "These weights are derived"
        parent_notice = path.read_text(encoding="utf-8", errors="replace")
        sections.append(f"{introduction} from a model with this notice:\n\n{parent_notice}")
    if not parent_paths and "WordNet" in credit_lines:
        sections.append(INDEX_PATH.with_name("LICENSE").read_text(encoding="utf-8"))
    return "\n".join(sections)


def list_sense_encoders(settings: Mapping[str, Any], teacher: ModelDirectory | None) -> list[str]:
    """Return the encoders that a sense model with these stored `settings` is derived from."""
    if settings.get("from"):
        return []
    recipes = [settings, teacher.manifest.recipe if teacher else {}]
    return [r[key] for r in recipes for key in ("encoder", "frozen_glosses") if r.get(key)]


def digest_document(text: str) -> str:
    """Return the checksum of a document that was read with universal newlines."""
    return sha256(text.encode(errors="replace")).hexdigest()


def write_model_metadata(
    directory: Path,
    recipe: Recipe,
    base_models: Sequence[str],
    scores: Mapping[str, Sequence[Mapping[str, object]]],
    parents: Sequence[ModelDirectory] = (),
) -> None:
    """Write the manifest and documents of an exported model.

    Args:
        directory: Holds the exported files.
        recipe: The settings of the run.
        base_models: The encoders and word vectors that NOTICE credits.
        scores: The score rows of each dataset.
        parents: The models that this one was adapted from. The last supplied its sense table.
    """
    settings = recipe.serialize()
    parent_data = [source for parent in parents for source in parent.manifest.data]
    manifest = Manifest(
        format_version=MODEL_FORMAT_VERSION,
        family=recipe.FAMILY,
        arch=parents[-1].manifest.arch if parents and recipe.FAMILY == "senses" else recipe.arch,
        lexcli_version=__version__,
        seed=recipe.seed,
        data=list(dict.fromkeys([*parent_data, *recipe.data_sources])),
        recipe=settings,
        scores=[
            {"data": name, "role": "test" if name in recipe.test else "dev"}
            | {field: row[field] for field in get_field_names(ScoreRecord) if field != "system"}
            for name, rows in scores.items()
            for row in rows
        ],
        blend_partner=compute_blend_partner_checksum() if settings.get("blend") else None,
        files={},
    )
    documents = {
        RECIPE_FILE: render_recipe(recipe.serialize(applicable_only=True)),
        CARD_FILE: render_card(manifest),
        NOTICE_FILE: render_notice([*base_models, *recipe.data_sources], parents),
    }
    fields = msgspec.to_builtins(manifest)
    fields["documents"] = {name: digest_document(text) for name, text in documents.items()}
    fields = {key: value for key, value in fields.items() if value is not None}
    file_names = {path.name for path in directory.iterdir()} - {*DOCUMENT_FILES, MANIFEST_FILE}
    write_manifest(directory, fields, sorted(file_names))
    for name, text in documents.items():
        (directory / name).write_text(text, encoding="utf-8", errors="replace")
