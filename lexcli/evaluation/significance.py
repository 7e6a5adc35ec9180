"""Paired significance tests on the per-item scores of two systems."""

from collections.abc import Sequence
from math import exp, lgamma, log, sqrt
from statistics import NormalDist, fmean, pvariance, variance
from typing import NamedTuple

from lexcli.records import DECIMAL_PLACES

DIFFERENCE_FIELDS = ("change", "low", "high", "p")
_Z_95 = NormalDist().inv_cdf(0.975)


class PairedDifference(NamedTuple):
    """A difference in accuracy, its 95% confidence interval, and its two-sided p-value."""

    change: float
    low: float
    high: float
    p: float

    def to_record(self) -> dict[str, float]:
        """Return the rounded values under the output names `DIFFERENCE_FIELDS`."""
        values = (round(value, DECIMAL_PLACES) for value in self)
        return dict(zip(DIFFERENCE_FIELDS, values, strict=True))


def compute_mcnemar_p_value(fixed_count: int, broken_count: int) -> float:
    """Return the two-sided p-value of McNemar's exact test, from the discordant counts."""
    n = fixed_count + broken_count
    log_binomials = (
        lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
        for k in range(min(fixed_count, broken_count) + 1)
    )
    return min(1.0, 2 * sum(exp(log_binomial - n * log(2)) for log_binomial in log_binomials))


def compute_paired_difference(
    before: Sequence[Sequence[float]], after: Sequence[Sequence[float]]
) -> PairedDifference:
    """Compare two systems on the same items.

    With one run per system, the test is McNemar's. With more, it is a z-test whose standard error
    includes the variance between seeds.

    Args:
        before: For each run of the baseline, its credit on each item.
        after: The same for the system that is compared with it.
    """
    item_means = (map(fmean, zip(*runs, strict=True)) for runs in (before, after))
    gains = [new - old for old, new in zip(*item_means, strict=True)]
    seed_variances = [
        variance(map(fmean, runs)) / len(runs) for runs in (before, after) if len(runs) > 1
    ]
    change = fmean(gains)
    standard_error = sqrt(pvariance(gains) / len(gains) + sum(seed_variances))
    if seed_variances and standard_error:
        p_value = 2 * NormalDist().cdf(-abs(change) / standard_error)
    else:
        p_value = compute_mcnemar_p_value(
            sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
        )
    margin = _Z_95 * standard_error
    return PairedDifference(change, change - margin, change + margin, p_value)
