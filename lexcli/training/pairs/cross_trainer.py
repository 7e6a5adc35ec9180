"""Fine-tuning of a cross-encoder on the text "WORD1 and WORD2"."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from lexcli.datasets.relations import list_relation_words, sample_wordnet_pairs
from lexcli.errors import UsageError
from lexcli.evaluation.pairs import predict_probabilities
from lexcli.nn.cross_encoder import CrossEncoder
from lexcli.nn.devices import choose_device, use_mixed_precision
from lexcli.nn.export import save_transformer
from lexcli.nn.huggingface import extract_backend_tokenizer, load_encoder
from lexcli.nn.lora import create_encoder_config
from lexcli.pairs.blending import blend_probabilities
from lexcli.pairs.model import PairModel
from lexcli.pairs.scorers import MAX_PAIR_TOKEN_COUNT, format_pair_text
from lexcli.pairs.vocabulary import WORDS_FILE
from lexcli.progress import track_progress
from lexcli.runtime.batching import softmax
from lexcli.storage.arrays import Array, pack_strings, save_arrays
from lexcli.storage.model_directory import TOKENIZER_FILE
from lexcli.training.pairs.recipe import WORDNET, PairRecipe
from lexcli.training.pairs.splits import Splits
from lexcli.training.pairs.trainer import PairTrainer
from lexcli.training.schedule import compute_lr_multiplier
from lexcli.types import LABELS, LabelledPair
from lexcli.wordnet.morphology import find_entries
from lexcli.wordnet.normalization import normalize_form

_DEFAULT_LEARNING_RATE = 6e-5
_DEFAULT_LORA_LEARNING_RATE = 2e-4
_WARMUP_FRACTION = 0.1
_LABEL_SMOOTHING = 0.1
_BATCHES_PER_BUCKET = 16  # sorting by length within buckets saves padding and keeps some shuffling
_EVALUATION_BATCH_SIZE = 128


def _compute_symmetric_kl(logits: Tensor) -> Tensor:
    """Return the symmetric KL divergence between the two halves of a batch."""
    log_p, log_q = logits.float().log_softmax(1).chunk(2)
    return ((log_p.exp() - log_q.exp()) * (log_p - log_q)).sum(1).mean() / 2


def _format_texts(pairs: Sequence[LabelledPair]) -> list[str]:
    """Return the text of each pair, followed by the text of each reversed pair."""
    word_pairs = [(normalize_form(pair.word1), normalize_form(pair.word2)) for pair in pairs]
    word_pairs += [pair[::-1] for pair in word_pairs]
    return [format_pair_text(*pair) for pair in word_pairs]


def _encode_labels(pairs: Sequence[LabelledPair]) -> Tensor:
    return torch.tensor([LABELS.index(pair.label) for pair in pairs])


class CrossTrainer(PairTrainer):
    """Trains a `CrossEncoder`. The word order of a pair alternates between epochs.

    With `--both-orders` a step has both, and a consistency loss between them (R-Drop, Liang et al.
    2021). Evaluation averages the logits of both orders.
    """

    model: CrossEncoder

    def __init__(self, recipe: PairRecipe, splits: Splits) -> None:
        self.device = choose_device(recipe.device)
        super().__init__(recipe, splits)
        self.tokenizer, encoder = load_encoder(recipe.encoder)
        if WORDNET in recipe.train:
            tokens = (token for token in sorted(self.tokenizer.get_vocab()) if token.isalpha())
            words = list(dict.fromkeys([*list_relation_words(), *filter(find_entries, tokens)]))
            splits.add_sampled_pairs(
                sample_wordnet_pairs(words, recipe.wordnet_sample_count, seed=0)
            )
        if recipe.blend and splits.labels != LABELS:
            raise UsageError("--blend needs training pairs of all three labels")
        config = create_encoder_config(
            recipe.encoder,
            output_size=len(splits.labels),
            trained_layer_count=recipe.trained_layer_count,
            adapter_rank=recipe.adapter_rank,
        )
        self.model = CrossEncoder(encoder, config).to(self.device)
        self._batch_tokenizer = extract_backend_tokenizer(self.tokenizer)
        self._batch_tokenizer.enable_truncation(MAX_PAIR_TOKEN_COUNT)
        self._batch_tokenizer.enable_padding(pad_id=self.tokenizer.pad_token_id or 0)

    def _compute_batch_logits(self, texts: Sequence[str], batch_indices: Tensor) -> Tensor:
        batch_texts = [texts[index] for index in batch_indices.tolist()]
        encodings = self._batch_tokenizer.encode_batch_fast(batch_texts)
        token_ids = torch.tensor([e.ids for e in encodings], device=self.device)
        attention_mask = torch.tensor([e.attention_mask for e in encodings], device=self.device)
        with use_mixed_precision(self.device):
            logits: Tensor = self.model(token_ids, attention_mask)
        return logits

    def fit(self) -> float:
        """Train with linear warm-up and decay of the learning rate."""
        recipe = self.recipe
        pair_count = len(self.splits.train)
        default_rate = (
            _DEFAULT_LORA_LEARNING_RATE if recipe.adapter_rank else _DEFAULT_LEARNING_RATE
        )
        learning_rate = recipe.learning_rate or default_rate
        texts = _format_texts(self.splits.train)
        initial_orders = torch.randint(2, (pair_count,))
        lengths = torch.tensor(list(map(len, texts)))
        labels = _encode_labels(self.splits.train).repeat(2).to(self.device)
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(weights, fused=True)

        def compute_loss(batch_indices: Tensor) -> Tensor:
            logits = self._compute_batch_logits(texts, batch_indices)
            loss = functional.cross_entropy(
                logits, labels[batch_indices], label_smoothing=_LABEL_SMOOTHING
            )
            return loss + _compute_symmetric_kl(logits) if recipe.use_both_orders else loss

        def iterate_batches(epoch: int) -> Iterator[Tensor]:
            indices = torch.arange(pair_count) + pair_count * ((initial_orders + epoch) % 2)
            indices = indices[torch.randperm(pair_count)]
            batches = [
                batch
                for bucket in indices.split(self.batch_size * _BATCHES_PER_BUCKET)
                for batch in bucket[lengths[bucket].argsort(stable=True)].split(self.batch_size)
            ]
            batches = [batches[index] for index in torch.randperm(len(batches)).tolist()]
            if recipe.use_both_orders:
                batches = [torch.cat([b, (b + pair_count) % len(texts)]) for b in batches]
            description = f"Epoch {epoch + 1} of {self.epoch_count}"
            for step, batch in enumerate(track_progress(batches, description, len(batches))):
                progress = (epoch + (step + 0.5) / len(batches)) / self.epoch_count
                multiplier = compute_lr_multiplier(progress, _WARMUP_FRACTION)
                optimizer.param_groups[0]["lr"] = learning_rate * multiplier
                yield batch

        dev_f1 = self._train_with_early_stopping(
            lambda epoch: self._train_batches(compute_loss, [optimizer], iterate_batches(epoch))
        )
        dev_pairs = self.splits.dev
        self.model.calibration.fit(self.compute_logits(dev_pairs), _encode_labels(dev_pairs))
        return dev_f1

    @torch.no_grad()
    def compute_logits(self, pairs: Sequence[LabelledPair]) -> Tensor:
        """Return the mean logits of both word orders, on the CPU."""
        self.model.eval()
        texts = _format_texts(pairs)
        order = torch.tensor(list(map(len, texts))).argsort(stable=True)
        logits = [self._compute_batch_logits(texts, b) for b in order.split(_EVALUATION_BATCH_SIZE)]
        return torch.cat(logits).cpu()[order.argsort()].view(2, len(pairs), -1).mean(0)

    def predict_probabilities(self, test_set_name: str | None = None) -> Array:
        """Return a row for each pair of a test set, or else of dev. Dev is never blended."""
        pairs = self.splits.test_sets[test_set_name] if test_set_name else self.splits.dev
        probabilities = softmax(self.compute_logits(pairs).numpy())
        if not (test_set_name and self.recipe.blend):
            return probabilities
        return blend_probabilities(probabilities, predict_probabilities(PairModel.load(), pairs))

    def export(self, directory: Path) -> None:
        """Write the vocabulary, the tokenizer, and the ONNX network or the adapter."""
        splits = self.splits
        pairs = splits.train + splits.dev + splits.test
        words = {normalize_form(word) for pair in pairs for word in pair[:2]}
        arrays = {"words": pack_strings(sorted(words)), "labels": pack_strings(splits.labels)}
        save_arrays(directory / WORDS_FILE, arrays)
        save_transformer(self.model, directory)
        tokenizer = extract_backend_tokenizer(self.tokenizer)
        tokenizer.save(str(directory / TOKENIZER_FILE), pretty=False)
