"""The tuned constants that turn an encoder's output into records."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True, slots=True)
class DecodingConfig:
    """The weights and thresholds of decoding, which apply to every sense model.

    Unless noted otherwise, they were tuned for F1 on SemEval-2007, SemCor's dev split and masc:dev
    as plain text (`lexcli eval senses NAME --raw`). "POS" is the part of speech.

    Attributes:
        lemma_count_exponent: Among the lemmas of a form, weight each by its tag count to this
            power, so that "installed" is from "install" and not from "instal".
        pos_count_exponent: Among the POS of a form, weight each by its tag count to this power.
        pos_smoothing: Added to a POS probability that serves as evidence, so that it cannot veto.
        multiword_pos_weight: The weight of the log probability of a phrase's POS, beside the
            encoder's multiword logit: "I don't know" contains no noun.
        multiword_count_weight: The weight of SemCor's log odds that the phrase is a multiword.
            A higher value fits SemCor better and other annotators worse.
        long_multiword_bonus: Added for three or more words, which seldom form an idiom by accident.
        multiword_threshold: The score above which a phrase is one target.
        min_idiom_log_odds: An idiom is one target unless SemCor's log odds are below this: four or
            more occurrences and none joined, as for "wash one's hands". SemCor leaves many true
            idioms unjoined, so this was set by reading its occurrences in semcor:train.
        max_object_length: The most words between a verb and its particle.
        max_requested_object_length: That limit when `--word` is the phrasal verb; not tuned.
        majority_probability: Above this, a POS label is more probable than all others; not tuned.
        confident_probability: Above this, a POS label overrides a word list or `--word`; not tuned.
        exclusion_threshold: A word gets no sense if P(name) + P(function word) exceeds this.
        capitalized_name_threshold: A word with an unexplained capital is a name if P(name) exceeds
            this.
        discourse_weight: Added to the logit of a noun sense, times its fraction of the noun's
            earlier occurrences in the document.
        discourse_decay: Multiplies the history of a noun at each new occurrence.
    """

    lemma_count_exponent: float = 1.0
    pos_count_exponent: float = 0.4
    pos_smoothing: float = 0.01
    multiword_pos_weight: float = 0.7
    multiword_count_weight: float = 0.3
    long_multiword_bonus: float = 1.5
    multiword_threshold: float = 0.8
    min_idiom_log_odds: float = -2.0
    max_object_length: int = 2
    max_requested_object_length: int = 10
    majority_probability: float = 0.5
    confident_probability: float = 0.9
    exclusion_threshold: float = 0.7
    capitalized_name_threshold: float = 0.2
    discourse_weight: float = 2.0
    discourse_decay: float = 0.5


DECODING = DecodingConfig()


@dataclass(frozen=True, kw_only=True, slots=True)
class InventoryConfig:
    """The weights that make a gloss and examples compete with the rows of a sense table.

    They were fitted with the default model by logistic regression on semcor:train: on WordNet
    senses whose rows were replaced by their glosses and examples, and on held-out examples of the
    modern senses against occurrences of the same lemmas. The two biases of users' senses were then
    adjusted on dev data (`benchmarks/inventory.py replace`).

    Attributes:
        similarity_weights: The weights of the cosines of a target's vector (first row) and of its
            context (second row) with a prototype's lemma and context vectors, in units of the
            mean norm of the table's rows.
        example_bias: Added to the logit of a user's sense that has examples.
        gloss_bias: Added to the logit of a user's sense that has only a gloss.
        monosemous_bias: Added to the logit of a WordNet sense that has no row.
        modern_bias: Added to the logit of a shipped modern sense; set by the loss of F1 on
            dev data as plain text (`benchmarks/inventory.py loss`).
        modern_count_weight: Subtracted from that logit, times the log tag count of the lemma.
        reference_margin: For the default network, the mean excess of a prototype's logit over
            the table's on the calibration senses, in units of the mean norm of the table's rows.
        context_decay_length: The distance in tokens at which a context word's weight is 1/e;
            not tuned.
        max_example_count: The number of a sense's examples that are encoded; not tuned.
    """

    similarity_weights: tuple[tuple[float, float], ...] = ((0.64, 0.2), (-0.16, 0.31))
    example_bias: float = -2.7
    gloss_bias: float = -2.0
    monosemous_bias: float = -3.9
    modern_bias: float = -4.2
    modern_count_weight: float = 0.27
    reference_margin: float = 0.213
    context_decay_length: float = 8.0
    max_example_count: int = 20


INVENTORY = InventoryConfig()
