"""Building all files of the thesaurus."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import onnx
import torch

from lexcli.datasets.substitutes import parse_bracketed_item
from lexcli.datasets.synthetic import read_judgements
from lexcli.datasets.untagged import read_untagged_corpus
from lexcli.nn.export import export_onnx
from lexcli.senses.model import SenseModel
from lexcli.storage.model_directory import write_manifest
from lexcli.thesaurus.bigrams import BIGRAM_FILE
from lexcli.thesaurus.evidence import PSEUDO_WORDS, QuerySenses
from lexcli.thesaurus.features import FeatureExtractor
from lexcli.thesaurus.index import INDEX_FILE, ThesaurusIndex
from lexcli.thesaurus.occurrences import create_query_senses, estimate_sense_counts
from lexcli.thesaurus.ranking import RANKER_FILES, THESAURUS_FAMILY
from lexcli.training.destination import check_destination, open_destination
from lexcli.training.model_card import NOTICE_FILE, digest_document, render_notice
from lexcli.training.thesaurus.bigrams import compile_bigrams
from lexcli.training.thesaurus.dataset import (
    AnnotatedQuery,
    generate_examples,
    predict_distributions,
    read_annotated_queries,
)
from lexcli.training.thesaurus.index import compile_index
from lexcli.training.thesaurus.ranker import CalibratedRanker, Ranker, train_ranker
from lexcli.types import LABELS
from lexcli.version import __version__
from lexcli.wordnet.normalization import normalize_form

_DATA_SOURCES = ("wordnet", "written", "coinco", "fallows", "fernald", "subtitle-counts")
_ADDITIONAL_NOTICE = """
index.npz contains the substitutes of CoInCo and the entries of both dictionaries. Its array
`frequencies` holds the rounded log counts of FrequencyWords, and is under that licence. Its array
`inflections` is from LemmInflect (copyright 2019 Brad Jascob; MIT), whose table is derived from the
SPECIALIST Lexicon (2019) of the U.S. National Library of Medicine. bigrams.npz contains rounded
counts of adjacent words in the untagged prose. The rankers were trained on the outputs of lexcli's
default models, which have their own notices.
"""


def _read_judged_queries(
    index: ThesaurusIndex, sense_model: SenseModel, relation: int
) -> Iterator[tuple[QuerySenses, dict[str, bool]]]:
    rows = [row for row in read_judgements() if row[0] == LABELS[relation]]
    items = [parse_bracketed_item(pos, text, {}) for _, pos, text, _ in rows if "[" in text]
    distributions = iter(predict_distributions(sense_model, items))
    for _, pos, text, judgements in rows:
        if "[" in text:
            yield next(distributions), judgements
        else:
            counts = estimate_sense_counts(index, normalize_form(text), pos or None)
            yield create_query_senses(normalize_form(text), pos or None, counts), judgements


def calibrate_ranker(
    ranker: Ranker, extractor: FeatureExtractor, sense_model: SenseModel, relation: int
) -> CalibratedRanker:
    """Return the ranker, calibrated on the judged candidates that are in its shortlists."""
    calibrated_ranker = CalibratedRanker(ranker)
    rows = []
    labels = []
    for query, judgements in _read_judged_queries(extractor.index, sense_model, relation):
        shortlist = extractor.extract(query, relation)
        if not len(shortlist.word_ids):
            continue
        with torch.no_grad():
            inputs = calibrated_ranker.compute_inputs(torch.as_tensor(shortlist.features)[None])
        for row_index, word_id in enumerate(shortlist.word_ids.tolist(), len(PSEUDO_WORDS)):
            word = extractor.index.get_word(word_id).replace("_", " ")
            if word in judgements:
                rows.append(inputs[0, row_index])
                labels.append(float(judgements[word]))
    calibrated_ranker.fit_weights(torch.stack(rows), torch.tensor(labels))
    return calibrated_ranker


def export_ranker(network: CalibratedRanker, path: Path) -> None:
    """Write a calibrated ranker as an ONNX file whose input is named `features`."""
    features = torch.ones(2, len(PSEUDO_WORDS) + 5, network.ranker.feature_count)
    onnx.save(export_onnx(network, {"features": features}, free_axes=2), path)


def _write_metadata(directory: Path, seed: int, untagged_source: str) -> None:
    sources = (*_DATA_SOURCES, untagged_source)
    notice = render_notice(sources) + _ADDITIONAL_NOTICE
    (directory / NOTICE_FILE).write_text(notice, encoding="utf-8")
    fields = {
        "family": THESAURUS_FAMILY,
        "arch": "ranker",
        "lexcli": __version__,
        "seed": seed,
        "data": sources,
        "scores": [],
        "documents": {NOTICE_FILE: digest_document(notice)},
    }
    write_manifest(directory, fields, [INDEX_FILE, BIGRAM_FILE, *RANKER_FILES])


def index_queries(
    queries: Sequence[AnnotatedQuery], path: Path
) -> list[tuple[AnnotatedQuery, list[int]]]:
    """Write the index to `path`, and return each of `queries` with the ids of its lists there."""
    list_pairs = [query.create_list_pairs() for query in queries]
    list_ids = iter(compile_index([pair for pairs in list_pairs for pair in pairs], path))
    return [
        (query, [*islice(list_ids, len(pairs))])
        for query, pairs in zip(queries, list_pairs, strict=True)
    ]


def train_thesaurus(
    output_directory: Path, seed: int, untagged_source: str, *, force: bool
) -> None:
    """Compile the index, and train and calibrate both rankers over the default models.

    Args:
        output_directory: Receives the files and their manifest once all of them are built.
        seed: Selects the hidden lists, the initial weights and the order of batches.
        untagged_source: The text in which adjacent words are counted.
        force: Allow replacing an edited NOTICE, or a model of another family.

    Raises:
        LexcliError: A data set is missing, or `output_directory` is refused.
    """
    check_destination(output_directory, THESAURUS_FAMILY, force=force)
    sense_model = SenseModel.load()
    with open_destination(output_directory, force=force) as directory:
        texts = (passage.text for passage in read_untagged_corpus(untagged_source))
        compile_bigrams(texts, directory / BIGRAM_FILE)
        queries = index_queries(read_annotated_queries(sense_model), directory / INDEX_FILE)
        extractor = FeatureExtractor(directory.joinpath)
        for relation, file_name in enumerate(RANKER_FILES):
            examples = list(generate_examples(extractor, queries, relation, seed))
            ranker = train_ranker(examples, seed)
            network = calibrate_ranker(ranker, extractor, sense_model, relation)
            export_ranker(network, directory / file_name)
        _write_metadata(directory, seed, untagged_source)
