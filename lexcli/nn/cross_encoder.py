"""The transformer that classifies the text of a word pair."""

from typing import TYPE_CHECKING

from torch import Tensor, nn

from lexcli.nn.calibration import Calibration
from lexcli.nn.huggingface import mean_pool
from lexcli.nn.lora import EncoderConfig, freeze_encoder
from lexcli.types import LABELS

if TYPE_CHECKING:
    from transformers import PreTrainedModel


class CrossEncoder(nn.Module):
    """A mean-pooled encoder with a linear classifier. Its attribute names are stored keys."""

    input_names = ("ids",)

    def __init__(self, encoder: PreTrainedModel, config: EncoderConfig) -> None:
        super().__init__()
        label_count = config.output_size or len(LABELS)
        self.encoder = encoder
        self.config = config
        encoder.get_input_embeddings().requires_grad_(requires_grad=False)
        freeze_encoder(encoder, config.trained_layer_count, config.adapter_rank)
        self.output = nn.Linear(encoder.config.hidden_size, label_count)
        self.calibration = Calibration(label_count)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """Return the calibrated label logits. Without `mask`, `ids` must have no padding."""
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        pooled = states.mean(1) if mask is None else mean_pool(states, mask)
        logits: Tensor = self.calibration(self.output(pooled))
        return logits
