"""The one torch training loop, and its inference counterpart."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from toolkit.models.training import Training


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def _half_type() -> torch.dtype | None:
    """The short float that this hardware multiplies faster than float32, if there is one."""
    if device().type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


def mixed_precision(enabled: bool = True) -> torch.autocast:
    half = _half_type() if enabled else None
    return torch.autocast(device().type, half or torch.bfloat16, enabled=half is not None)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Build and train a net within this, and it comes out the same each time. The caller's randomness is kept."""
    with torch.random.fork_rng([0] if device().type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def train(net: nn.Module, count: int, loss_of: Callable[[Tensor], Tensor], plan: Training) -> list[float]:
    """Train on `count` examples, where `loss_of` takes a batch's positions. Gives each epoch's mean loss.

    The net is trained on `device()` and left on the CPU, in evaluation mode, ready to be saved.
    """
    batches = max(count // plan.batch_size, 1)  # near-equal batches, so that none is too small for batch norm
    optimiser = _optimiser(net.to(device()).train(), plan)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _rate(step, plan.epochs * batches, plan))
    scaler = torch.amp.GradScaler(device().type, enabled=plan.mixed_precision and _half_type() == torch.float16)
    torch.set_flush_denormal(True)  # weights that decay towards zero otherwise slow a CPU many times over
    losses = []
    try:
        for _ in range(plan.epochs):
            total = torch.zeros((), device=device())
            for positions in torch.randperm(count).tensor_split(batches):
                with mixed_precision(plan.mixed_precision):
                    loss = loss_of(positions)
                optimiser.zero_grad()
                scaler.scale(loss).backward()
                if plan.clip:
                    scaler.unscale_(optimiser)
                    nn.utils.clip_grad_norm_(net.parameters(), plan.clip)
                scaler.step(optimiser)
                scaler.update()
                schedule.step()
                total += loss.detach()
            losses.append(float(total) / batches)
    finally:
        torch.set_flush_denormal(False)
    optimiser.zero_grad()
    net.cpu().eval()
    return losses


def infer(net: nn.Module, count: int, output_of: Callable[[Tensor], Any], batch_size: int, half: bool = False) -> list:
    """What `output_of` gives for each batch of positions, in order."""
    net.to(device()).eval()
    with torch.no_grad(), mixed_precision(half):
        outputs = [output_of(positions) for positions in torch.arange(count).split(batch_size)]
    net.cpu()
    return outputs


def _optimiser(net: nn.Module, plan: Training) -> torch.optim.Optimizer:
    """AdamW that decays the weights, but not biases, norms and scales."""
    learnt = [(name, parameter) for name, parameter in net.named_parameters() if parameter.requires_grad]
    decays = [parameter.ndim > 1 and "weight" in name for name, parameter in learnt]
    groups = [
        {"params": [p for (_, p), d in zip(learnt, decays, strict=True) if d == decayed], "weight_decay": decay}
        for decayed, decay in ((True, plan.weight_decay), (False, 0.0))
    ]
    return torch.optim.AdamW(groups, plan.learning_rate, fused=True)


def _rate(step: int, steps: int, plan: Training) -> float:
    """The share of the learning rate to use: a linear warm-up over a tenth of the steps, then a cosine."""
    if plan.schedule == "constant":
        return 1.0
    warm = math.ceil(steps / 10)
    return (step + 1) / warm if step < warm else (1 + math.cos(math.pi * (step - warm) / max(steps - warm, 1))) / 2
