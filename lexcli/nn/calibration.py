"""Temperature and bias scaling of logits, fitted on dev data."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

# An L2 penalty on the fitted offsets, which keeps them finite on a small, separable dev set.
_REGULARIZATION = 1e-3


def _fit_offsets(compute_loss: Callable[[Tensor], Tensor], shape: Sequence[int]) -> Tensor:
    """Return the tensor of `shape` that minimizes `compute_loss` plus a penalty on its norm."""
    offsets = torch.zeros(shape, requires_grad=True)
    optimizer = torch.optim.LBFGS([offsets], max_iter=50, line_search_fn="strong_wolfe")

    def evaluate_objective() -> Tensor:
        optimizer.zero_grad()
        loss = compute_loss(offsets) + _REGULARIZATION * offsets.square().sum()
        loss.backward()
        return loss

    optimizer.step(evaluate_objective)
    return offsets.detach()


def fit_factors(compute_loss: Callable[[Tensor], Tensor], factor_count: int) -> list[float]:
    """Return the `factor_count` positive factors that minimize `compute_loss`."""
    return _fit_offsets(lambda logs: compute_loss(logs.exp()), [factor_count]).exp().tolist()


def fit_inverse_temperature(logits: Tensor, labels: Tensor) -> float:
    """Return the factor of `logits` that maximizes the likelihood of `labels`; 1 if it is empty."""
    if not len(labels):
        return 1.0
    return fit_factors(lambda factor: cross_entropy(factor * logits, labels), 1)[0]


def fit_label_calibration(logits: Tensor, labels: Tensor) -> tuple[float, Tensor]:
    """Return an inverse temperature and a bias for each label.

    The biases correct for the sampling rate of `neither` in the training pairs. They are zero
    unless `labels` contains all three labels.
    """
    label_count = logits.shape[1]
    if label_count == 2 or len(labels.unique()) < label_count:
        return fit_inverse_temperature(logits, labels), torch.zeros(label_count)

    def compute_loss(factors: Tensor) -> Tensor:
        return cross_entropy(factors[0] * logits + factors[1:].log(), labels)

    inverse_temperature, *label_factors = fit_factors(compute_loss, 1 + label_count)
    return inverse_temperature, torch.tensor(label_factors).log()


def fit_term_weights(terms: Tensor, labels: Tensor) -> Tensor:
    """Return the weights, by label and term, of the sums that best serve as logits.

    Args:
        terms: Of the shape (example, label, term). The first term is a log probability, and the
            penalty pulls the weights towards using it alone.
        labels: The index of each example's label. Examples whose label has no row are ignored.
    """
    has_row = labels < terms.shape[1]
    initial_weights = torch.zeros(terms.shape[1:])
    initial_weights[:, 0] = 1

    def compute_loss(offsets: Tensor) -> Tensor:
        return cross_entropy((terms[has_row] * (initial_weights + offsets)).sum(2), labels[has_row])

    return initial_weights + _fit_offsets(compute_loss, initial_weights.shape)


class Calibration(torch.nn.Module):
    """Scales and shifts logits; the identity until `fit`. Its buffers' names are stored keys."""

    factor: Tensor
    shifts: Tensor

    def __init__(self, label_count: int) -> None:
        super().__init__()
        self.register_buffer("factor", torch.ones(()))
        self.register_buffer("shifts", torch.zeros(label_count))

    def fit(self, logits: Tensor, labels: Tensor) -> None:
        """Fit to dev data, ignoring the rows whose label has no logit."""
        has_logit = labels < len(self.shifts)
        factor, shifts = fit_label_calibration(logits[has_logit], labels[has_logit])
        self.factor.fill_(factor)
        self.shifts.copy_(shifts)

    def forward(self, logits: Tensor) -> Tensor:
        """Return the calibrated logits."""
        return logits.float() * self.factor + self.shifts
