"""JAX's transformations. test_manuals.py runs these in the peers' Python."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import dtypekit as dk

VALUES = 3 * np.random.default_rng(1).standard_normal((3, 4, 64), np.float32)
X = jnp.asarray(VALUES)
G = jnp.asarray(np.random.default_rng(2).standard_normal(X.shape, np.float32))
E3M3 = dk.float_format(3, 3)

# Each has a straight-through gradient.
CALLS = {
    "dtype": lambda x: dk.round_through(x, jnp.float8_e4m3fn),
    "own dtype": lambda x: dk.round_through(x, E3M3, rounding="up"),
    "mxfp4": lambda x: dk.round_through(x, "mxfp4"),
    "nf4": lambda x: dk.round_through(x, "nf4_dq"),
    "extras": lambda x: dk.dequantize(dk.quantize(x, "nf4_dq")),
    "nvfp4": lambda x: dk.round_through(x, "nvfp4"),
    "own blocks": lambda x: dk.round_through(x, dk.block_format(E3M3, 16)),
    "rows": lambda x: dk.round_through(x, "int8", axis=0),
    "seeded": lambda x: dk.round_through(x, "e5m2", rounding="stochastic", seed=2**64 - 2),
    "quantize": lambda x: dk.dequantize(dk.quantize(x, "mxfp4")),
    "tensor scale": lambda x: dk.dequantize(dk.quantize(x, "nvfp4", tensor_scale=0.01)),
    "zero points": lambda x: dk.dequantize(dk.quantize(x, "uint4", block=32, scale_rule="min_max")),
    "given": lambda x: dk.dequantize(dk.quantize(x, "int8", scales=0.3, zero_points=2)),
}
CASTS = {
    name: lambda x, name=name: dk.cast(dk.cast(x[..., :63], name), "float32")
    for name in ("bfloat16", "e4m3fn", "e2m1", "e2m3", "int8", "int4", "int2", "float64", E3M3)
}
EVERY = CALLS | {str(name): call for name, call in CASTS.items()}


def same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert np.asarray(actual).tobytes() == np.asarray(expected).tobytes()


@pytest.mark.parametrize("call", EVERY.values(), ids=EVERY)
def test_jit_and_vmap(call):
    same(call(X), call(VALUES))
    same(jax.jit(call)(X), call(VALUES))
    same(jax.vmap(call, 1)(X), np.stack([call(VALUES[:, i]) for i in range(4)]))
    expected = np.array([[call(row) for row in item[:, None]] for item in VALUES])
    same(jax.jit(jax.vmap(jax.vmap(call)))(X[:, :, None]), expected)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_gradients(call):
    grad = jax.grad(lambda x: (call(x) * G).sum())
    same(grad(X), G)
    same(jax.jit(grad)(X), G)
    same(jax.jvp(call, (X,), (G,))[1], G)
    same(jax.grad(lambda x: jax.grad(lambda y: (call(y) ** 2).sum())(x).sum())(X), 2 * X**0)


def test_a_cast_is_astype():
    for dtype in (jnp.bfloat16, jnp.float4_e2m1fn, jnp.int4):
        small = X[..., :63].clip(-6, 6)
        same(jax.jit(lambda x, to=dtype: dk.cast(x, to))(small), small.astype(dtype))
    ours = jax.grad(lambda x: (dk.cast(x, "bfloat16") * G).sum())
    same(ours(X), G.astype(jnp.bfloat16).astype(jnp.float32))


def test_clipped_and_rounded_gradients():
    def loss(x):
        return (dk.round_through(x, "e2m1", zero_clipped_grad=True, grad_format="e5m2") * G).sum()

    expected = jnp.where(abs(X) < 7, G.astype(jnp.float8_e5m2).astype(jnp.float32), 0)
    same(jax.grad(loss)(X), expected)
    same(jax.jit(jax.grad(loss))(X), expected)


def noisy_gradient(x, key):
    options = {"grad_format": "e5m2", "grad_options": {"rounding": "stochastic"}}
    return jax.grad(lambda y: (dk.round_through(y, "f32", seed=key, **options) * x).sum())(x)


@pytest.mark.parametrize("make_key", [jax.random.key, jax.random.PRNGKey])
@pytest.mark.parametrize(
    "call",
    [
        lambda x, key: dk.round_through(x, "mxfp4", rounding="stochastic", seed=key),
        lambda x, key: dk.cast(x, "bfloat16", rounding="stochastic", seed=key),
        lambda x, key: dk.quantize(x, "int8", rounding="stochastic", seed=key).data,
        noisy_gradient,
    ],
)
def test_noise_follows_the_key(call, make_key):
    keys = jax.random.split(make_key(0))
    first, second = (jax.jit(call)(X, key) for key in keys)
    assert (first != second).mean() > 0.1
    same(call(X, keys[0]), first)
    same(jax.vmap(call, (None, 0))(X, keys), jnp.stack([first, second]))
    with pytest.raises(ValueError, match="needs a key"):
        jax.jit(call)(X, None)


def test_traced_integers_are_seeds():
    def call(x, seed, index):
        return dk.cast(x, "bfloat16", rounding="stochastic", seed=seed, first_index=index)

    same(jax.jit(call)(X, 7, 1000), call(VALUES, 7, 1000))


def test_our_arrays_enter_and_leave_programs():
    x = X.reshape(3, 256)[[0, 1, 2, 1] * 8, :]
    for format in dk.BlockFormat:
        expected = dk.quantize(x, format)
        q = jax.jit(lambda x, format=format: dk.quantize(x, format))(x)
        same(q.data, expected.data)
        same(dk.dequantize(q), dk.dequantize(expected))
        same(jax.jit(dk.dequantize)(expected), dk.dequantize(expected))
    packed = jax.jit(lambda x: dk.cast(x, E3M3))(X)
    same(jax.jit(lambda p: dk.cast(p, "float32"))(packed), dk.round_through(X, E3M3))


def test_no_copy_and_no_callback():
    program = jax.jit(CALLS["mxfp4"]).lower(X).compile()
    assert program.as_text().count("custom-call(") == 1 and "callback" not in program.as_text()
    assert program.memory_analysis().temp_size_in_bytes < X.nbytes // 4


def test_failures():
    with pytest.raises(Exception, match="1000 at index 1"):
        jax.jit(lambda x: dk.cast(x, "int8", overflow="error"))(jnp.array([1, 1e3])).tolist()
    with pytest.raises(RuntimeError, match="cannot be traced"):
        jax.jit(lambda x: dk.cast(x, "int8", report=True))(X)
    batch = jax.vmap(lambda x: dk.quantize(x, "mxfp4"))(X)
    same(jax.vmap(dk.dequantize)(batch), CALLS["mxfp4"](X))
    with pytest.raises(ValueError, match="data must be"):
        jax.jit(dk.dequantize)(batch)


@pytest.mark.parametrize("function", [dk.cast, dk.round_through, dk.quantize])
def test_jit_does_not_freeze_the_noise_of_a_constant(function):
    def call():
        return jax.tree.leaves(function(X, "e5m2", rounding="stochastic"))[0].astype(np.float32)

    assert (call() != call()).mean() > 0.1
    with pytest.raises(ValueError, match="needs a key"):
        jax.jit(call)()


@pytest.mark.filterwarnings("error")
def test_a_dtype_that_jax_is_set_up_without_comes_packed():
    packed = jax.jit(lambda x: dk.cast(x, "float64"))(X)
    assert np.asarray(packed.data).tobytes() == VALUES.astype(np.float64).tobytes()
