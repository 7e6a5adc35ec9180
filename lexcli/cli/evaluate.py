"""The `eval` commands."""

from pathlib import Path
from typing import Annotated

from lexcli.cli import options
from lexcli.cli.commands import Argument, CommandGroup, Option
from lexcli.cli.fields import parse_fields
from lexcli.cli.results import check_output, write_records
from lexcli.cli.terminal import logger
from lexcli.errors import UsageError
from lexcli.io.pairs import ReadOptions
from lexcli.records import ScoreRecord, get_field_names

app = CommandGroup(
    help="""Evaluate a model or a prediction file against gold labels.

    \b
    Example:
      lexcli eval senses ALL.data.xml
    """,
)
PredictionFiles = Annotated[
    list[str] | None,
    Option(
        "--predictions",
        metavar="FILE",
        help="Score this prediction file instead of a model. Repeatable.",
    ),
]


@app.command("pairs")
def evaluate_pairs(
    *,
    file: Annotated[str, Argument(metavar="FILE")],
    prediction_files: PredictionFiles = None,
    model: options.Model = "default",
    lexicon: options.Lexicon = False,
    relations: Annotated[
        bool,
        Option(
            "--relations", help="Score the relation field, with hypernyms, instead of the label."
        ),
    ] = False,
    columns: options.Columns = None,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = None,
    output: options.Output = None,
    output_format: options.Format = None,
    header: options.Header = None,
    fields: options.Fields = None,
) -> None:
    """Report precision, recall and F1 on labelled word pairs.

    FILE may also be cogalex, gre, or a file of a public dataset, such as nguyen/verb-pairs.test.

    \b
    Examples:
      lexcli eval pairs test.tsv --model my-model
      lexcli eval pairs cogalex --relations --lexicon
    """
    from lexcli.datasets.labelled_pairs import get_choice_count, load_pairs, load_relation_pairs
    from lexcli.evaluation.metrics import score_pairs, score_relations
    from lexcli.evaluation.pairs import (
        BASELINE,
        predict_probabilities,
        predict_relations,
        read_predicted_labels,
        score_probabilities,
    )
    from lexcli.pairs.model import PairModel
    from lexcli.pairs.seen import SEEN_PAIRS_FILE, measure_stored_overlap

    parse_fields(fields, get_field_names(ScoreRecord))
    check_output(output, output_format, [file, *(prediction_files or [])])
    read_options = ReadOptions(columns=columns, delimiter=delimiter, encoding=encoding)
    gold_pairs = (load_relation_pairs if relations else load_pairs)(file, read_options)
    score_labels = score_relations if relations else score_pairs
    records = []
    if prediction_files:
        for path in prediction_files:
            labels = read_predicted_labels(path, gold_pairs, are_relations=relations)
            records += score_labels(Path(path).name, gold_pairs, labels)
    elif relations:
        labels = predict_relations(PairModel.load(model), gold_pairs, lexicon=lexicon)
        records += score_relations(model, gold_pairs, labels)
    else:
        pair_model = PairModel.load(model)
        probabilities = predict_probabilities(pair_model, gold_pairs, lexicon=lexicon)
        records += score_probabilities(model, file, gold_pairs, probabilities)
        paths = [d.get_verified_path(SEEN_PAIRS_FILE) for d in pair_model.source_directories]
        logger.info("%s", measure_stored_overlap(paths, gold_pairs))
    if not get_choice_count(file):  # a constant label is no baseline for multiple choice
        records += score_labels(BASELINE, gold_pairs, ["antonym"] * len(gold_pairs))[:1]
    write_records(records, output, output_format, header=header, fields=fields)


