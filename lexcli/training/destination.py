"""Saving a model into a directory without replacing anything that the user wrote."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path

from lexcli.errors import LexcliError, ModelError, UsageError
from lexcli.pairs.seen import SEEN_PAIRS_FILE
from lexcli.pairs.vocabulary import WORDS_FILE
from lexcli.senses.table import SENSE_TABLE_FILE
from lexcli.storage.filesystem import write_directory_atomically
from lexcli.storage.model_directory import (
    ADAPTER_FILE,
    MANIFEST_FILE,
    NETWORK_DATA_FILE,
    NETWORK_FILE,
    TOKENIZER_FILE,
    Manifest,
    ModelDirectory,
    open_model,
)
from lexcli.training import model_card
from lexcli.training.pairs.recipe import ARCHITECTURES

_OUTPUT_NAMES = (
    MANIFEST_FILE,
    *model_card.DOCUMENT_FILES,
    NETWORK_FILE,
    NETWORK_DATA_FILE,
    ADAPTER_FILE,
    TOKENIZER_FILE,
    WORDS_FILE,
    SENSE_TABLE_FILE,
    SEEN_PAIRS_FILE,
)


def _render_legacy_notice(manifest: Manifest) -> str:
    settings = manifest.recipe
    family = manifest.family
    if family == "pairs":
        uses_vectors = ARCHITECTURES[manifest.arch].uses_vectors
        base_models = settings["vectors"] if uses_vectors else [settings["encoder"]]
        return model_card.render_notice([*base_models, *manifest.data])
    if settings.get("from"):
        examples = ["examples"] if settings["train_examples"] else []
        sources = [*settings["train"], *examples, *settings.get("finish", ())]
        return model_card.render_notice(sources, [open_model(family, settings["from"])])
    teacher = open_model(family, settings["teacher"]) if settings.get("teacher") else None
    encoders = model_card.list_sense_encoders(settings, teacher)
    return model_card.render_notice([*encoders, *manifest.data])


def _get_document_digests(manifest: Manifest) -> dict[str, str]:
    """Return the recorded digests, or else those of documents rendered from `manifest`."""
    if manifest.documents is not None:
        return manifest.documents
    texts = {}
    with suppress(LexcliError, KeyError, TypeError, ValueError, AttributeError):
        texts[model_card.RECIPE_FILE] = model_card.render_recipe(manifest.recipe)
        texts[model_card.CARD_FILE] = model_card.render_card(manifest)
        texts[model_card.NOTICE_FILE] = _render_legacy_notice(manifest)
    return {name: model_card.digest_document(text) for name, text in texts.items()}


def _find_generated_files(model: ModelDirectory) -> set[str]:
    """Return the names of the generated files, without the documents that were edited."""
    names = {MANIFEST_FILE, *model.manifest.files}
    for name, digest in _get_document_digests(model.manifest).items():
        with suppress(OSError, UnicodeError):
            if (
                model_card.digest_document((model.path / name).read_text(encoding="utf-8"))
                == digest
            ):
                names.add(name)
    return names


def check_destination(path: Path, family: str, *, force: bool) -> None:
    """Refuse an output directory in which saving would replace a user's file.

    Args:
        path: The output directory.
        family: The family of the new model.
        force: Allow replacing edited files, a damaged model, or one of the other family.

    Raises:
        UsageError: `path` is refused.
    """
    has_manifest = (path / MANIFEST_FILE).exists()
    is_model_directory = has_manifest or (
        path.is_dir() and all(file.name in _OUTPUT_NAMES for file in path.iterdir())
    )
    if path.exists() and not is_model_directory:
        raise UsageError(f"{path} exists and is not a model directory: choose another -o")
    path.resolve().parent.mkdir(parents=True, exist_ok=True)
    if force:
        return
    generated_names: set[str] = set()
    if has_manifest:
        try:
            model = ModelDirectory(path)
        except ModelError as error:
            raise UsageError(
                f"{path / MANIFEST_FILE} is damaged or of a newer format: remove the directory "
                f"{path}, choose another -o, or give --force to replace the model's files in it"
            ) from error
        if model.manifest.family != family:
            raise UsageError(
                f"{path} holds a model of {model.manifest.family}, not of {family}: "
                "choose another -o, or give --force to replace it"
            )
        generated_names = _find_generated_files(model)
    names = [n for n in _OUTPUT_NAMES if n not in generated_names and (path / n).exists()]
    if names:
        raise UsageError(
            f"saving to {path} would replace your edited or added {', '.join(names)}: "
            "choose another -o, or give --force"
        )


def open_destination(path: Path, *, force: bool) -> AbstractContextManager[Path]:
    """Return a context that yields an empty directory, which becomes the model at `path`.

    Without `force`, a file that the user edited during training is kept under another name.
    """

    def list_obsolete_names(new_directory: Path) -> set[str]:
        names = {file.name for file in new_directory.iterdir()} if force else set()
        with suppress(ModelError):
            names |= _find_generated_files(ModelDirectory(path))
        return names

    return write_directory_atomically(path, list_obsolete_names)
