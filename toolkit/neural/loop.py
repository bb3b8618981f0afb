"""The one torch training loop, and its inference counterpart."""

import math
import pickle
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from toolkit.fingerprint import fingerprint
from toolkit.models.training import Training
from toolkit.store import atomically, cache_folder


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def half_type() -> torch.dtype | None:
    """The short float that this hardware multiplies faster than float32, if there is one."""
    if device().type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


def mixed_precision(enabled: bool = True) -> torch.autocast:
    half = half_type() if enabled else None
    return torch.autocast(device().type, half or torch.bfloat16, enabled=half is not None)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Build and train a net within this, and it comes out the same each time. The caller's randomness is kept."""
    with torch.random.fork_rng([0] if device().type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def checkpoint_for(*key: Any) -> Path | None:
    """Where the run in progress keeps the last epoch of the fit with this key, such as a model and its data."""
    return None if (folder := cache_folder()) is None else folder / "checkpoints" / f"{fingerprint(*key)}.pt"


def train(
    net: nn.Module,
    count: int,
    loss_of: Callable[[Tensor], Tensor],
    plan: Training,
    checkpoint: Path | None = None,
    rates: Mapping[str, float] = {},
) -> list[float]:
    """Train on `count` examples, where `loss_of` takes a batch's positions. Gives each epoch's mean loss.

    The net is trained on `device()` and left on the CPU, in evaluation mode, ready to be saved.
    With a `checkpoint`, a killed fit goes on from its last epoch to the same result, so long as `loss_of` draws
    only on torch's randomness. `rates` scales the learning rate of the net's parts that it names.
    """
    batches = max(count // plan.batch_size, 1)  # near-equal batches, so that none is too small for batch norm
    optimiser = _optimiser(net.to(device()).train(), plan, rates)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _rate(step, plan.epochs * batches, plan))
    scaler = torch.amp.GradScaler(device().type, enabled=plan.mixed_precision and half_type() == torch.float16)
    parts = [net, optimiser, schedule, scaler]
    losses = _resume(checkpoint, parts) if checkpoint else []
    torch.set_flush_denormal(True)  # weights that decay towards zero otherwise slow a CPU many times over
    try:
        while len(losses) < plan.epochs:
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
            if checkpoint and len(losses) < plan.epochs:
                _save(checkpoint, parts, losses)
    finally:
        torch.set_flush_denormal(False)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    optimiser.zero_grad()
    net.cpu().eval()
    return losses


@contextmanager
def inferring(net: nn.Module, half: bool = False) -> Iterator[None]:
    """Within this, the net is on `device()` and ready to answer. Afterwards it is back on the CPU."""
    net.to(device()).eval()
    with torch.no_grad(), mixed_precision(half):
        yield
    net.cpu()


def infer(net: nn.Module, count: int, output_of: Callable[[Tensor], Any], batch_size: int, half: bool = False) -> list:
    """What `output_of` gives for each batch of positions, in order."""
    with inferring(net, half):
        return [output_of(positions) for positions in torch.arange(count).split(batch_size)]


def _save(checkpoint: Path, parts: list[Any], losses: list[float]) -> None:
    randomness = torch.get_rng_state(), torch.cuda.get_rng_state_all() if device().type == "cuda" else []
    with atomically(checkpoint) as partial:
        torch.save(([part.state_dict() for part in parts], randomness, losses), partial)


def _resume(checkpoint: Path, parts: list[Any]) -> list[float]:
    """Restores the parts, and gives the losses of the epochs that are done. A damaged checkpoint counts as none."""
    try:
        states, (on_cpu, on_cuda), losses = torch.load(checkpoint, "cpu")
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
        return []
    for part, state in zip(parts, states, strict=True):
        part.load_state_dict(state)
    torch.set_rng_state(on_cpu)
    torch.cuda.set_rng_state_all(on_cuda)
    return losses


def _optimiser(net: nn.Module, plan: Training, rates: Mapping[str, float]) -> torch.optim.Optimizer:
    """AdamW that decays the weights, but not biases, norms and scales."""
    alike: dict[tuple[bool, float], list[Tensor]] = {}
    for name, parameter in net.named_parameters():
        if parameter.requires_grad:
            rate = next((share for part, share in rates.items() if name.startswith(f"{part}.")), 1.0)
            alike.setdefault((parameter.ndim > 1 and "weight" in name, rate), []).append(parameter)
    groups = [
        {"params": parameters, "weight_decay": plan.weight_decay * decays, "lr": plan.learning_rate * rate}
        for (decays, rate), parameters in alike.items()
    ]
    return torch.optim.AdamW(groups, plan.learning_rate, fused=True)


def _rate(step: int, steps: int, plan: Training) -> float:
    """The share of the learning rate to use: a linear warm-up over a tenth of the steps, then a cosine."""
    if plan.schedule == "constant":
        return 1.0
    warm = math.ceil(steps / 10)
    return (step + 1) / warm if step < warm else (1 + math.cos(math.pi * (step - warm) / max(steps - warm, 1))) / 2
