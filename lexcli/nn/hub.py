"""Encoder names: a directory, a Hugging Face name, or NAME@REVISION. Imports no torch."""

from pathlib import Path

from lexcli.errors import ModelError
from lexcli.storage.digests import digest_json, digest_path


def split_revision(name: str) -> tuple[str, str | None]:
    """Return the repository and revision of `name`. A directory's path may contain `@`."""
    if Path(name).is_dir():
        return name, None
    repository, _, revision = name.partition("@")
    return repository, revision or None


def create_load_error(name: str, error: Exception) -> ModelError:
    """Return the one-line error for an encoder that cannot be resolved or loaded."""
    cause = str(error).strip().partition("\n")[0]
    return ModelError(
        f"cannot load the encoder {name!r} ({cause}): "
        "give a Hugging Face name or directory that has safetensors weights"
    )


def pin_revision(name: str) -> str:
    """Return NAME@COMMIT for a hub name, and a directory's path unchanged.

    A name that has a commit hash needs no network. Offline, the hub's cache resolves the others.

    Raises:
        ModelError: The name cannot be resolved.
    """
    if Path(name).is_dir():
        return name
    from huggingface_hub import resolve_revision

    repository, revision = split_revision(name)
    try:
        return f"{repository}@{resolve_revision(repository, revision=revision).resolved}"
    except Exception as error:  # the hub's and its HTTP client's errors have no common base
        raise create_load_error(name, error) from error


def identify_encoder(name: str) -> str:
    """Return a string that determines an encoder's contents: a digest, or NAME@COMMIT."""
    if not Path(name).is_dir():
        return pin_revision(name)
    # transformers reads no subdirectory, and one may hold the experiment's own output.
    files = [path for path in Path(name).iterdir() if path.is_file()]
    return digest_json({path.name: digest_path(path) for path in files})