@app.command("senses")
def evaluate_senses(
    *,
    corpus: Annotated[str, Argument(metavar="DATA.xml")],
    prediction_files: PredictionFiles = None,
    model: options.Model = "default",
    raw: Annotated[
        bool,
        Option("--raw", help="Evaluate on plain text, without gold spans, lemmas or POS tags."),
    ] = False,
    training_corpora: Annotated[
        list[str] | None,
        Option(
            "--trained-on",
            metavar="F",
            help="The training corpus that defines the subsets of unseen words and senses. "
            "Repeatable. [default: the model's training data]",
        ),
    ] = None,
    encoding: options.Encoding = None,
    output: options.Output = None,
    output_format: options.Format = None,
    header: options.Header = None,
    fields: options.Fields = None,
) -> None:
    """Report precision, recall and F1 on sense-tagged text.

    Scores are broken down by dataset and part of speech, and include the first-sense baseline.
    The gold key file must be in the directory of the XML file. DATA may also be sense-tagged
    JSON Lines, or a dataset name such as ALL or masc:dev.

    \b
    Example:
      lexcli eval senses ALL.data.xml --raw
    """
    if raw and prediction_files:
        raise UsageError("--raw runs a model, so it cannot be combined with --predictions")
    from lexcli.datasets.tagged import read_tagged_corpus
    from lexcli.evaluation.senses import BASELINE, SenseTestSet
    from lexcli.io.key_files import list_test_set_files
    from lexcli.senses.model import SenseModel
    from lexcli.senses.seen import collect_tagged_senses, load_seen_senses

    parse_fields(fields, get_field_names(ScoreRecord))
    check_output(output, output_format, [*list_test_set_files(corpus), *(prediction_files or [])])
    test_set = SenseTestSet(read_tagged_corpus(corpus, encoding))
    seen_senses = None
    if training_corpora:
        seen_senses = collect_tagged_senses(
            passage for name in training_corpora for passage in read_tagged_corpus(name)
        )
    records = []
    if prediction_files:
        for path in map(Path, prediction_files):
            predictions = test_set.read_predictions(path, encoding)
            records += test_set.compute_scores(path.name, predictions, seen=seen_senses)
            records.append(test_set.compute_supersense_score(path.name, predictions))
    else:
        sense_model = SenseModel.load(model)
        seen_senses = seen_senses or load_seen_senses(sense_model.directory)
        predict = test_set.predict_plain_text if raw else test_set.predict_gold_spans
        predictions = predict(sense_model)
        records += test_set.compute_scores(model, predictions, strict=raw, seen=seen_senses)
        records.append(test_set.compute_supersense_score(model, predictions, strict=raw))
    records += test_set.compute_scores(BASELINE, test_set.first_sense_keys, seen=seen_senses)
    records.append(test_set.compute_supersense_score(BASELINE, test_set.first_sense_keys))
    write_records(records, output, output_format, header=header, fields=fields)


@app.command("substitutes")
def evaluate_substitutes(
    *,
    file: Annotated[str, Argument(metavar="FILE")],
    antonyms: Annotated[
        bool, Option("--antonyms", help="Score antonyms. [default: for antonyms-dev only]")
    ] = False,
    min_p: options.CandidateMinP = None,
    model: options.Model = "default",
    sense_model: options.ContextModel = "default",
    fields: options.Fields = None,
    output: options.Output = None,
    output_format: options.Format = None,
    header: options.Header = None,
) -> None:
    """Report P@1, best and out-of-ten of the thesaurus in context, as in SemEval-2007 task 10.

    FILE is semeval2007-trial, swords-dev, antonyms-dev, a file in the format of SemEval (.gold),
    SWORDS (.json) or CoInCo (.xml), or a TSV file with the columns: part of speech, context with
    the [word] in brackets, and comma-separated substitutes.

    \b
    Example:
      lexcli eval substitutes semeval2007-trial
    """
    from lexcli.datasets.substitutes import ANTONYMS_DEV, read_substitution_items
    from lexcli.evaluation.substitutes import (
        SubstitutionScore,
        predict_substitutes,
        score_substitutes,
    )
    from lexcli.thesaurus.model import Thesaurus
    from lexcli.validation import check_probability

    if min_p is not None:
        check_probability("--min-p", min_p)
    parse_fields(fields, get_field_names(SubstitutionScore))
    check_output(output, output_format, [file])
    items = read_substitution_items(file)
    label = "antonym" if antonyms or file == ANTONYMS_DEV else "synonym"
    candidate_lists = predict_substitutes(Thesaurus(model, sense_model), items, label, min_p)
    records = score_substitutes(items, candidate_lists)
    write_records(records, output, output_format, header=header, fields=fields)
