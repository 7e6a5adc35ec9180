"""The architectures and settings of `train pairs`. This module does not import torch."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from lexcli.errors import UsageError
from lexcli.io.pairs import ReadOptions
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

FEATURES = ("prefix", "cosine", "difference", "sum")
WORDNET = "wordnet"  # the name of the pair source that is sampled from WordNet's relations

_VECTOR_SETTINGS = (
    "vectors",
    "vocabulary_size",
    "counter_fitting_data",
    "allow_leakage",
    "embedding_size",
    "similarity_size",
    "vector_bit_count",
    "teacher",
    "distillation_pair_count",
    "lr_halving_epochs",
)
_POWERS_OF_TWO = tuple(2**power for power in range(1, 9))


@dataclass(frozen=True, kw_only=True)
class PairArchitecture(Architecture):
    """An entry of `ARCHITECTURES`. The defaults describe a binary classifier over word vectors.

    Attributes:
        network: `MODULE:CLASS` of a `PairNetwork` in `lexcli.training.pairs.networks`; a string,
            so that this module does not import torch. None selects the cross-encoder.
        network_settings: The recipe fields that the network's constructor takes by keyword. They
            apply to this architecture in addition to `settings`.
        is_multiclass: Whether the loss accepts `neither` and a teacher's probabilities.
        default_epoch_count: The default of `--epochs`.
        default_batch_size: The default of `--batch`.
    """

    network: str | None
    network_settings: Sequence[str] = ()
    settings: Collection[str] = _VECTOR_SETTINGS
    required_settings: Sequence[str] = ("train", "dev", "vectors")
    default_grid: Mapping[str, Sequence[Any]] = field(
        default_factory=lambda: {
            "learning_rate": (3e-4, 1e-3, 3e-3, 1e-2),
            "batch_size": (32, 64, 128),
        }
    )
    method_version: int = 1
    is_multiclass: bool = False
    default_epoch_count: int = 100
    default_batch_size: int = 64

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", {*self.settings, *self.network_settings})

    @property
    def uses_vectors(self) -> bool:
        """Whether the network reads word vectors, and not text."""
        return self.network is not None


ARCHITECTURES = {
    "moe": PairArchitecture(
        network="moe:MixtureOfExperts",
        network_settings=(
            "expert_count",
            "salient_dimension_count",
            "hidden_size",
            "excluded_features",
        ),
        # The grid of Xie and Zeng (2021).
        default_grid={"expert_count": _POWERS_OF_TWO, "salient_dimension_count": _POWERS_OF_TWO},
        method_version=2,
        is_multiclass=True,
    ),
    "concat": PairArchitecture(network="baselines:Concat", is_multiclass=True),
    "parasiam": PairArchitecture(network="baselines:Parasiam"),
    "distiller": PairArchitecture(network="baselines:Distiller"),
    "antsynnet": PairArchitecture(
        network="antsynnet:AntSynNet",
        settings=(*_VECTOR_SETTINGS, "corpus"),
        required_settings=("train", "dev", "vectors", "corpus"),
    ),
    "cross": PairArchitecture(
        network=None,
        settings=("encoder", "adapter_rank", "use_both_orders", "blend", "trained_layer_count"),
        required_settings=("train", "dev", "encoder"),
        default_grid={"learning_rate": (2e-5, 6e-5, 2e-4), "batch_size": (16, 32)},
        method_version=2,
        is_multiclass=True,
        default_epoch_count=3,
        default_batch_size=32,
    ),
}

_HAS_TEST = Condition(holds=lambda values: values["test"], reason="needs --test")
_HAS_TEACHER = Condition(holds=lambda values: values["teacher"], reason="needs --teacher")
_HAS_COUNTER_FITTING = Condition(
    holds=lambda values: values["counter_fitting_data"], reason="needs --specialise"
)
_SAMPLES_WORDNET = Condition(
    holds=lambda values: WORDNET in (*values["train"], *values["counter_fitting_data"]),
    reason="needs --train wordnet or --specialise wordnet",
)


@dataclass(frozen=True, kw_only=True)
class PairRecipe(Recipe):
    """The settings of one run of `train pairs`."""

    FAMILY: ClassVar[str] = "pairs"
    ARCHITECTURES: ClassVar[Mapping[str, Architecture]] = ARCHITECTURES

    arch: str = setting(
        "moe",
        "The architecture, or a comma-separated list of them.",
        key="arch",
        choices=ARCHITECTURES,
    )
    train: tuple[str, ...] = setting(
        (),
        "Training data: a file of labelled pairs, wordnet, fernald, fallows, written-pairs, "
        "written-thesaurus or written-relations. Repeatable.",
        key="train",
        input_kind=InputKind.DATA,
    )
    dev: tuple[str, ...] = setting(
        (),
        "Dev data, for early stopping and calibration. Repeatable.",
        key="dev",
        input_kind=InputKind.DATA,
    )
    test: tuple[str, ...] = setting(
        (), "Test data, scored after training. Repeatable.", key="test", input_kind=InputKind.DATA
    )
    columns: str | None = setting(
        None, "The two word columns, by name or by number from 1.", key="columns", metavar="A,B"
    )
    delimiter: str | None = setting(
        None,
        "The field delimiter: tab, comma, semicolon, space or a character.",
        key="delimiter",
        metavar="D",
    )
    encoding: str | None = setting(
        None, "The encoding of the pair files. [default: detected]", key="encoding", metavar="NAME"
    )
    lexically_disjoint: bool = setting(
        default=False,
        help_text="Drop training pairs that contain a test word.",
        key="disjoint",
        conditions=[_HAS_TEST],
    )
    vectors: tuple[str, ...] = setting(
        (),
        "Word vectors: a file, a Hugging Face encoder or a pair model. Several are concatenated.",
        key="vectors",
        input_kind=InputKind.VECTORS,
    )
    vocabulary_size: int = setting(
        100_000,
        "The vocabulary size of the saved model.",
        key="vocabulary",
        valid_range=NON_NEGATIVE,
    )
    counter_fitting_data: tuple[str, ...] = setting(
        (),
        "Counter-fit the word vectors to these pairs, or to wordnet, before training. Repeatable.",
        key="specialise",
        input_kind=InputKind.DATA,
    )
    allow_leakage: bool = setting(
        default=False,
        help_text="Let --specialise use dev and test pairs, to measure the effect of leakage.",
        key="leak",
        conditions=[_HAS_COUNTER_FITTING],
    )
    embedding_size: int | None = setting(
        None, "Also learn word embeddings of this size.", key="width", valid_range=POSITIVE
    )
    similarity_size: int | None = setting(
        None,
        "Calibrate with the cosine of this many principal components of the first --vectors.",
        key="similarity",
        valid_range=POSITIVE,
    )
    vector_bit_count: int | None = setting(
        None,
        "Round the saved embeddings to this many bits, so that they compress. [default: 8]",
        key="bits",
        valid_range=Range(minimum=2, maximum=8),
    )
    wordnet_sample_count: int = setting(
        1_000_000,
        "The number of pairs to sample from wordnet.",
        key="samples",
        valid_range=Range(minimum=100),
        conditions=[_SAMPLES_WORDNET],
    )
    teacher: str | None = setting(
        None,
        "Distil this model's probabilities on pairs of similar words.",
        key="teacher",
        metavar="MODEL",
        input_kind=InputKind.MODEL,
    )
    distillation_pair_count: int | None = setting(
        None,
        "The number of pairs that --teacher labels. [default: 50000]",
        key="near",
        valid_range=POSITIVE,
        conditions=[_HAS_TEACHER],
    )
    expert_count: int = setting(256, "The number of experts.", key="experts", valid_range=POSITIVE)
    salient_dimension_count: int = setting(
        4, "The number of salient dimensions of each expert.", key="dims", valid_range=POSITIVE
    )
    hidden_size: int = setting(
        20, "The hidden size of each expert.", key="hidden", valid_range=POSITIVE
    )
    excluded_features: tuple[str, ...] = setting(
        (), "A feature to exclude. Repeatable.", key="without", choices=FEATURES
    )
    corpus: tuple[str, ...] = setting(
        (),
        "A dependency-parsed corpus in CoNLL-U. Repeatable.",
        key="corpus",
        input_kind=InputKind.DATA,
    )
    encoder: str = setting(
        "sentence-transformers/all-mpnet-base-v2",
        "The encoder: a Hugging Face name, NAME@REVISION or directory.",
        key="encoder",
        metavar="NAME",
        input_kind=InputKind.ENCODER,
    )
    adapter_rank: int | None = setting(
        None,
        "Train LoRA adapters of this rank, and save them without the encoder.",
        key="adapter",
        valid_range=POSITIVE,
    )
    use_both_orders: bool = setting(
        default=False,
        help_text="Train on both word orders in each step (R-Drop), at twice the cost.",
        key="both_orders",
    )
    blend: bool = setting(
        default=False,
        help_text="Ensemble the predictions with those of the default model.",
        key="blend",
    )
    trained_layer_count: int | None = setting(
        None, "Fine-tune only this many top layers.", key="layers", valid_range=POSITIVE
    )
    epoch_count: int | None = setting(
        None,
        "The maximum number of epochs. [default: 100; cross 3]",
        key="epochs",
        valid_range=POSITIVE,
    )
    batch_size: int | None = setting(
        None, "The batch size, in pairs. [default: 64; cross 32]", key="batch", valid_range=POSITIVE
    )
    learning_rate: float | None = setting(
        None,
        "The learning rate. [default: the architecture's]",
        key="rate",
        valid_range=LEARNING_RATES,
    )
    lr_halving_epochs: int = setting(
        15,
        "Halve the learning rate after every this many epochs.",
        key="halve_every",
        valid_range=POSITIVE,
    )
    early_stopping_epochs: int = setting(
        5,
        "Stop early after this many epochs without a better dev F1.",
        key="patience",
        valid_range=POSITIVE,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if set(self.excluded_features) == set(FEATURES):
            raise UsageError("--without excludes every feature: keep at least one")

    @staticmethod
    def is_legacy_config(keys: Collection[str]) -> bool:
        """Return whether `keys` has settings of two architectures, as legacy files do."""
        return {"experts", "encoder", "vocabulary", "samples", "patience", "seed"} <= {*keys}

    @property
    def architecture(self) -> PairArchitecture:
        """The registry's entry for `arch`."""
        return ARCHITECTURES[self.arch]

    @property
    def read_options(self) -> ReadOptions:
        """How the pair files are read."""
        return ReadOptions(columns=self.columns, delimiter=self.delimiter, encoding=self.encoding)


PairRecipe.check_declarations()
