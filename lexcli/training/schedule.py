"""The learning-rate schedule of fine-tuning."""


def compute_lr_multiplier(progress: float, warmup_fraction: float) -> float:
    """Return the multiplier of linear warm-up and linear decay, for `progress` from 0 to 1."""
    return min(progress / warmup_fraction, (1 - progress) / (1 - warmup_fraction))
