"""Trains a small network in low precision, eagerly and compiled, and plots its loss.

    python train.py loss.png

Matrix products see FP8 or MXFP4 values, and the optimizer keeps weights and momentum in bfloat16.
Its small updates vanish when they round to nearest, and add up when they round stochastically.
"""

import argparse
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
import torch
from torch import Tensor

import dtypekit

SIZES = 64, 128, 32
BATCH, LEARNING_RATE, MOMENTUM = 256, 0.03, 0.5

Round = Callable[[Tensor], Any]
FORMATS: dict[str, Round] = {
    "float32": lambda x: x,
    # E4M3 forward and E5M2 backward, each with one scale for the tensor.
    "FP8": lambda x: dtypekit.round_through(
        x,
        "float8_e4m3fn",
        scale_rule="symmetric",
        grad_format="float8_e5m2",
        grad_options={"scale_rule": "symmetric"},
    ),
    "MXFP4": lambda x: dtypekit.round_through(x, "mxfp4", scale_rule="even"),
}


def new_weights() -> list[Tensor]:
    return [torch.randn(m, n) / n**0.5 for n, m in pairwise(SIZES)]


def predict(weights: list[Tensor], x: Tensor, round_: Round) -> Any:
    hidden = torch.tanh(round_(x) @ round_(weights[0].float()).T)
    return round_(hidden) @ round_(weights[1].float()).T


def train(
    format: str, rounding: dtypekit.RoundingName | None, compiled: bool, steps: int
) -> list[float]:
    """The loss at each step. Without a `rounding`, the optimizer works in float32."""
    torch.manual_seed(0)  # which also seeds the rounding
    data = torch.Generator().manual_seed(1)
    teacher = new_weights()
    dtype = torch.float32 if rounding is None else torch.bfloat16
    weights = [weight.to(dtype).requires_grad_() for weight in new_weights()]
    momenta = [torch.zeros_like(weight) for weight in weights]

    def loss_of(x: Tensor, y: Tensor) -> Any:
        return (predict(weights, x, FORMATS[format]) - y).square().mean()

    def update(grads: list[Tensor]) -> None:
        for weight, momentum, grad in zip(weights, momenta, grads, strict=True):
            velocity = MOMENTUM * momentum.float() + grad.float()
            dtypekit.cast(velocity, dtype, rounding=rounding, out=momentum)
            moved = weight.float() - LEARNING_RATE * velocity
            dtypekit.cast(moved, dtype, rounding=rounding, out=weight)

    forward = torch.compile(loss_of, fullgraph=True, disable=not compiled)
    step = torch.compile(update, fullgraph=True, disable=not compiled)
    losses = []
    for _ in range(steps):
        x = torch.randn(BATCH, SIZES[0], generator=data)
        loss = forward(x, predict(teacher, x, FORMATS["float32"]))
        grads = torch.autograd.grad(loss, weights)
        with torch.no_grad():
            step(list(grads))
        losses.append(loss.item())
    return losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", help="the image to write")
    parser.add_argument("--steps", type=int, default=2000)
    arguments = parser.parse_args()
    window = max(arguments.steps // 50, 1)

    runs: list[tuple[str, dtypekit.RoundingName | None, bool]] = [("float32", None, False)]
    for format in ("FP8", "MXFP4"):
        runs += [(format, "nearest_even", False)]
        runs += [(format, "stochastic", compiled) for compiled in (False, True)]
    for format, rounding, compiled in runs:
        losses = torch.tensor(train(format, rounding, compiled, arguments.steps))
        means = losses.unfold(0, window, window).mean(1)
        label = ", ".join(filter(None, [format, rounding, "compiled" if compiled else None]))
        print(f"{label:30} {means[-1]:.4f}", flush=True)
        style = "o" if compiled else "--" if rounding == "nearest_even" else "-"
        color = f"C{list(FORMATS).index(format)}"
        plt.plot(window * torch.arange(len(means)), means, style + color, label=label, markersize=3)
    plt.gca().set(xlabel="step", ylabel="mean squared error", yscale="log")
    plt.title("Fake quantization with a bfloat16 optimizer")
    plt.legend()
    plt.savefig(arguments.plot, dpi=90, bbox_inches="tight")


if __name__ == "__main__":
    main()
