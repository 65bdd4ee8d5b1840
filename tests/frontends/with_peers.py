"""Tests that test_manuals.py runs in the peers' Python, which has PyTorch and JAX."""

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

import dtypekit as dk

X = torch.randn(6, 10, 8, generator=torch.Generator().manual_seed(1))
Z = torch.complex(X, 2 * X)


def same(actual, expected):
    assert (type(actual), actual.dtype, actual.shape) == (
        torch.Tensor,
        expected.dtype,
        expected.shape,
    )
    assert torch.equal(*(t.reshape(-1).contiguous().view(torch.uint8) for t in (actual, expected)))


class Subclass(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl


# The extension reads a Tensor or a Parameter by itself, and hands a subclass to Python.
@pytest.mark.parametrize(
    "wrap", [lambda x: x, lambda x: torch.nn.Parameter(x, False), lambda x: x.as_subclass(Subclass)]
)
@pytest.mark.parametrize("to", [torch.bfloat16, torch.float8_e4m3fn, torch.int8, torch.bool])
@pytest.mark.parametrize(
    "x",
    [X, X.mT, X[1:, ::3], X[0, 0].expand(4, 8), X[0, 0, 0], X[:0], Z.conj().imag, X.half(), X > 0],
)
def test_layouts(x, to, wrap):
    expected = x.resolve_neg().to(to)
    same(dk.cast(wrap(x), to), expected)
    out = torch.empty_like(expected)
    assert dk.cast(wrap(x), dk.info(to).name, out=out) is out
    same(out, expected)


def test_conjugates():
    same(dk.cast(Z.conj(), "complex128"), Z.conj().resolve_conj().to(torch.complex128))


@pytest.mark.parametrize("ones", [torch.ones(4), jnp.ones(4)])
def test_every_dtype_comes_back(ones):
    for dtype in dk.DType:
        if dtype.kind != dk.Kind.OPAQUE and dtype != dk.DType.INT1:
            back = dk.cast(dk.cast(ones, dtype), "float32", discard_imaginary=True)
            assert (type(back), back.tolist()) == (type(ones), [1] * 4), dtype


def test_types_under_eight_bits():
    x = torch.tensor([[0.5, 1, -6, 0], [2, 3, 4, 6]])
    pairs = dk.cast(x, torch.float4_e2m1fn_x2)
    assert pairs.view(torch.uint8).tolist() == [[0x21, 0x0F], [0x54, 0x76]]
    assert dk.cast(pairs.T, "float32").tolist() == [[0.5, 1, 2, 3], [-6, 0, 4, 6]]
    assert dk.cast(pairs[:, 1:], "float32").tolist() == [[-6, 0], [4, 6]]
    assert dk.cast(dk.cast(x, torch.int4), "int8").tolist() == [[0, 1, -6, 0], [2, 3, 4, 6]]
    odd = dk.cast(x[0, :3], "float4_e2m1fn")
    same(odd.data, torch.tensor([0x21, 0x0F], dtype=torch.uint8))
    same(dk.cast(odd, "float32"), x[0, :3])


def test_autograd_notices_a_write():
    weight, saved = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * saved).sum()
    dk.cast(torch.zeros(3), "float32", out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        same(dk.cast(X, "float32", out=torch.empty_like(X)), X)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (X.to_sparse(), "sparse"),
        (torch.nested.nested_tensor([X, X]), "nested"),
        (torch.masked.masked_tensor(X, X > 0), "MaskedTensor"),
        (torch.quantize_per_tensor(X, 0.1, 0, torch.qint8), "scale"),
    ],
)
def test_refusals(x, message):
    dk.cast(X, "float32")
    with pytest.raises((TypeError, ValueError), match=message):
        dk.cast(x, "float32")
    with pytest.raises((TypeError, ValueError), match=message):
        dk.cast(X, "float32", out=x)
    dk.quantize(X, "int8")
    with pytest.raises((TypeError, ValueError), match=message):
        dk.quantize(x, "int8")


def round_trip(x):
    return dk.dequantize(dk.quantize(x, "mxfp8"))


CALLS = [lambda x: dk.cast(x, "bfloat16"), round_trip]


@pytest.mark.parametrize("call", CALLS)
def test_a_trace_records_the_call(call):
    expected = call(X)
    same(make_fx(call)(2 * X)(X), expected)
    same(torch.jit._trace.trace(call, 2 * X)(X), expected)


@pytest.mark.parametrize("call", CALLS)
def test_a_tangent_is_not_dropped(call):
    expected = call(X)
    with forward_ad.dual_level():
        same(call(X), expected)
        result = forward_ad.unpack_dual(call(forward_ad.make_dual(X, torch.ones_like(X))))
        same(result.primal, expected)
        same(result.tangent, torch.ones_like(expected))


@pytest.mark.parametrize("size_bytes", [0, 8000])
@pytest.mark.parametrize("call", [*CALLS, lambda x: dk.cast(torch.ones(x.shape), x.dtype, out=x)])
def test_a_view_of_a_resized_storage_is_refused(call, size_bytes):
    whole = torch.ones(1 << 20)
    view = whole[1000:]
    call(view)
    whole.untyped_storage().resize_(size_bytes)
    with pytest.raises(ValueError, match="resized or freed"):
        call(view)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("start", [0, 1000])
def test_a_tensor_without_memory_is_refused(call, start):
    x = torch.ones(4096, requires_grad=True)
    call(x.detach()[start:])
    (zeros,) = torch.autograd.grad(torch.sgn(x).sum(), x)
    with pytest.raises(ValueError, match="no memory"):
        call(zeros[start:])
    same(torch.func.functionalize(lambda t: call(t[start:]))(x.detach()), call(x.detach()[start:]))


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float4_e2m1fn", "int4", "int32"])
def test_jax(name):
    x = jnp.asarray(X.numpy())
    expected = X.numpy().astype(getattr(ml_dtypes, name, name))
    result = dk.cast(x, getattr(jnp, name))
    assert (type(result), result.dtype) == (type(x), expected.dtype)
    assert np.asarray(result).tobytes() == expected.tobytes()
    assert np.array_equal(dk.cast(result, "float32"), expected.astype(np.float32))


@pytest.mark.filterwarnings("error")
def test_jax_lacks_float64_and_is_immutable():
    x = jnp.array([2**24 + 1])
    packed = dk.cast(x, "float64")
    assert np.asarray(packed.data).view(np.float64) == [2**24 + 1]
    assert type(dk.cast(packed, "int32")) is type(x)
    with pytest.raises(ValueError, match="read-only"):
        dk.cast(np.zeros(1), "int32", out=x)
