"""Declaring a recipe's settings once, for options, TOML files, manifests and run identities."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any, ClassVar

from lexcli.errors import UsageError

type Values = Mapping[str, Any]  # settings by field name

MAX_INTEGER = 2**32 - 1


@dataclass(frozen=True, kw_only=True)
class Range:
    """An interval of valid values. NaN is in no interval."""

    minimum: float
    maximum: float = MAX_INTEGER
    exclude_minimum: bool = False
    exclude_maximum: bool = False

    def __contains__(self, value: float) -> bool:
        is_above = value > self.minimum if self.exclude_minimum else value >= self.minimum
        is_below = value < self.maximum if self.exclude_maximum else value <= self.maximum
        return is_above and is_below

    def __str__(self) -> str:
        lower = "greater than" if self.exclude_minimum else "at least"
        upper = "less than" if self.exclude_maximum else "at most"
        return f"{lower} {self.minimum} and {upper} {self.maximum}"


POSITIVE = Range(minimum=1)
NON_NEGATIVE = Range(minimum=0)
LEARNING_RATES = Range(minimum=0, maximum=10, exclude_minimum=True)


class InputKind(Enum):
    """The kind of input that a setting names. The member names are part of run identities."""

    DATA = auto()  # a file or a named dataset
    VECTORS = auto()  # a file of word vectors, or an encoder
    ENCODER = auto()  # a Hugging Face name or directory
    MODEL = auto()  # a lexcli model


@dataclass(frozen=True, kw_only=True)
class Condition:
    """A requirement on the other settings, without which a setting has no effect."""

    holds: Callable[[Values], object]
    reason: str  # completes "--option ..." when the requirement is not met


def _list_items[T](value: T | tuple[T, ...]) -> tuple[T, ...]:
    return value if isinstance(value, tuple) else (value,)


@dataclass(frozen=True, kw_only=True)
class Setting:
    """The declaration of a recipe field.

    Attributes:
        key: The stored name, used for the option, TOML, the manifest and the run identity.
            It never changes, whatever the field is called.
    """

    key: str
    default: Any
    help_text: str
    metavar: str
    valid_range: Range | None
    choices: Collection[str]
    conditions: Sequence[Condition]
    input_kind: InputKind | None

    @property
    def option(self) -> str:
        """The command-line option."""
        return f"--{self.key.replace('_', '-')}"

    def validate(self, value: object) -> None:
        """Raise `UsageError` if `value` is out of range or is not one of the choices."""
        if self.valid_range and isinstance(value, int | float) and value not in self.valid_range:
            raise UsageError(f"{self.option} is {value}: it must be {self.valid_range}")
        for item in _list_items(value):
            if self.choices and item not in self.choices:
                choices = ", ".join(self.choices)
                raise UsageError(f"{self.option} is {item!r}: choose from {choices}")


def setting[T](
    default: T,
    help_text: str,
    *,
    key: str,
    metavar: str = "",
    valid_range: Range | None = None,
    choices: Collection[str] = (),
    conditions: Sequence[Condition] = (),
    input_kind: InputKind | None = None,
) -> T:
    """Return a dataclass field that carries a `Setting`.

    Args:
        default: The default value; a tuple makes the option repeatable.
        help_text: The option's help text.
        key: The stored name, from which the option's name is derived.
        metavar: The value's placeholder in the help text.
        valid_range: The valid numbers.
        choices: The valid strings.
        conditions: Requirements on other settings, without which this one is refused.
        input_kind: What the value names, if training reads it.
    """
    declaration = Setting(
        key=key,
        default=default,
        help_text=help_text,
        metavar=metavar or ("F" if input_kind else ""),
        valid_range=valid_range,
        choices=choices,
        conditions=conditions,
        input_kind=input_kind,
    )
    return field(default=default, metadata={"setting": declaration})


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """An entry in a family's registry.

    Attributes:
        settings: The field names that apply to this architecture. A field that no architecture
            lists applies to all.
        required_settings: The field names that must have a value.
        default_grid: The axes of `grid` without `--set`; None compares the architectures.
        method_version: Part of a run's identity. Increase it with any change to the code that
            changes the result of a recipe. Versions 1 and 2 are those of model formats 1 and 2.
    """

    settings: Collection[str]
    required_settings: Sequence[str]
    default_grid: Mapping[str, Sequence[Any]] | None = None
    method_version: int


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of one training run. Construction raises `UsageError` if they are invalid."""

    FAMILY: ClassVar[str]
    ARCHITECTURES: ClassVar[Mapping[str, Architecture]]

    arch: str
    train: tuple[str, ...]
    dev: tuple[str, ...]
    test: tuple[str, ...]
    notes: tuple[str, ...] = setting(
        (), "A line for the model card. Repeatable.", key="notes", metavar="TEXT"
    )
    seed: int = setting(
        0, "The random seed, or the first of several.", key="seed", valid_range=NON_NEGATIVE
    )
    device: str = setting("auto", "The training device: cpu, cuda or auto.", key="device")

    def __post_init__(self) -> None:
        values = vars(self)
        settings = self.get_settings()
        for name, declaration in settings.items():
            declaration.validate(values[name])
        for name, error_message in self.find_inapplicable(values).items():
            if values[name] != settings[name].default:
                raise UsageError(error_message)
        for name in self.ARCHITECTURES[self.arch].required_settings:
            if not values[name]:
                raise UsageError(
                    f"{settings[name].option} is missing, and --arch {self.arch} needs it: "
                    "give it as an option or in --config"
                )

    @classmethod
    def get_settings(cls) -> dict[str, Setting]:
        """Return each setting's declaration, by field name."""
        return {item.name: item.metadata["setting"] for item in fields(cls)}

    @classmethod
    def check_declarations(cls) -> None:
        """Raise `TypeError` if two settings share a key, or a listed field does not exist."""
        settings = cls.get_settings()
        for name, declaration in settings.items():
            if (first_name := cls.find_name(declaration.key)) != name:
                raise TypeError(f"{first_name} and {name} share the key {declaration.key!r}")
        for arch, architecture in cls.ARCHITECTURES.items():
            if unknown_names := set(architecture.settings) - settings.keys():
                raise TypeError(f"architecture {arch!r} lists unknown fields: {unknown_names}")

    @classmethod
    def find_name(cls, key: str) -> str | None:
        """Return the name of the field that is stored as `key`, if there is one."""
        return next((name for name, s in cls.get_settings().items() if s.key == key), None)

    @classmethod
    def get_architecture(cls, arch: str) -> Architecture:
        """Return the registry's entry for `arch`, or raise `UsageError`."""
        cls.get_settings()["arch"].validate(arch)
        return cls.ARCHITECTURES[arch]

    @classmethod
    def list_architectures(cls, name: str) -> list[str]:
        """Return the architectures that the field `name` is limited to; empty if it is general."""
        return [arch for arch, entry in cls.ARCHITECTURES.items() if name in entry.settings]

    @classmethod
    def find_inapplicable(cls, values: Values) -> dict[str, str]:
        """Return an error message for each setting that has no effect given `values`."""
        arch = values["arch"]
        error_messages = {}
        architecture = cls.get_architecture(arch)
        for name, declaration in cls.get_settings().items():
            reasons = [rule.reason for rule in declaration.conditions if not rule.holds(values)]
            supported = cls.list_architectures(name)
            if supported and name not in architecture.settings:
                reasons = [f"does not apply to --arch {arch}, only to {', '.join(supported)}"]
            if reasons:
                error_messages[name] = f"{declaration.option} {reasons[0]}"
        return error_messages

    @staticmethod
    def is_legacy_config(keys: Collection[str]) -> bool:
        """Return whether these are the keys of a recipe.toml that lists inapplicable settings.

        Formats 1 and 2 were first written that way.
        """
        raise NotImplementedError

    @property
    def data_sources(self) -> tuple[str, ...]:
        """The data that the model is trained on."""
        return self.train

    def serialize(self, *, applicable_only: bool = False) -> dict[str, Any]:
        """Return the values by stored key, without `device`, which is not part of a model."""
        excluded = {"device", *(self.find_inapplicable(vars(self)) if applicable_only else ())}
        settings = self.get_settings().items()
        return {s.key: getattr(self, name) for name, s in settings if name not in excluded}

    def list_inputs(self) -> list[tuple[InputKind, str]]:
        """Return the kind and name of each file, dataset and model that the settings name."""
        return [
            (kind, source)
            for name, kind in self._find_input_fields().items()
            for source in _list_items(getattr(self, name))
        ]

    def rename_inputs(self, rename: Callable[[InputKind, str], str]) -> dict[str, Any]:
        """Return the changes for `dataclasses.replace` that apply `rename` to each input."""
        changes: dict[str, Any] = {}
        for name, kind in self._find_input_fields().items():
            value = getattr(self, name)
            if isinstance(value, tuple):
                changes[name] = tuple(rename(kind, source) for source in value)
            else:
                changes[name] = rename(kind, value)
        return changes

    def _find_input_fields(self) -> dict[str, InputKind]:
        inapplicable = self.find_inapplicable(vars(self))
        return {
            name: declaration.input_kind
            for name, declaration in self.get_settings().items()
            if declaration.input_kind and getattr(self, name) and name not in inapplicable
        }
