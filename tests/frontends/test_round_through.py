"""round_through on NumPy arrays. ml_dtypes and NumPy are the reference."""

import re

import ml_dtypes
import numpy as np
import pytest

BF16 = ml_dtypes.bfloat16
RANDOM = np.random.default_rng(3)
X = RANDOM.normal(size=(6, 10, 64)).astype(np.float32)
# Several pieces, whose rows differ widely in size.
LARGE = (RANDOM.normal(size=(3, 350, 512)) * 2.0 ** RANDOM.integers(-4, 4, (350, 1))).astype("f4")


def same(actual, expected):
    assert (type(actual), actual.dtype, actual.shape) == (
        type(expected),
        expected.dtype,
        expected.shape,
    )
    assert actual.tobytes() == expected.tobytes()


def clipped(dk, x, format, **options):
    """What PyTorch and JAX zero a gradient by."""
    return dk._round.apply(x, format, None, options, (0, 0), marks=True)


@pytest.mark.parametrize("grid", ["float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "bfloat16"])
@pytest.mark.parametrize(
    "x",
    [X, X.T, X[::2, :, ::-3], X.astype(BF16), X.astype(np.float16), X[0, 0, 0], X[:0], LARGE],
)
def test_dtypes(dk, x, grid):
    same(dk.round_through(x, grid), x.astype(getattr(ml_dtypes, grid)).astype(x.dtype))


def test_order_and_other_inputs(dk):
    assert dk.round_through(X.T, "e5m2").flags.f_contiguous
    assert np.array_equal(dk.round_through(X.astype(">f4"), "e5m2"), dk.round_through(X, "e5m2"))
    same(dk.round_through(0.3, "e4m3fn"), np.float64(0.3125))
    same(dk.round_through([0.5, 1.5, -2.7, 300], "int8"), np.array([0.0, 2, -3, 127]))
    same(dk.round_through([1.7], "int8", rounding="toward_zero"), np.array([1.0]))


@pytest.mark.parametrize("x", [X, X.T, LARGE])
def test_noise_is_that_of_a_cast(dk, x):
    modes = {"rounding": "stochastic", "seed": 5, "first_index": 77}
    expected = dk.cast(x, "e5m2", **modes).astype(x.dtype)
    same(dk.round_through(x, "e5m2", **modes), expected)
    first, second = (dk.round_through(x, "e5m2", rounding="stochastic") for _ in range(2))
    assert (first != second).mean() > 0.2


@pytest.mark.parametrize(("dtype", "shape"), [(np.float32, (544, 512)), (BF16, (2, 272, 512))])
def test_every_block_format(dk, dtype, shape):
    x = LARGE.reshape(-1, 512)[:544].reshape(shape).astype(dtype)
    x.flat[:3] = 0, -0.0, 1e-30
    for format in dk.BlockFormat:
        try:
            expected = dk.dequantize(dk.quantize(x, format), dtype)
        except ValueError as error:  # a format that is only for matrices
            assert x.ndim == 3
            with pytest.raises(ValueError, match=re.escape(str(error))):
                dk.round_through(x, format)
        else:
            same(dk.round_through(x, format), expected)


@pytest.mark.parametrize("x", [LARGE, LARGE[:, :, :500], LARGE.transpose(1, 0, 2), X, X[:0]])
@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("mxfp4", {"axis": 1}),
        ("mxfp8", {"scale_rule": "floor", "rounding": "stochastic", "seed": 1, "first_index": 9}),
        ("nvfp4", {"recipe": "torchao"}),
        ("e4m3fn", {"scale_rule": "symmetric"}),
        ("e4m3fn", {"block": [128, 128]}),
        ("int8", {"axis": 0}),
        ("int8", {"axis": -1, "num_threads": 1}),
        ("uint4", {"block": 32, "scale_dtype": "float16"}),
        ("int4", {"block": 7, "scale_rule": "min_max"}),
    ],
)
def test_blocks_of_any_shape(dk, x, format, options):
    same(dk.round_through(x, format, **options), dk.dequantize(dk.quantize(x, format, **options)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
def test_range_is_judged_after_rounding(dk, dtype):
    x = np.array([0, 448, 464, 464.5, -464, -465, np.inf, -np.inf, np.nan], dtype)
    assert clipped(dk, x, "e4m3fn")[1].tolist() == [0, 0, 0, 1, 0, 1, 1, 1, 0]
    assert clipped(dk, x, "e4m3fn", rounding="up")[1].tolist() == [0, 0, 1, 1, 0, 0, 1, 1, 0]
    x = np.array([-0.5, -0.75, 255.25, 255.5], dtype)
    assert clipped(dk, x, "uint8")[1].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("x", [LARGE, LARGE.T, LARGE[:, ::2].astype(BF16)])
def test_marks_of_a_dtype(dk, x):
    result, marks = clipped(dk, x, "e2m1")
    same(result, dk.round_through(x, "e2m1"))
    same(marks, np.abs(x.astype(np.float32)) >= 7)


def test_marks_of_blocks(dk):
    result, marks = clipped(dk, LARGE, "mxfp4", scale_rule="floor")
    same(result, dk.round_through(LARGE, "mxfp4", scale_rule="floor"))
    blocks = np.abs(LARGE).reshape(-1, 32)
    scales = 2.0 ** (np.floor(np.log2(blocks.max(1, keepdims=True), dtype=float)) - 2)
    same(marks, (blocks / scales >= 7).reshape(LARGE.shape))
    assert marks.any()
    with pytest.raises(RuntimeError, match="which values q4_0 clips"):
        clipped(dk, X, "q4_0")


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("mxfp8", {"scale_rule": "floor"}),
        ("mxint8", {"scale_rule": "floor"}),
        ("nvfp4", {}),
        ("uint8", {"block": 32, "scale_rule": "min_max", "scale_dtype": "e4m3fn"}),
    ],
)
def test_marks_agree_with_the_report(dk, format, options):
    report = dk.quantize(LARGE, format, report=True, **options).report
    assert clipped(dk, LARGE, format, **options)[1].sum() == report.num_clipped


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"format": "fp8"}, ValueError, "float8_e4m3fn"),
        ({"roundin": "up"}, TypeError, "roundin"),
        ({"rounding": "nearst"}, ValueError, "nearest_even"),
        ({"seed": -1}, ValueError, "seed"),
        ({"format": "mxfp4", "block": 16}, ValueError, "own block"),
        ({"scale_rule": "given"}, ValueError, "computes its scales"),
        ({"grad_options": {"rounding": "up"}}, ValueError, "grad_format"),
        ({"x": np.ma.masked_less(X, 0)}, TypeError, "mask"),
        ({"x": X.astype(ml_dtypes.int4)}, TypeError, "8 bits"),
        ({"x": X + 1j, "format": "mxfp4"}, TypeError, "real"),
        ({"x": np.eye(2)[::-1].T * 1e3, "overflow": "error"}, OverflowError, "1000 at index 1"),
    ],
)
def test_refusals(dk, arguments, error, message):
    with pytest.raises(error, match=message):
        dk.round_through(**{"x": X, "format": "e4m3fn"} | arguments)


def test_python_integers_count_as_floats(dk):
    same(dk.round_through([0, 2], dk.codebook_format([0.5, 1.5])), np.array([0.5, 1.5]))
    same(dk.round_through(1000, "e4m3fn"), np.float64(448))
    with pytest.raises(ValueError, match="would round"):
        dk.round_through([2**53 + 1], "e4m3fn")
