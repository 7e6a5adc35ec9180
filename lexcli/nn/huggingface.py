"""Hugging Face encoders: loading them safely, and embedding texts with a frozen one."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from lexcli.errors import ModelError
from lexcli.nn.devices import use_mixed_precision
from lexcli.nn.hub import create_load_error, identify_encoder, split_revision
from lexcli.progress import track_progress
from lexcli.storage.array_cache import load_or_compute
from lexcli.storage.arrays import Array

_EMBEDDING_VERSION = 1  # increase when `embed_texts` returns different vectors
_BATCH_SIZE = 256
MAX_TEXT_TOKEN_COUNT = 64  # longer glosses are truncated


def load_encoder(
    name: str,
) -> tuple[transformers.PreTrainedTokenizerFast, transformers.PreTrainedModel]:
    """Return the tokenizer and network of a directory, a hub name or NAME@REVISION.

    Raises:
        ModelError: The model cannot be loaded from safetensors, or is not encoder-only.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    enable_progress_bars()  # for downloads
    repository, revision = split_revision(name)
    options = {"revision": revision, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(repository, **options)
        config = transformers.AutoConfig.from_pretrained(repository, **options)
        if (
            config.is_encoder_decoder
            or type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
        ):
            raise ModelError(
                f"the encoder {name!r} is a {config.model_type} encoder-decoder model: "
                "give an encoder-only model, such as BERT, RoBERTa or MPNet"
            )
        network = transformers.AutoModel.from_pretrained(
            repository,
            config=config,
            use_safetensors=True,
            attn_implementation="eager",
            dtype=torch.float32,
            **options,
        )
    except (OSError, ValueError, KeyError, ImportError, RuntimeError, SafetensorError) as error:
        raise create_load_error(name, error) from error
    return tokenizer, network


def extract_backend_tokenizer(tokenizer: transformers.PreTrainedTokenizerFast) -> Tokenizer:
    """Return a copy of `tokenizer` that inference can run without transformers."""
    return Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())


def mean_pool(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """Return each sequence's mean state over the tokens in `mask`."""
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def _compute_embeddings(name: str, texts: Sequence[str], device: str) -> Array:
    tokenizer, network = load_encoder(name)
    network.to(device).eval()
    token_ids = tokenizer(list(texts), truncation=True, max_length=MAX_TEXT_TOKEN_COUNT).input_ids
    order = np.argsort([len(ids) for ids in token_ids], kind="stable")
    embeddings = np.zeros((len(texts), network.config.hidden_size), np.float16)
    pad_token_id = tokenizer.pad_token_id or 0
    starts = range(0, len(order), _BATCH_SIZE)
    for start in track_progress(starts, f"Embedding with {split_revision(name)[0]}", len(starts)):
        indices = order[start : start + _BATCH_SIZE]
        sequences = [torch.tensor(token_ids[index]) for index in indices]
        ids = pad_sequence(sequences, batch_first=True, padding_value=pad_token_id).to(device)
        mask = pad_sequence([*map(torch.ones_like, sequences)], batch_first=True).to(device)
        with torch.inference_mode(), use_mixed_precision(device):
            states = network(input_ids=ids, attention_mask=mask).last_hidden_state
            embeddings[indices] = mean_pool(states, mask).cpu().numpy()
    return embeddings


def embed_texts(name: str, texts: Sequence[str], device: str = "cpu") -> Array:
    """Return each text's mean token vector as float16. The result is cached on disk."""
    identity = [_EMBEDDING_VERSION, identify_encoder(name), list(texts)]
    return load_or_compute("embeddings", identity, lambda: _compute_embeddings(name, texts, device))
