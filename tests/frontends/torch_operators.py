"""PyTorch's transformations. test_manuals.py runs these in the peers' Python."""

import subprocess
import sys

import pytest
import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.checkpoint import checkpoint

import dtypekit as dk

X = 3 * torch.randn(3, 4, 64, generator=torch.Generator().manual_seed(1))
G = torch.randn(X.shape, generator=torch.Generator().manual_seed(2))
E3M3 = dk.float_format(3, 3)
BLOCKS = dk.block_format(dk.float_format(2, 2, nan="none"), 16)

# Each has a straight-through gradient.
CALLS = {
    "dtype": lambda x: dk.round_through(x, torch.float8_e4m3fn),
    "own dtype": lambda x: dk.round_through(x, E3M3, rounding=dk.Rounding.UP),
    "made inside": lambda x: dk.round_through(x, dk.float_format(3, 2)),
    "mxfp4": lambda x: dk.round_through(x, "mxfp4"),
    "nf4": lambda x: dk.round_through(x, "nf4_dq"),
    "extras": lambda x: dk.dequantize(dk.quantize(x, "nf4_dq")),
    "nvfp4": lambda x: dk.round_through(x, dk.BlockFormat.NVFP4),
    "own blocks": lambda x: dk.round_through(x, BLOCKS),
    "rows": lambda x: dk.round_through(x, "int8", axis=0),
    "seeded": lambda x: dk.round_through(x, "e5m2", rounding="stochastic", seed=2**64 - 2),
    "cast": lambda x: dk.cast(dk.cast(x, "float64"), dk.DType.FLOAT32),
    "quantize": lambda x: dk.dequantize(dk.quantize(x, "mxfp4")),
    "tensor scale": lambda x: dk.dequantize(dk.quantize(x, "nvfp4")),
    "zero points": lambda x: dk.dequantize(dk.quantize(x, "uint4", block=32, scale_rule="min_max")),
    "given": lambda x: dk.dequantize(dk.quantize(x, "int8", scales=0.3, zero_points=2)),
}
# Their results have none.
PACKED = {
    "pairs": lambda x: dk.cast(dk.cast(x, "e2m1"), "float32"),
    "packed": lambda x: dk.cast(dk.cast(x, E3M3), "float32"),
    "integers": lambda x: dk.cast(x, "int8", rounding="nearest_even"),
    "requantize": lambda x: dk.quantize(dk.quantize(x, "mxfp8"), "int8").data,
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
each_of_all = pytest.mark.parametrize("call", (CALLS | PACKED).values(), ids=CALLS | PACKED)


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def compiled(function, **options):
    return torch.compile(function, fullgraph=True, **{"backend": "aot_eager"} | options)


def value_and_grad(function, x=X, grad=G):
    x = torch.nn.Parameter(x.clone())
    y = function(x)
    return y.detach(), torch.autograd.grad(y, x, grad.to(y.dtype))[0]


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


class Module(torch.nn.Module):
    def __init__(self, call):
        super().__init__()
        self.call = call

    def forward(self, x):
        return self.call(x)


@each_call
def test_gradients(call):
    expected = call(X), G
    same(value_and_grad(call), expected)
    same(value_and_grad(compiled(call)), expected)
    same(torch.func.grad(lambda x: (call(x) * G).sum())(X), G)
    same(torch.func.jvp(call, (X,), (G,)), expected)
    with forward_ad.dual_level():
        same(tuple(forward_ad.unpack_dual(call(forward_ad.make_dual(X, G)))), expected)


@each_of_all
def test_traces(call):
    same(compiled(call)(X), call(X))
    same(make_fx(call)(G)(X), call(X))
    assert call(X.to("meta")).shape == X.shape
    for strict in (False, True):
        same(torch.export.export(Module(call), (G,), strict=strict).module()(X), call(X))


@each_of_all
def test_vmap(call):
    same(torch.vmap(call, 1)(X), torch.stack([call(item) for item in X.unbind(1)]))
    assert torch.vmap(call)(X[:0]).shape == X[:0].shape


@pytest.mark.parametrize("name", ["dtype", "mxfp4", "nvfp4", "cast", "quantize"])
def test_gradients_of_each_sample(name):
    each = torch.vmap(torch.func.grad(lambda x: CALLS[name](x).square().sum()))
    expected = 2 * torch.stack([CALLS[name](item) for item in X])
    same(each(X), expected)
    same(compiled(each)(X), expected)


def test_a_cast_has_the_gradient_of_to():
    same(value_and_grad(lambda x: dk.cast(x, "bfloat16")), value_and_grad(lambda x: x.bfloat16()))
    assert not dk.cast(torch.nn.Parameter(X), "int8").requires_grad


@pytest.mark.parametrize("wrap", [lambda f: f, compiled])
def test_clipped_and_rounded_gradients(wrap):
    def ours(x):
        return dk.round_through(x, "int4", zero_clipped_grad=True)

    def theirs(x):
        return torch.fake_quantize_per_tensor_affine(x, 1.0, 0, -8, 7)

    for x in (X, X.mT):
        same(value_and_grad(wrap(ours), x, x), value_and_grad(theirs, x, x))
    same(torch.func.jvp(ours, (X,), (G,))[1], value_and_grad(theirs)[1])

    def both(x):
        return dk.round_through(x, "e2m1", zero_clipped_grad=True, grad_format="e5m2")

    expected = G.to(torch.float8_e5m2).float() * (X.abs() < 7)
    same(value_and_grad(wrap(both))[1], expected)
    same(torch.vmap(torch.func.grad(lambda x, g: (both(x) * g).sum()))(X, G), expected)

    def scaled(x):
        return dk.round_through(x, x.dtype, grad_format="int8", grad_options={"block": 8})

    same(value_and_grad(wrap(scaled)), (X, dk.round_through(G, "int8", block=8)))


NOISY = {
    "round_through": lambda x: dk.round_through(x, "e5m2", rounding="stochastic"),
    "blocks": lambda x: dk.round_through(x, "mxfp4", rounding="stochastic"),
    "cast": lambda x: dk.cast(x, "bfloat16", rounding="stochastic"),
    "quantize": lambda x: dk.dequantize(dk.quantize(x, "int8", rounding="stochastic")),
    "dequantize": lambda x: dk.dequantize(dk.quantize(x, "int8"), "bf16", rounding="stochastic"),
}


@pytest.mark.parametrize("call", NOISY.values(), ids=NOISY)
def test_noise_follows_the_generator(call):
    def twice(x):
        return call(x), call(x)

    runs = []
    for function, x in ((twice, X), (twice, torch.nn.Parameter(X)), (compiled(twice), X)):
        function(x)
        torch.manual_seed(4)
        runs.append([*function(x), *function(x)])
        assert len({y.double().mul(G).sum().item() for y in runs[-1]}) == 4
        same(runs[-1], runs[0])

    twins = X[0].expand(2, -1, -1)
    assert not torch.equal(*torch.vmap(call, randomness="different")(twins))
    assert torch.equal(*torch.vmap(call, randomness="same")(twins))
    assert not torch.equal(*torch.vmap(lambda _: call(X), randomness="different")(twins))
    with pytest.raises(RuntimeError, match="randomness"):
        torch.vmap(call)(twins)


def test_inductor():
    def step(x):
        noisy = {"rounding": "stochastic"}
        y = dk.round_through(x.mT, "e4m3fn", zero_clipped_grad=True).mT
        return dk.round_through(2 * y, "mxfp4", **noisy, grad_format="e5m2", grad_options=noisy)

    function = compiled(step, backend="inductor")
    torch.manual_seed(1)
    first, second = value_and_grad(function), value_and_grad(function)
    assert not any(map(torch.equal, first, second))
    torch.manual_seed(1)
    same(value_and_grad(function), first)
    assert (first[1] - 2 * G).mean().abs() < 0.02


def test_checkpointing_repeats_the_noise():
    def function(x):
        return NOISY["round_through"](x).square()

    y, grad = value_and_grad(lambda x: checkpoint(function, x, use_reentrant=False), X, X**0)
    same((grad / 2).square(), y)


@pytest.mark.parametrize("wrap", [lambda f: f, compiled])
def test_an_update_in_place(wrap):
    weight = torch.nn.Parameter(torch.ones(4096, dtype=torch.bfloat16))

    @torch.no_grad()
    def update(weight, step):
        dk.cast(weight.float() + 1e-3, "bfloat16", rounding="stochastic", seed=step, out=weight)

    function = wrap(update)
    for step in range(100):
        function(weight, step)
    assert weight.float().mean().item() == pytest.approx(1.1, abs=0.005)


def test_one_graph_serves_many_shapes_and_each_format_has_its_own():
    def function(x):
        return dk.cast(dk.round_through(x, "mxfp4"), "bfloat16")

    rows = {"x": {0: torch.export.Dim("rows")}}
    exported = torch.export.export(Module(function), (X,), dynamic_shapes=rows).module()
    same(exported(X[:2]), function(X[:2]))
    any_format = compiled(lambda x, format: dk.round_through(x, format), dynamic=True)
    for format in (E3M3, dk.float_format(3, 1), "e5m2", BLOCKS):
        same(any_format(X, format), dk.round_through(X, format))
    quantized = compiled(CALLS["quantize"])
    for rows in (3, 2, 1):
        same(quantized(X[:rows]), CALLS["quantize"](X[:rows]))


def test_numbers_in_a_format_may_change():
    def function(x, bits, block):
        return dk.round_through(x, dk.block_format(dk.float_format(2, bits), block))

    def grouped(x, block):
        return dk.round_through(x, "int8", block=(1, block))

    for bits, block in ((1, 8), (2, 16), (3, 32)):
        same(compiled(function)(X, bits, block), function(X, bits, block))
        same(compiled(grouped)(X, block), grouped(X, block))


@pytest.mark.filterwarnings("error")
def test_what_cannot_be_traced_breaks_the_graph():
    def function(x):
        q = dk.quantize(2 * x, "mxfp4", report=True)
        return x * float(dk.cast(0.3, "float16")) + q.report.snr_db

    same(torch.compile(function, backend="eager")(X), function(X))


def test_the_functions_themselves_compile():
    graphs = []

    def record(graph, _inputs):
        graphs.append(graph.code)
        return graph

    for function in (dk.cast, dk.round_through, dk.quantize):
        compiled(function, backend=record)(X, "float8_e5m2")
        assert f"ops.dtypekit.{function.__name__}" in graphs.pop()


def test_our_arrays_enter_and_leave_graphs():
    for format in "mxfp4", "mxfp6_e2m3", "nvfp4", "nvfp4_cublas", "q4_k", "gptq4", "mlx4":
        x = X.reshape(3, 256)[[0, 1, 2, 1] * 8, :]
        expected = dk.quantize(x, format)
        torch.compiler.reset()
        q = compiled(lambda x, format=format: dk.quantize(x, format))(x)
        same(q.data.view(torch.uint8), expected.data.view(torch.uint8))
        same(dk.dequantize(q), dk.dequantize(expected))
        same(compiled(lambda q: q.dequantize())(expected), dk.dequantize(expected))
        fake = dk.quantize(x.to("meta"), format).data
        assert (fake.dtype, fake.shape) == (q.data.dtype, q.data.shape)
    packed = compiled(lambda x: dk.cast(x, "int4", packed=True))(X)
    same(compiled(lambda p: dk.cast(p, "int8"))(packed), X.clamp(-8, 7).to(torch.int8))
    batch = torch.vmap(lambda x: dk.quantize(x, "mxfp4"))(X)
    same(torch.vmap(dk.dequantize)(batch), dk.round_through(X, "mxfp4"))


def test_reports():
    weight = torch.nn.Parameter(X)
    _, report = dk.cast(weight, "e3m4", report=True)
    assert report.num_zeroed == dk.cast(X, "e3m4", report=True)[1].num_zeroed > 0
    assert dk.quantize(weight, "mxfp4", report=True).report.snr_db > 10
    with pytest.raises(RuntimeError, match="report=True cannot be traced"):
        torch.vmap(lambda x: dk.cast(x, "int8", report=True))(X)
    with pytest.raises(ValueError, match="no gradient"):
        dk.quantize(X, "int8", scales=torch.ones((), requires_grad=True))


@pytest.mark.parametrize("x", [X, X.mT, X[:, ::2].bfloat16(), X[0, 0, 0], X[:0]])
def test_opcheck(x):
    ops, seed = torch.ops.dtypekit, torch.tensor(5)
    x = x.detach().requires_grad_()
    stochastic = '{"rounding": "stochastic"}'
    torch.library.opcheck(ops.cast, (x, "float16", "{}", None, 0, None))
    torch.library.opcheck(
        ops.cast, (x.detach(), "float4_e2m1fn", '{"packed": true}', None, 0, None)
    )
    torch.library.opcheck(ops.round_through, (x, "float8_e4m3fn", "{}", None, 0))
    torch.library.opcheck(ops.round_through, (x, "float8_e5m2", stochastic, seed, 3))
    torch.library.opcheck(ops.round_through, (x, "int4", '{"zero_clipped_grad": true}', None, 0))
    torch.library.opcheck(ops.quantize, (x.detach(), "int8", stochastic, seed, 0, None, None, None))
    q = dk.quantize(x.detach(), "int8")
    parts = q._spec.text, q.data, q.scales, None, None
    torch.library.opcheck(ops.dequantize, (x, "float32", "{}", None, 0, *parts))


def run(script, *args):
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", script, *args], check=True)


def test_an_exported_program_runs_in_another_process(tmp_path):
    def function(x):
        return CALLS["own dtype"](x) + CALLS["own blocks"](x) + CALLS["tensor scale"](x)

    torch.export.save(torch.export.export(Module(function), (X,)), tmp_path / "program.pt2")
    torch.save((X, function(X)), tmp_path / "values.pt")
    script = """
import sys, dtypekit, torch
x, y = torch.load(sys.argv[1] + "/values.pt")
assert torch.equal(torch.export.load(sys.argv[1] + "/program.pt2").module()(x), y)
"""
    run(script, tmp_path)


@pytest.mark.parametrize("imports", ["dtypekit, torch", "torch._dynamo, dtypekit"])
def test_the_first_call_may_be_a_compiled_one(imports):
    run(f"""
import {imports}
f = torch.compile(lambda x: dtypekit.cast(x, "bf16"), fullgraph=True, backend="eager")
assert f(torch.ones(2)).dtype == torch.bfloat16
""")


def test_a_compiled_function_reads_the_facts_of_a_dtype():
    def scaled(x):
        return x * dk.info("e4m3fn").max + E3M3.mantissa_bits + dk.float_format(4, 2).epsilon

    assert torch.equal(
        torch.compile(scaled, fullgraph=True, backend="eager")(X), X * 448 + 3 + 0.25
    )


def test_a_negative_tensor_seed_counts_by_its_bits():
    expected = dk.round_through(X, "e5m2", rounding="stochastic", seed=2**64 - 5)
    for x in (X, X.clone().requires_grad_()):
        rounded = dk.round_through(x, "e5m2", rounding="stochastic", seed=torch.tensor(-5))
        assert torch.equal(rounded, expected)


@pytest.mark.parametrize("name", ["mxfp4", "nvfp4", "uint8", "q4_0"])
def test_a_repeated_call_looks_at_its_own_tensors(name):
    values = X.reshape(-1, 64)
    weight = torch.nn.Parameter(values.clone())
    for x in 2 * (values, values.T.contiguous().T, torch._neg_view(values), values[:4], weight):
        with torch.no_grad():
            q = dk.quantize(x, name)
        expected = dk.dequantize(dk.quantize(x.detach().resolve_neg().numpy(), name))
        out = torch.empty(x.shape)
        assert torch.equal(dk.dequantize(q), torch.from_numpy(expected))
        assert torch.equal(dk.dequantize(q, out=out), torch.from_numpy(expected))
        assert out._version > 0
    assert dk.dequantize(dk.quantize(weight, name)).requires_grad
    q.data.untyped_storage().resize_(8)
    with pytest.raises(ValueError, match="past its storage"):
        dk.dequantize(q)
