"""Labelling a corpus with a teacher: each word's vector and tags, and each target's senses.

Labels belong to words, not to tokens, so a teacher and its student may have different tokenizers.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexcli.errors import UsageError
from lexcli.storage.arrays import Array
from lexcli.storage.model_directory import open_model
from lexcli.training.senses.collation import convert_to_tensors
from lexcli.training.senses.corpus import (
    NO_CANDIDATES,
    Corpus,
    Labels,
    Phrases,
    Targets,
    compute_starts,
    expand_ranges,
)
from lexcli.training.senses.distillation import MIN_CONTENT_PROBABILITY, SENSE_LOSS_WEIGHT
from lexcli.training.senses.examples import Examples, Sequences
from lexcli.training.senses.network import compute_log_probabilities, pool_spans
from lexcli.training.senses.sampling import compute_balanced_weights
from lexcli.training.senses.saved_encoder import SavedEncoder
from lexcli.training.senses.sense_encoders import TableSenseEncoder
from lexcli.training.senses.tokens import TokenTable
from lexcli.types import PARTS_OF_SPEECH, TAG_LOGIT_COUNT

_MAX_SEQUENCE_TOKEN_COUNT = 512  # the position limit of BERT and RoBERTa
_MIN_JOIN_LOGIT = -1.0  # a phrase is a target if the teacher may join it, as the student may
_FORM_WEIGHT_EXPONENT = 0.25  # keeps "be" and "have" from dominating the loss; not tuned
_BLOCK_WORD_COUNT = 1 << 18  # the words whose targets are scored together


def create_output_dtype(vector_size: int) -> np.dtype:
    """Return the type of a word's output. Its context vector is `vector` times `scale`."""
    return np.dtype(
        [
            ("vector", np.int8, vector_size),
            ("scale", np.float16),
            ("tag_logits", np.float16, TAG_LOGIT_COUNT),
        ]
    )


def _quantize_outputs(_: Sequences, outputs: Tensor) -> Array:
    vectors = outputs[:, :-TAG_LOGIT_COUNT]
    scales = vectors.abs().amax(1).clamp(min=1e-3) / 127
    rows = np.empty(len(outputs), create_output_dtype(vectors.shape[1]))
    rows["vector"] = (vectors / scales[:, None]).round().to(torch.int8).cpu().numpy()
    rows["scale"] = scales.half().cpu().numpy()
    rows["tag_logits"] = outputs[:, -TAG_LOGIT_COUNT:].half().cpu().numpy()
    return rows


def _list_spans(corpus: Corpus, outputs: Array, block: slice) -> Phrases:
    """Return the words of `block` that have an output, and its phrases that may be multiwords."""
    phrases = corpus.phrases.select_rows(
        np.arange(*corpus.phrases.starts.searchsorted([block.start, block.stop]))
    )
    inner_counts = phrases.lengths - 1
    join_logits = outputs["tag_logits"][expand_ranges(phrases.starts + 1, inner_counts), -1]
    min_join_logits = np.minimum.reduceat(join_logits, compute_starts(inner_counts))
    starts = np.arange(len(outputs[block])) + block.start
    words = Phrases(
        starts=starts, lengths=np.ones_like(starts), spellings=corpus.words.spellings[block]
    )
    spans = Phrases.concatenate([words, phrases.select_rows(min_join_logits > _MIN_JOIN_LOGIT)])
    return spans.select_rows(outputs["scale"][spans.starts] > 0)


