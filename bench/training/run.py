"""Times fake quantization in PyTorch, forward and backward, beside its peers on one thread.

Each figure is the best of alternating samples of CPU time. A peer counts if its values equal ours.
"""

import argparse
import importlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torchao.prototype.mx_formats import kernels
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import MXTensor

sys.path.insert(0, str(Path(os.environ["DTYPEKIT_BUILD"]) / "python"))
# QPyTorch compiles its extension when it is first imported, with the peers' ninja.
os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)
dtypekit = importlib.import_module("dtypekit")
qtorch = importlib.import_module("qtorch")
qtorch_quant = importlib.import_module("qtorch.quant")

type Round = Callable[[Any], Any]
TARGET = 5
# `.to().to()` also rounds the gradient. This form does not, and is shown beside the target.
STRICTER = ".to().to() in the forward pass only"


def straight_through(forward: Round) -> Round:
    """The cheapest way to give a peer that gradient."""
    rules = {"forward": lambda _, x: forward(x), "backward": lambda _, grad: grad}
    members = {name: staticmethod(rule) for name, rule in rules.items()}
    function: Any = type("StraightThrough", (torch.autograd.Function,), members)
    return lambda x: function.apply(x)


def through(dtype: Any) -> dict[str, Round]:
    def there_and_back(x: Any) -> Any:
        return x.to(dtype).to(x.dtype)

    return {".to().to()": there_and_back, STRICTER: straight_through(there_and_back)}


def qpytorch(exponent_bits: int, mantissa_bits: int) -> dict[str, Round]:
    number = qtorch.FloatingPoint(exponent_bits, mantissa_bits)
    quantize = qtorch_quant.quantizer(forward_number=number, forward_rounding="nearest")
    return {"QPyTorch": lambda x: quantize(x.float()).to(x.dtype)}


def torchao_fp4(x: Any) -> Any:
    return kernels.f4_unpacked_to_f32(kernels.f32_to_f4_unpacked(x.float())).to(x.dtype)


def torchao_mx(element: Any) -> dict[str, Round]:
    def forward(x: Any) -> Any:
        return MXTensor.to_mx(x, element, 32, ScaleCalculationMode.FLOOR).dequantize(x.dtype)

    return {"torchao": straight_through(forward)}


ROWS: list[tuple[str, dict[str, str], dict[str, Round]]] = [
    ("float8_e4m3fn", {}, through(torch.float8_e4m3fn) | qpytorch(4, 3)),
    ("float8_e5m2", {}, through(torch.float8_e5m2) | qpytorch(5, 2)),
    ("float4_e2m1fn", {}, {"torchao": straight_through(torchao_fp4)} | qpytorch(2, 1)),
    ("mxfp8", {"scale_rule": "floor"}, torchao_mx(torch.float8_e4m3fn)),
    ("mxfp4", {"scale_rule": "floor"}, torchao_mx(torch.float4_e2m1fn_x2)),
]


def best_seconds(sides: dict[str, Round], x: Any) -> dict[str, float]:
    grad = torch.randn_like(x)
    best = dict.fromkeys(sides, float("inf"))
    for _ in range(8):
        for name, side in sides.items():
            end = time.monotonic() + 0.01
            while time.monotonic() < end:
                start = time.thread_time()
                torch.autograd.grad(side(x), x, grad)
                best[name] = min(best[name], time.thread_time() - start)
    return best


def measure(format: str, options: dict[str, str], peers: dict[str, Round], x: Any) -> str:
    def ours(values: Any) -> Any:
        return dtypekit.round_through(values, format, num_threads=1, **options)

    equal = {name: torch.equal(peer(x), ours(x)) for name, peer in peers.items()}
    seconds = best_seconds({"dtypekit": ours} | peers, x)
    own = seconds.pop("dtypekit")
    ratio = min(seconds[name] for name in peers if equal[name] and name != STRICTER) / own
    others = ", ".join(
        f"{name} {taken / own:.1f}{'' if equal[name] else ' (other values)'}"
        for name, taken in seconds.items()
    )
    return f"{1e6 * own:8.0f} {ratio:6.1f} {'' if ratio >= TARGET else 'missed':7}{others}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1 << 20], help="multiples of 32")
    torch.set_num_threads(1)
    torch.manual_seed(1)
    print(__doc__)
    print(f"Our microseconds, our speed over the fastest peer's (target: {TARGET}), and over each.")
    for count in parser.parse_args().counts:
        print(f"\n{count} values")
        for dtype in ("float32", "bfloat16"):
            x = torch.randn(count // 32, 32, dtype=getattr(torch, dtype), requires_grad=True)
            for format, options, peers in ROWS:
                print(f"{dtype:9}{format:14}{measure(format, options, peers, x)}", flush=True)


if __name__ == "__main__":
    main()
