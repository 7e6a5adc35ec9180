"""Running the context encoder of a saved model over a corpus, with the results cached on disk."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from lexcli.nn.devices import use_fast_attention, use_mixed_precision
from lexcli.nn.lora import merge_adapters
from lexcli.nn.merge import load_adapter_network
from lexcli.progress import track_progress
from lexcli.runtime.batching import bucket_by_length
from lexcli.runtime.session import OnnxSession, map_in_threads, resolve_onnx_path
from lexcli.senses.table import SENSE_TABLE_FILE, SenseTable
from lexcli.storage.array_cache import load_or_compute
from lexcli.storage.arrays import Array
from lexcli.storage.model_directory import ADAPTER_FILE, TOKENIZER_FILE, ModelDirectory
from lexcli.training.identity import identify_model
from lexcli.training.senses.collation import convert_to_tensors
from lexcli.training.senses.corpus import compute_starts, expand_ranges
from lexcli.training.senses.examples import Examples, Sequences
from lexcli.training.senses.network import pool_spans, pool_words
from lexcli.types import TAG_LOGIT_COUNT

_OUTPUTS_VERSION = 2  # increase when `_encode_words` returns different outputs
_ONNX_BATCH_TOKEN_COUNT = 256
_GPU_BATCH_TOKEN_COUNT = 32_768
_ONNX_CHUNK_TOKEN_COUNT = 100_000  # in one cache file
_GPU_CHUNK_TOKEN_COUNT = 3_000_000


class SavedEncoder:
    """The context encoder, tokenizer and sense table of `model`.

    An adapter runs in torch if `device` is a GPU. Otherwise the model runs as it does in inference.
    """

    def __init__(self, model: ModelDirectory, device: str) -> None:
        self.table = SenseTable(model.get_verified_path(SENSE_TABLE_FILE))
        self.tokenizer = Tokenizer.from_file(str(model.get_verified_path(TOKENIZER_FILE)))
        self._model = model
        self._uses_gpu = device != "cpu" and ADAPTER_FILE in model.manifest.files
        self._device = device if self._uses_gpu else "cpu"

    @cached_property
    def _network(self) -> Callable[[Tensor, Tensor], Tensor]:
        if not self._uses_gpu:
            session = OnnxSession(resolve_onnx_path(self._model))
            return lambda ids, cases: torch.tensor(session(ids=ids.numpy(), cases=cases.numpy()))
        network = load_adapter_network(self._model)[0]
        merge_adapters(network)
        use_fast_attention(network.encoder, self._device)
        return network.to(self._device).eval()

    def _encode_words(self, examples: Examples, sequences: Sequences) -> Tensor:
        """Return the result of `pool_words` for the concatenated words of `sequences`."""
        network = self._network
        output_starts = compute_starts(sequences.word_counts)
        output_size = self.table.vectors.shape[1] + TAG_LOGIT_COUNT
        outputs = torch.zeros(int(sequences.word_counts.sum()), output_size, device=self._device)

        @torch.no_grad()
        def encode_batch(rows: list[int]) -> None:
            batch = sequences.select_rows(np.array(rows))
            spellings = examples.corpus.words.spellings[batch.list_word_indices()]
            layout = examples.tokens.create_layout(spellings, batch.word_counts)
            tensors = convert_to_tensors(vars(layout), self._device)
            with use_mixed_precision(self._device):
                token_outputs = network(tensors["token_ids"], tensors["cases"])
            output_rows = expand_ranges(output_starts[rows], batch.word_counts)
            outputs[torch.as_tensor(output_rows, device=self._device)] = pool_words(
                token_outputs, tensors["word_token_indices"], tensors["word_token_counts"]
            )

        lengths = sequences.token_counts.tolist()
        token_count = _GPU_BATCH_TOKEN_COUNT if self._uses_gpu else _ONNX_BATCH_TOKEN_COUNT
        batches = bucket_by_length(range(len(lengths)), lengths.__getitem__, token_count)
        map_in_threads(encode_batch, batches, 1 if self._uses_gpu else torch.get_num_threads())
        return outputs

    def encode_chunks(
        self,
        examples: Examples,
        sequences: Sequences,
        convert: Callable[[Sequences, Tensor], Array],
        *,
        kind: str,
    ) -> Iterator[tuple[Sequences, Array]]:
        """Yield chunks of `sequences` with their results. An interrupted run keeps finished chunks.

        Args:
            examples: Tokenized with `tokenizer`.
            sequences: The inputs.
            convert: Returns the result to store for a chunk, given the outputs of its words. It may
                also depend on the spans of the chunk's targets.
            kind: The cache subdirectory, which identifies `convert`.
        """
        corpus = examples.corpus
        model_identity = identify_model(self._model)
        token_count = _GPU_CHUNK_TOKEN_COUNT if self._uses_gpu else _ONNX_CHUNK_TOKEN_COUNT
        chunk_indices = sequences.token_counts.cumsum() // token_count

        def compute_result(chunk: Sequences) -> Array:
            return convert(chunk, self._encode_words(examples, chunk))

        for index in track_progress(np.unique(chunk_indices).tolist(), "Encoding the corpus"):
            chunk = sequences.select_rows(chunk_indices == index)
            spellings = corpus.words.spellings[chunk.list_word_indices()]
            targets, target_starts = examples.locate_targets(chunk)
            inputs = (
                chunk.word_counts,
                examples.tokens.get_token_ids(spellings),
                examples.tokens.token_counts[spellings],
                examples.tokens.cases[spellings],
                target_starts,
                corpus.targets.lengths[targets],
            )
            digests = [hashlib.sha256(array.tobytes()).hexdigest() for array in inputs]
            identity = [_OUTPUTS_VERSION, model_identity, self._uses_gpu, digests]
            yield chunk, load_or_compute(kind, identity, partial(compute_result, chunk))

    def attach_target_vectors(self, examples: Examples) -> Examples:
        """Return `examples` with their `target_vectors`, and with each sentence as a sequence."""
        corpus = examples.corpus

        def pool_targets(chunk: Sequences, outputs: Tensor) -> Array:
            targets, starts = examples.locate_targets(chunk)
            spellings = corpus.words.spellings[chunk.list_word_indices()]
            vectors = pool_spans(
                outputs[:, :-TAG_LOGIT_COUNT],
                examples.tokens.token_counts[spellings],
                starts,
                corpus.targets.lengths[targets],
            )
            return vectors.half().cpu().numpy()

        shape = (len(corpus.targets.starts), self.table.vectors.shape[1])
        target_vectors = np.zeros(shape, np.float16)
        sequences = replace(
            examples,
            sentences=np.unique(examples.sentences),
            context_token_count=self.table.context_token_count,
        ).list_sequences()
        for chunk, vectors in self.encode_chunks(examples, sequences, pool_targets, kind="targets"):
            target_vectors[examples.find_targets(chunk)[0]] = vectors
        return replace(examples, context_token_count=0, target_vectors=target_vectors)