class Teacher:
    """The trained model `name`, which supplies a student's sense vectors and labels.

    Raises:
        UsageError: The model does not have one vector per synset.
    """

    def __init__(self, name: str, device: str) -> None:
        model = open_model("senses", name)
        self._encoder = SavedEncoder(model, device)
        self._device = device
        self.table = self._encoder.table
        if self.table.row_kind != "synsets":
            arch = model.manifest.arch
            raise UsageError(f"--teacher {name} is a {arch} model: a teacher must be bem")
        self._sense_encoder = TableSenseEncoder(self.table).to(device)

    def encode_words(self, examples: Examples) -> Array:
        """Return the output of each word of the corpus; zeros for a word that was not encoded."""
        corpus = examples.corpus
        inputs = Examples(
            corpus=corpus,
            tokens=TokenTable(corpus.vocabulary, self._encoder.tokenizer),
            sentences=np.unique(examples.sentences),
            context_token_count=self.table.context_token_count,
        )
        sequences = inputs.pack_sentences()
        sequences = sequences.select_rows(sequences.token_counts <= _MAX_SEQUENCE_TOKEN_COUNT)
        dtype = create_output_dtype(self.table.vectors.shape[1])
        outputs = np.zeros(len(corpus.words.spellings), dtype)
        chunks = self._encoder.encode_chunks(inputs, sequences, _quantize_outputs, kind="readings")
        for chunk, rows in chunks:
            outputs.put(chunk.list_word_indices(), rows)
        return outputs

    @torch.no_grad()
    def _label_block(self, corpus: Corpus, outputs: Array, block: slice) -> tuple[Targets, Labels]:
        """Return the spans that are ambiguous in their most probable part of speech."""
        spans = _list_spans(corpus, outputs, block)
        rows = outputs.take(expand_ranges(spans.starts, spans.lengths))
        tensors = convert_to_tensors(
            {name: rows[name] for name in rows.dtype.names or ()}, self._device
        )
        vectors = tensors["vector"] * tensors["scale"].float()[:, None]
        word_outputs = torch.cat([vectors, tensors["tag_logits"].float()], 1)
        starts = compute_starts(spans.lengths)
        pooled = pool_spans(word_outputs, np.ones(len(rows)), starts, spans.lengths)
        pos_probabilities = pooled[:, -TAG_LOGIT_COUNT:-1].softmax(1)[:, : len(PARTS_OF_SPEECH)]
        content_probabilities = pos_probabilities.cpu().numpy()
        lists = corpus.lists_by_spelling[spans.spellings, content_probabilities.argmax(1)]
        is_content_word = content_probabilities.sum(1) > MIN_CONTENT_PROBABILITY
        selected = np.flatnonzero((lists != NO_CANDIDATES) & is_content_word)
        candidates, mask = corpus.select_candidates(lists[selected])
        arrays = {
            "rows": selected[mask.nonzero()[0]],
            "senses": candidates.senses,
            "priors": (candidates.prior_features @ self.table.prior_weights).astype(np.float32),
            "mask": mask,
        }
        tensors = convert_to_tensors(arrays, self._device)
        vectors = pooled[:, :-TAG_LOGIT_COUNT]
        if self.table.uses_cosine:
            vectors = functional.normalize(vectors)
        sense_vectors = self._sense_encoder(tensors["senses"], use_examples=False)
        scores = (vectors[tensors["rows"]] * sense_vectors).sum(1) + tensors["priors"]
        log_probabilities = compute_log_probabilities(scores, tensors["mask"])
        label_starts = compute_starts(corpus.list_lengths[lists[selected]])
        best_rows = label_starts + log_probabilities.argmax(1).cpu().numpy()
        gold_mask = np.zeros(len(scores), bool)
        gold_mask[best_rows] = True
        targets = Targets(
            starts=spans.starts[selected],
            lengths=spans.lengths[selected],
            candidate_lists=lists[selected],
            label_starts=label_starts,
            gold_senses=candidates.senses[best_rows],
            source_indices=np.zeros(len(selected), np.int16),
            weights=np.ones(len(selected), np.float32),
        )
        soft_labels = log_probabilities[tensors["mask"]].exp().cpu().numpy()
        return targets, Labels(gold_mask=gold_mask, soft_labels=soft_labels)

    def label_examples(self, examples: Examples) -> Examples:
        """Return `examples` with `teacher_outputs`, and with a target for each ambiguous span."""
        corpus = examples.corpus
        outputs = self.encode_words(examples)
        target_blocks = []
        label_blocks = [corpus.labels]
        label_count = len(corpus.labels.gold_mask)
        for start in range(0, len(outputs), _BLOCK_WORD_COUNT):
            block = slice(start, start + _BLOCK_WORD_COUNT)
            targets, labels = self._label_block(corpus, outputs, block)
            target_blocks.append(replace(targets, label_starts=targets.label_starts + label_count))
            label_blocks.append(labels)
            label_count += len(labels.gold_mask)
        targets = Targets.concatenate(target_blocks)
        weights = compute_balanced_weights(
            targets.candidate_lists, targets.weights, _FORM_WEIGHT_EXPONENT
        )
        targets = replace(targets, weights=SENSE_LOSS_WEIGHT * weights)
        targets = Targets.concatenate([corpus.targets, targets])
        corpus = replace(
            corpus,
            targets=targets.select_rows(np.argsort(targets.starts, kind="stable")),
            labels=Labels.concatenate(label_blocks),
        )
        return replace(examples, corpus=corpus, teacher_outputs=outputs)
