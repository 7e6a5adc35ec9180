"""Writing a trained sense model: its calibrated sense table, context encoder and tokenizer."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from lexcli.datasets.synthetic import read_synthetic_prose
from lexcli.nn.calibration import fit_factors, fit_inverse_temperature
from lexcli.nn.context_encoder import ContextEncoder
from lexcli.nn.devices import use_fast_attention
from lexcli.nn.export import save_transformer
from lexcli.progress import track_progress
from lexcli.senses.seen import (
    SEEN_SENSES_FILE,
    collect_tagged_senses,
    load_seen_senses,
    save_seen_senses,
)
from lexcli.senses.table import SENSE_TABLE_FILE, SenseTable
from lexcli.senses.tokenization import WindowTokenizer
from lexcli.storage.arrays import Array, quantize_rows, save_arrays
from lexcli.storage.model_directory import TOKENIZER_FILE, ModelDirectory, open_model
from lexcli.training.senses.corpus import UNLABELLED
from lexcli.training.senses.examples import Examples
from lexcli.training.senses.glosses import list_ambiguous_senses
from lexcli.training.senses.network import compute_gold_log_likelihoods, compute_log_probabilities
from lexcli.training.senses.sense_encoders import TableSenseEncoder
from lexcli.training.senses.target_encoders import TransformerTargetEncoder
from lexcli.training.senses.trainer import SenseTrainer
from lexcli.wordnet.database import load_wordnet

# These corpora illustrate rare senses as often as common ones, so calibrating on them would weaken
# the prior that running text needs.
_DICTIONARY_CORPORA = ("examples", "generated", "glosstag", "wngt", "written")
_MIN_RECALIBRATION_TARGET_COUNT = 2000  # below it, an adapted model keeps its table's calibration
_SENSE_BATCH_SIZE = 2048
_QUANTIZATION_SAMPLE_STRIDE = 80  # over the sentences of written-prose


@dataclass(frozen=True, kw_only=True)
class LogitScales:
    """The calibration factors of the dot product, the prior and the part-of-speech logits."""

    product: float = 1.0
    prior: float = 1.0
    pos: float = 1.0


def _list_calibration_sets(trainer: SenseTrainer) -> list[Examples]:
    """Return the dev sets that are running text or, if none is, all of them."""
    dev_examples = trainer.datasets.dev_examples
    names = [name for name in dev_examples if name.partition(":")[0] not in _DICTIONARY_CORPORA]
    return [dev_examples[name] for name in names or dev_examples]


def _fit_sense_scales(trainer: SenseTrainer) -> LogitScales:
    """Return the scales that maximize the likelihood of the calibration sets, weighted equally."""
    network = trainer.network
    scored_batches = []
    with torch.no_grad():
        for examples in _list_calibration_sets(trainer):
            weight = 1 / len(examples.corpus.targets.starts)
            for batch in trainer.iterate_eval_batches(examples):
                scores = network.score_candidates(batch, network.context(batch))
                scored_batches.append((weight, batch, *scores))

    def compute_loss(scales: Tensor) -> Tensor:
        loss = torch.zeros(())
        for weight, batch, products, priors in scored_batches:
            scores = scales[0] * products + scales[1] * priors
            log_probabilities = compute_log_probabilities(scores, batch.candidate_mask)
            log_likelihoods = compute_gold_log_likelihoods(batch, log_probabilities)
            loss = loss - weight * log_likelihoods.sum().cpu()
        return loss

    product_scale, prior_scale = fit_factors(compute_loss, 2)
    return LogitScales(product=product_scale, prior=prior_scale)


def _fit_pos_scale(trainer: SenseTrainer) -> float:
    context = trainer.network.context
    assert isinstance(context, TransformerTargetEncoder)
    pos_logits = []
    pos_labels = []
    with torch.no_grad():
        for examples in _list_calibration_sets(trainer):
            for batch in trainer.iterate_eval_batches(examples):
                is_labelled = batch.pos_labels != UNLABELLED
                pos_logits.append(context.compute_tag_logits(batch)[is_labelled, :-1].cpu())
                pos_labels.append(batch.pos_labels[is_labelled].cpu())
    return fit_inverse_temperature(torch.cat(pos_logits), torch.cat(pos_labels))


@torch.no_grad()
def _encode_senses(trainer: SenseTrainer, senses: Array) -> Array:
    """Return the vectors of the sorted `senses`, computed in batches that split no entry."""
    entries = load_wordnet().sense_entries[senses]
    batch_starts = np.unique(entries.searchsorted(entries[::_SENSE_BATCH_SIZE])).tolist()
    batches = torch.as_tensor(senses, device=trainer.device).long().tensor_split(batch_starts[1:])
    vectors = [
        trainer.network.senses(batch, use_examples=True).cpu()
        for batch in track_progress(batches, "Encoding senses", len(batches))
    ]
    return torch.cat(vectors).numpy()


def _quantize_vectors(vectors: Array) -> dict[str, Array]:
    # Only differences between senses matter, and centred vectors lose less precision in int8.
    int8_vectors, scales = quantize_rows(vectors - vectors.mean(0))
    return {"vectors": int8_vectors, "scales": scales}


def _create_table_rows(trainer: SenseTrainer) -> dict[str, Array]:
    """Return the row ids, vectors and scales of a sense table. A fixed table is not changed."""
    if isinstance(trainer.network.senses, TableSenseEncoder):
        table = trainer.network.senses.table
        return {table.row_kind: table.row_ids, "vectors": table.vectors, "scales": table.scales}
    senses = list_ambiguous_senses()
    if trainer.recipe.architecture.example_encoder:
        return {"senses": senses, **_quantize_vectors(_encode_senses(trainer, senses))}
    # The senses of a synset share one vector.
    synsets, indices = np.unique(load_wordnet().sense_synsets[senses], return_index=True)
    vectors = _encode_senses(trainer, senses[np.sort(indices)])[indices.argsort().argsort()]
    return {"synsets": synsets, **_quantize_vectors(vectors)}


def _save_sense_table(
    trainer: SenseTrainer,
    directory: Path,
    rows: Mapping[str, Array],
    scales: LogitScales,
    context_token_count: int,
) -> None:
    arrays = {
        **rows,
        "scales": rows["scales"] * scales.product,
        "prior": trainer.network.priors[0].detach().cpu().numpy() * scales.prior,
        "cosine": trainer.network.uses_cosine,
        "class_scale": scales.pos,
        "context_token_count": context_token_count,
    }
    save_arrays(directory / SENSE_TABLE_FILE, arrays)


def _create_quantization_samples(tokenizer: Tokenizer) -> Iterator[dict[str, Array]]:
    """Yield network inputs of varied case and length, independent of the training data."""
    passages = islice(read_synthetic_prose(), 0, None, _QUANTIZATION_SAMPLE_STRIDE)
    texts = [passage.text for passage in passages]
    texts += [*map(str.upper, texts[::10]), *map(str.title, texts[::10]), " ".join(texts[::10])]
    texts += texts[0].split()
    window_tokenizer = WindowTokenizer(tokenizer)
    for text in texts:
        for window in window_tokenizer.split_windows(text, split_sentences=False):
            yield {"ids": np.array([window.token_ids]), "cases": np.array([window.cases])}


def _save_seen_senses(trainer: SenseTrainer, directory: Path) -> None:
    """Write the senses of the training data, and of the models that the recipe starts from."""
    recipe = trainer.recipe
    seen_senses = collect_tagged_senses(chain(*trainer.datasets.train_passages.values()))
    for name in filter(None, [recipe.teacher, recipe.base_model, recipe.sense_table_model]):
        seen_senses |= load_seen_senses(open_model("senses", name)) or set()
    save_seen_senses(directory / SEEN_SENSES_FILE, seen_senses)


def export_model(
    trainer: SenseTrainer, context: ContextEncoder, tokenizer: Tokenizer, directory: Path
) -> None:
    """Write the inference files of a model whose encoder `context` was trained."""
    recipe = trainer.recipe
    scales = replace(_fit_sense_scales(trainer), pos=_fit_pos_scale(trainer))
    rows = _create_table_rows(trainer)
    _save_sense_table(trainer, directory, rows, scales, recipe.context_token_count or 0)
    use_fast_attention(context.encoder, "cpu")
    save_transformer(context, directory, _create_quantization_samples(tokenizer))
    tokenizer.save(str(directory / TOKENIZER_FILE), pretty=False)
    _save_seen_senses(trainer, directory)


def export_adapted_model(
    trainer: SenseTrainer,
    directory: Path,
    *,
    compute_vectors: Callable[[], Tensor],
    base_model: ModelDirectory,
    table_model: ModelDirectory,
) -> None:
    """Write a copy of `base_model` with the trained sense table.

    Args:
        trainer: Holds the trained priors and the dev data. The table is calibrated again only if
            there is enough of that.
        directory: The destination.
        compute_vectors: Returns the trained vector of each row of `table_model`'s table.
        base_model: Supplies the context encoder and its part-of-speech calibration.
        table_model: Supplied the initial table; it may be `base_model`.
    """
    for name in base_model.manifest.files:
        shutil.copyfile(base_model.get_verified_path(name), directory / Path(name).name)
    target_count = sum(len(e.corpus.targets.starts) for e in _list_calibration_sets(trainer))
    is_calibrated = target_count >= _MIN_RECALIBRATION_TARGET_COUNT
    scales = _fit_sense_scales(trainer) if is_calibrated else LogitScales()
    base_table = SenseTable(base_model.get_verified_path(SENSE_TABLE_FILE))
    scales = replace(scales, pos=base_table.pos_logit_scale)
    table = SenseTable(table_model.get_verified_path(SENSE_TABLE_FILE))
    vectors = compute_vectors().detach().cpu().numpy()
    rows = {table.row_kind: table.row_ids, **_quantize_vectors(vectors)}
    _save_sense_table(trainer, directory, rows, scales, base_table.context_token_count)
    if load_seen_senses(base_model) is not None:
        _save_seen_senses(trainer, directory)
