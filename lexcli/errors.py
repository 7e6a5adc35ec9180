"""The exceptions that lexcli raises. Each message is one line with the cause and a remedy."""


class LexcliError(Exception):
    """The base class of all errors that lexcli raises for invalid input or configuration."""


class InputError(LexcliError):
    """A file or value cannot be read or parsed."""


class UsageError(LexcliError):
    """An option or argument is invalid, or conflicts with another."""


class ModelError(LexcliError):
    """A model is missing, damaged or of the wrong family."""


class DataError(LexcliError):
    """A public dataset is missing or does not match its checksum."""


class MissingExtraError(LexcliError):
    """The operation requires `package`, which the optional dependency group `extra` installs."""

    def __init__(self, package: str, extra: str) -> None:
        super().__init__(package, extra)

    def __str__(self) -> str:
        package, extra = self.args
        return (
            f"this needs the '{extra}' extra ({package} is not installed): "
            f'run pip install ".[{extra}]" in the lexcli checkout'
        )
