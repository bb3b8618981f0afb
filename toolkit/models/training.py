"""The settings of the torch loop, which every net inherits. They are here so that reading them imports no torch."""

from dataclasses import dataclass
from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt


@dataclass
class Training:
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 3e-3
    weight_decay: NonNegativeFloat = 0.05
    schedule: Literal["cosine", "constant"] = "cosine"
    clip: NonNegativeFloat = 0.0
    """The largest norm of the gradient, or 0 for no limit."""
    mixed_precision: bool = True
    """On CUDA, and on CPUs with bfloat16 instructions."""
    seed: int = 0
