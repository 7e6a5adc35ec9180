"""The losses that match a student's word vectors and tags to a teacher's."""

from torch import Tensor
from torch.nn import functional

from lexcli.training.senses.collation import SenseBatch
from lexcli.training.senses.corpus import UNLABELLED
from lexcli.types import PARTS_OF_SPEECH

# Loss weights, relative to 1 for a gold sense and for the tags of a word.
SENSE_LOSS_WEIGHT = 3.0
_VECTOR_LOSS_WEIGHT = 3.0
# A word whose probability of being a content word is lower is no target. In the vector loss, it
# has this weight.
MIN_CONTENT_PROBABILITY = 0.1


def compute_distillation_loss(batch: SenseBatch, vectors: Tensor, tag_logits: Tensor) -> Tensor:
    """Return the summed losses on the student's `vectors` and `tag_logits`, a row for each word."""
    assert batch.teacher_vectors is not None
    assert batch.teacher_tag_logits is not None
    is_encoded = batch.teacher_vectors.any(1).float()
    teacher_logits = batch.teacher_tag_logits.float()
    pos_probabilities = teacher_logits[:, :-1].softmax(1)
    content_probabilities = pos_probabilities[:, : len(PARTS_OF_SPEECH)].sum(1)
    distances = 1 - functional.cosine_similarity(vectors, batch.teacher_vectors.float())
    losses = _VECTOR_LOSS_WEIGHT * distances * content_probabilities.clamp(MIN_CONTENT_PROBABILITY)
    losses += functional.cross_entropy(tag_logits[:, :-1], pos_probabilities, reduction="none")
    join_losses = functional.binary_cross_entropy_with_logits(
        tag_logits[:, -1], teacher_logits[:, -1].sigmoid(), reduction="none"
    )
    return ((losses + join_losses * (batch.join_labels != UNLABELLED)) * is_encoded).sum()
