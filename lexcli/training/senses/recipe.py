"""The architectures and settings of `train senses`. This module imports nothing heavy."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from lexcli.errors import UsageError
from lexcli.training.config import (
    LEARNING_RATES,
    NON_NEGATIVE,
    POSITIVE,
    Architecture,
    Condition,
    InputKind,
    Range,
    Recipe,
    setting,
)

# Each of these replaces the gloss encoder, which bem1 to bem3 need.
FIXED_SENSE_SETTINGS = ("frozen_gloss_encoder", "base_model", "teacher")


@dataclass(frozen=True, kw_only=True)
class SenseArchitecture(Architecture):
    """How a sense is represented.

    Attributes:
        example_encoder: Which encoder encodes a sense's example, if it has one.
        example_replaces_gloss: Whether the example replaces the gloss in the second half of
            training, instead of being added to it.
    """

    required_settings: Sequence[str] = ("train", "encoder")
    method_version: int = 4
    example_encoder: Literal["gloss", "context"] | None = None
    example_replaces_gloss: bool = False


ARCHITECTURES: dict[str, SenseArchitecture] = {
    "bem": SenseArchitecture(settings=()),
    "bem1": SenseArchitecture(
        settings=("skip_first_sense_examples", "missing_example"), example_encoder="gloss"
    ),
    "bem2": SenseArchitecture(
        settings=("skip_first_sense_examples", "missing_example", "use_inflected_examples"),
        example_encoder="context",
    ),
    "bem3": SenseArchitecture(
        settings=("skip_first_sense_examples",),
        example_encoder="gloss",
        example_replaces_gloss=True,
    ),
}


def _conflicts_with(name: str, option: str) -> Condition:
    return Condition(holds=lambda values: not values[name], reason=f"does not apply with {option}")


_MAX_CONTEXT_TOKEN_COUNT = 192  # the size of a window in inference
_CORPUS_WEIGHTS = Range(minimum=0.001, maximum=1000)
_NO_BASE_MODEL = _conflicts_with("base_model", "--from")
_NO_TEACHER = _conflicts_with("teacher", "--teacher")
_HAS_GLOSS_ENCODER = Condition(
    holds=lambda values: not values["frozen_gloss_encoder"] or values["gloss_pass_count"],
    reason="does not apply with --frozen-glosses and no --gloss-passes",
)
_NO_SENTENCE_BATCHES = _conflicts_with("batch_sentence_count", "--sentences")
_HAS_TEACHER = Condition(holds=lambda values: values["teacher"], reason="needs --teacher")
_HAS_FROZEN_GLOSSES = Condition(
    holds=lambda values: values["frozen_gloss_encoder"], reason="needs --frozen-glosses"
)
_HAS_FINAL_STAGE = Condition(
    holds=lambda values: values["final_stage_data"] or values["pruned_width"],
    reason="needs --finish or --prune",
)
_HAS_BASE_MODEL = Condition(holds=lambda values: values["base_model"], reason="needs --from")
_TRAINS_ENCODER = Condition(
    holds=lambda values: not values["base_model"] or values["trains_adapter"],
    reason="does not apply with --from and no --train-adapter",
)
_HAS_EPOCHS = Condition(
    holds=lambda values: values["epoch_count"] != 0, reason="does not apply with --epochs 0"
)
_SOURCES_HELP = (
    "Raganato XML, JSON Lines or a corpus: semcor, semcor-relabelled, examples, wngt, glosstag, "
    "masc, written or generated, with :train or :dev for a part"
)


def _parse_corpus_weight(assignment: str) -> tuple[str, float]:
    name, _, text = assignment.rpartition("=")
    with suppress(ValueError):
        if name and float(text) in _CORPUS_WEIGHTS:
            return name, float(text)
    raise UsageError(f"--corpus-weight is {assignment!r}: give NAME=W, with W {_CORPUS_WEIGHTS}")


@dataclass(frozen=True, kw_only=True)
class SenseRecipe(Recipe):
    """The settings of one run of `train senses`."""

    FAMILY: ClassVar[str] = "senses"
    ARCHITECTURES: ClassVar[Mapping[str, Architecture]] = ARCHITECTURES

    arch: str = setting("bem", "The architecture.", key="arch", choices=(*ARCHITECTURES,))
    train: tuple[str, ...] = setting(
        ("semcor",),
        f"{_SOURCES_HELP}. Repeatable; data that is named twice is read twice in an epoch.",
        key="train",
        conditions=[_HAS_EPOCHS],
        input_kind=InputKind.DATA,
    )
    corpus_weights: tuple[str, ...] = setting(
        (),
        "Multiply the loss of the training data NAME by W. Repeatable. [default: 1]",
        key="corpus_weight",
        metavar="NAME=W",
        conditions=[_HAS_EPOCHS],
    )
    dev: tuple[str, ...] = setting(
        (),
        "Data for epoch selection and calibration. Repeatable. "
        "[default: semeval2007; with --from, a fifth of the training sentences]",
        key="dev",
        input_kind=InputKind.DATA,
    )
    test: tuple[str, ...] = setting(
        (), "Data to score at the end. Repeatable.", key="test", input_kind=InputKind.DATA
    )
    encoder: str = setting(
        "sentence-transformers/all-MiniLM-L6-v2",
        "A Hugging Face name, NAME@REVISION or directory.",
        key="encoder",
        metavar="NAME",
        conditions=[_NO_BASE_MODEL],
        input_kind=InputKind.ENCODER,
    )
    base_model: str | None = setting(
        None,
        "Adapt this trained model: keep its encoder, and train its sense vectors and priors.",
        key="from",
        metavar="MODEL",
        input_kind=InputKind.MODEL,
    )
    trains_adapter: bool = setting(
        default=False,
        help_text="With --from, train the model's adapter instead, and keep its sense vectors.",
        key="train_adapter",
        conditions=[_HAS_BASE_MODEL, _HAS_EPOCHS],
    )
    sense_table_model: str | None = setting(
        None,
        "With --from, start from this model's sense vectors and priors. "
        "The two models must share a vector space, as a teacher and its student do.",
        key="sense_table",
        metavar="MODEL",
        conditions=[_HAS_BASE_MODEL],
        input_kind=InputKind.MODEL,
    )
    use_inflected_examples: bool = setting(
        default=False,
        help_text="Also use examples that inflect the word.",
        key="inflected_examples",
    )
    skip_first_sense_examples: bool = setting(
        default=False, help_text="Give no example to a word's first sense.", key="rarer_examples"
    )
    add_wordnet_examples: bool = setting(
        default=False,
        help_text="Add WordNet's examples to the training sentences.",
        key="train_examples",
    )
    missing_example: str = setting(
        "mean",
        "The example vector of a sense with no example: its lemma's mean, its gloss, or zero.",
        key="missing_example",
        choices=("mean", "gloss", "zero"),
    )
    frozen_gloss_encoder: str | None = setting(
        None,
        "Embed glosses once with this encoder instead of training a gloss encoder.",
        key="frozen_glosses",
        metavar="NAME",
        conditions=[_NO_TEACHER, _NO_BASE_MODEL],
        input_kind=InputKind.ENCODER,
    )
    vector_size: int = setting(
        256,
        "The size of sense vectors, with --frozen-glosses.",
        key="dims",
        valid_range=POSITIVE,
        conditions=[_NO_TEACHER, _NO_BASE_MODEL, _HAS_FROZEN_GLOSSES],
    )
    gloss_pass_count: int | None = setting(
        None,
        "With --frozen-glosses: between epochs, train that encoder for this many passes over the "
        "targets, whose context vectors stay fixed.",
        key="gloss_passes",
        valid_range=POSITIVE,
        conditions=[_NO_TEACHER, _NO_BASE_MODEL, _HAS_FROZEN_GLOSSES],
    )
    context_token_count: int | None = setting(
        None,
        "Read a document's neighbouring sentences together, up to this many tokens. "
        "[default: one sentence; with --from, as the model does]",
        key="context",
        valid_range=Range(minimum=1, maximum=_MAX_CONTEXT_TOKEN_COUNT),
        conditions=[_TRAINS_ENCODER],
    )
    encoder_layer_count: int | None = setting(
        None,
        "Keep only this many of the encoder's layers, evenly spaced.",
        key="depth",
        valid_range=POSITIVE,
        conditions=[_NO_BASE_MODEL],
    )
    trained_layer_count: int | None = setting(
        None,
        "Train only this many top layers; with 0, only a small network above them.",
        key="layers",
        valid_range=NON_NEGATIVE,
    )
    adapter_rank: int | None = setting(
        None,
        "Train adapters of this rank, and leave the encoder out of the saved model.",
        key="adapter",
        valid_range=POSITIVE,
    )
    epoch_count: int | None = setting(
        None,
        "Passes over the training data; 0 with --sense-table only calibrates. "
        "[default: 3; with --from and no --train-adapter 12]",
        key="epochs",
        valid_range=NON_NEGATIVE,
    )
    steps_per_epoch: int | None = setting(
        None, "Steps per epoch. [default: one pass]", key="steps", valid_range=POSITIVE
    )
    max_token_count: int | None = setting(
        None,
        "Train on only this many tokens: the sentences with the most rare senses.",
        key="pieces",
        valid_range=POSITIVE,
    )
    learning_rate: float | None = setting(
        None,
        "The peak learning rate. "
        "[default: 1e-5; 2e-4 with --frozen-glosses, --teacher or --train-adapter; "
        "1e-3 with --layers 0; 0.1 with --from]",
        key="rate",
        valid_range=LEARNING_RATES,
    )
    batch_token_count: int | None = setting(
        None,
        "Tokens per step. "
        "[default: 128; 1024 with --frozen-glosses, --teacher, --from or --layers 0]",
        key="batch",
        valid_range=POSITIVE,
        conditions=[_NO_SENTENCE_BATCHES],
    )
    batch_sentence_count: int | None = setting(
        None, "Sentences per step, in place of --batch.", key="sentences", valid_range=POSITIVE
    )
    gloss_batch_size: int = setting(
        128,
        "The gloss encoder's batch size.",
        key="gloss_batch",
        valid_range=POSITIVE,
        conditions=[_NO_TEACHER, _NO_BASE_MODEL, _HAS_GLOSS_ENCODER],
    )
    mask_probability: float = setting(
        0.0,
        "The fraction of words to mask, in place of dropout; less than 1.",
        key="masking",
        valid_range=Range(minimum=0, maximum=1, exclude_maximum=True),
    )
    class_weight_exponent: float = setting(
        0.0,
        "Weight instances by sense_count ** -VALUE; from 0 to 1. Counts use --corpus-weight.",
        key="balance",
        valid_range=Range(minimum=0, maximum=1),
    )
    final_stage_data: tuple[str, ...] = setting(
        (),
        "Add a final stage on this tagged data, at a lower learning rate. Repeatable.",
        key="finish",
        input_kind=InputKind.DATA,
    )
    final_stage_epoch_count: int = setting(
        1,
        "Epochs in the final stage.",
        key="finish_epochs",
        valid_range=POSITIVE,
        conditions=[_HAS_FINAL_STAGE],
    )
    replay_token_count: int | None = setting(
        None,
        "Tokens of the first --train to replay in the final stage. "
        "[default: as many as --finish has]",
        key="revision",
        valid_range=POSITIVE,
        conditions=[_HAS_FINAL_STAGE],
    )
    pruned_width: int | None = setting(
        None,
        "Before the final stage, prune each feed-forward layer to this many units.",
        key="prune",
        valid_range=POSITIVE,
    )
    teacher: str | None = setting(
        None,
        "Distil this model, and use its sense vectors.",
        key="teacher",
        metavar="MODEL",
        input_kind=InputKind.MODEL,
    )
    untagged_data: tuple[str, ...] = setting(
        (),
        "Untagged text for distillation: prose, a corpus or a text file. Repeatable.",
        key="untagged",
        conditions=[_HAS_TEACHER],
        input_kind=InputKind.DATA,
    )

    def __post_init__(self) -> None:
        if not self.dev and (not self.base_model or self.epoch_count == 0):
            object.__setattr__(self, "dev", ("semeval2007",))
        super().__post_init__()
        if self.epoch_count == 0 and not self.sense_table_model:
            raise UsageError("--epochs is 0: it must be at least 1 without --sense-table")
        for assignment in self.corpus_weights:
            name, _ = _parse_corpus_weight(assignment)
            if not any(
                name in (source, source.partition(":")[0]) for source in self.tagged_sources
            ):
                raise UsageError(
                    f"--corpus-weight {assignment}: {name!r} is not among the training data "
                    f"({', '.join(self.tagged_sources)})"
                )
        settings = self.get_settings()
        fixed_sense_options = {settings[n].option: getattr(self, n) for n in FIXED_SENSE_SETTINGS}
        partial_options = {
            "--adapter": self.adapter_rank,
            "--layers": self.trained_layer_count is not None,
        }
        trained_layer_options = {
            "--adapter": self.adapter_rank,
            "--prune": self.pruned_width,
            "--depth": self.encoder_layer_count,
            "--teacher": self.teacher,
            "--frozen-glosses": self.frozen_gloss_encoder,
        }
        masking_options = {"--masking": self.mask_probability}
        data_options = {
            "--finish": self.final_stage_data,
            "--pieces": self.max_token_count,
            "--train-examples": self.add_wordnet_examples,
        }
        conflicts: list[tuple[object, str, Mapping[str, object]]] = [
            (self.architecture.example_encoder, f"--arch {self.arch}", fixed_sense_options),
            (self.base_model, "--from, which keeps the encoder", trained_layer_options),
            (self.base_model, "--from, which keeps the encoder", partial_options),
            (
                self.base_model and not self.trains_adapter,
                "--from, which keeps the encoder",
                masking_options,
            ),
            (
                self.trained_layer_count == 0,
                "--layers 0, which freezes the encoder",
                masking_options | trained_layer_options,
            ),
            (self.epoch_count == 0, "--epochs 0, which trains nothing", data_options),
            (self.pruned_width, "--prune, which needs the whole encoder to train", partial_options),
            (self.adapter_rank, "--adapter", {"--depth": self.encoder_layer_count}),
        ]
        for is_active, cause, options in conflicts:
            for option, is_given in options.items():
                if is_active and is_given:
                    raise UsageError(f"{option} does not apply with {cause}: remove one of them")

    def get_corpus_weight(self, source: str) -> float:
        """Return the weight of `source`, which `--corpus-weight` may name without its split."""
        weights = dict(map(_parse_corpus_weight, self.corpus_weights))
        return weights.get(source, weights.get(source.partition(":")[0], 1.0))

    def rename_inputs(self, rename: Callable[[InputKind, str], str]) -> dict[str, Any]:
        """Return the changes that rename each input, in `--corpus-weight` too."""
        assignments = []
        for assignment in self.corpus_weights:
            name, _, weight = assignment.rpartition("=")
            assignments.append(f"{rename(InputKind.DATA, name)}={weight}")
        return super().rename_inputs(rename) | {"corpus_weights": tuple(assignments)}

    @staticmethod
    def is_legacy_config(keys: Collection[str]) -> bool:
        """Format 1 has no `train_examples`; no recipe has both `dims` and `missing_example`."""
        has_defaults = {"arch", "encoder", "dims", "masking", "balance", "seed"} <= {*keys}
        return has_defaults and ("missing_example" in keys or "train_examples" not in keys)

    @property
    def architecture(self) -> SenseArchitecture:
        """The registry's entry for `arch`."""
        return ARCHITECTURES[self.arch]

    @property
    def has_final_stage(self) -> bool:
        """Whether training ends with a stage at a lower learning rate."""
        return bool(self.final_stage_data or self.pruned_width)

    @property
    def main_stage_sources(self) -> tuple[str, ...]:
        """The sense-tagged data of the main stage."""
        if self.epoch_count == 0:
            return ()
        has_examples = any(source.partition(":")[0] == "examples" for source in self.train)
        if self.add_wordnet_examples and not has_examples:
            return (*self.train, "examples:train")
        return self.train

    @property
    def tagged_sources(self) -> tuple[str, ...]:
        """All sense-tagged training data."""
        return self.main_stage_sources + self.final_stage_data

    @property
    def data_sources(self) -> tuple[str, ...]:
        """The data that the model is trained on."""
        return self.tagged_sources + self.untagged_data


SenseRecipe.check_declarations()
