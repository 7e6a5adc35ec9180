"""The context encoder of the sense bi-encoder.

The attribute names of these modules are keys in adapter.safetensors: do not rename them.
"""

from contextlib import ExitStack
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from lexcli.nn.lora import EncoderConfig, freeze_encoder, get_top_layers
from lexcli.types import CASES, TAG_LOGIT_COUNT

if TYPE_CHECKING:
    from transformers import PreTrainedModel


class ResidualHead(nn.Module):
    """A residual feed-forward block above a frozen encoder, initialized to the identity."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        intermediate_size = 3 * hidden_size // 2
        self.norm = nn.LayerNorm(hidden_size)
        self.up = nn.Linear(hidden_size, intermediate_size)
        self.down = nn.Linear(intermediate_size, hidden_size, bias=False)
        # A negative bias makes activations sparse, so that a unit can specialize in one sense.
        nn.init.normal_(self.up.weight, std=hidden_size**-0.5)
        nn.init.constant_(self.up.bias, -1.0)
        nn.init.zeros_(self.down.weight)

    def forward(self, states: Tensor) -> Tensor:
        """Return `states` plus the block's output."""
        output: Tensor = states + self.down(nn.functional.gelu(self.up(self.norm(states))))
        return output


class ContextEncoder(nn.Module):
    """The exported network of a sense model.

    The base encoder may be uncased, so a case embedding is added below the first trained layer.

    Args:
        encoder: The base encoder, which is modified in place.
        config: The output size, and which layers train.
        state_cache: Hidden states by token ids. It is used only if `encoder` is entirely frozen,
            and runs with the same base encoder may share it.
    """

    input_names = ("ids", "cases")

    def __init__(
        self,
        encoder: PreTrainedModel,
        config: EncoderConfig,
        state_cache: dict[bytes, Tensor] | None = None,
    ) -> None:
        super().__init__()
        hidden_size = encoder.config.hidden_size
        embeddings = encoder.get_input_embeddings()
        layer_count = config.trained_layer_count
        self.encoder = encoder
        self.config = config
        self._state_cache = {} if state_cache is None else state_cache
        embeddings.requires_grad_(not config.output_size)
        freeze_encoder(encoder, layer_count, config.adapter_rank)
        case_size = hidden_size if layer_count else embeddings.embedding_dim
        self.cases = nn.Embedding(len(CASES), case_size)
        nn.init.zeros_(self.cases.weight)
        self.project: nn.Module = ResidualHead(hidden_size) if layer_count == 0 else nn.Identity()
        if config.output_size:
            self.project = nn.Linear(hidden_size, config.output_size)
        self.tags = nn.Linear(hidden_size, TAG_LOGIT_COUNT)

    def _encode(self, token_ids: Tensor, cases: Tensor, mask: Tensor | None) -> Tensor:
        token_embeddings = self.encoder.get_input_embeddings()(token_ids)
        case_embeddings = self.cases(cases)
        layer_count = self.config.trained_layer_count
        with ExitStack() as stack:
            if layer_count is None:
                token_embeddings = token_embeddings + case_embeddings
            elif layer_count:
                hook = get_top_layers(self.encoder, layer_count)[0].register_forward_pre_hook(
                    lambda _, inputs: (inputs[0] + case_embeddings, *inputs[1:])
                )
                stack.enter_context(hook)
            output = self.encoder(inputs_embeds=token_embeddings, attention_mask=mask)
        states: Tensor = output.last_hidden_state
        return states

    def encode_states(self, token_ids: Tensor, cases: Tensor, mask: Tensor) -> Tensor:
        """Return the hidden states of a padded batch. A frozen encoder runs once per sequence."""
        if self.config.trained_layer_count != 0:
            return self._encode(token_ids, cases, mask)
        cache = self._state_cache
        lengths = mask.sum(1).tolist()
        keys = [row[:n].tobytes() for row, n in zip(token_ids.cpu().numpy(), lengths, strict=True)]
        if misses := [index for index, key in enumerate(keys) if key not in cache]:
            with torch.no_grad():
                output = self.encoder.eval()(token_ids[misses], attention_mask=mask[misses])
            for index, row in zip(misses, output.last_hidden_state, strict=True):
                cache[keys[index]] = row[: lengths[index]].to("cpu", torch.float16)
        states = pad_sequence([cache[key] for key in keys], batch_first=True)
        return states.to(token_ids.device).float()

    def forward(self, ids: Tensor, cases: Tensor) -> Tensor:
        """Return each token's context vector followed by its tag logits, for an unpadded batch."""
        states = self._encode(ids, cases, None)
        return torch.cat([self.project(states), self.tags(states)], -1)
