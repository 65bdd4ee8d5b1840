"""Formats in a line. A search through all of a format's values is the reference."""

import pickle

import numpy as np
import pytest

X = np.random.default_rng(3).normal(size=(6, 10, 64)).astype(np.float32)


def nearest(x, values):
    values = np.asarray(values, np.float32)
    return values[np.abs(x[..., None].astype(float) - values).argmin(-1)]


def test_float_format(dk):
    fp12 = dk.float_format(exponent_bits=5, mantissa_bits=6)
    assert (fp12.name, fp12.width_bits, fp12.bias) == ("float12_e5m6", 12, 15)
    assert fp12.has_infinity and fp12 == pickle.loads(pickle.dumps(fp12))
    # Its values are the float16 whose low four bits are 0.
    halves = (np.arange(0x7C0, dtype=np.uint16) << 4).view(np.float16)
    np.testing.assert_array_equal(
        dk.round_through(np.abs(X[0]), fp12), nearest(np.abs(X[0]), halves)
    )
    assert dk.round_through(1e6, fp12) == np.inf
    assert dk.float_format(5, 10) == dk.info("float16")
    assert dk.float_format(4, 3, nan="all_ones") == dk.info("e4m3fn")
    assert dk.round_through(1 + 2**-13 + 2**-15, dk.float_format(8, 13)) == 1 + 2**-13
    assert dk.float_format(3, 3, bias=-2).min_normal == 8


def test_fixed_and_codebook_formats(dk):
    q = dk.fixed_format(bits=10, fraction_bits=7)
    np.testing.assert_array_equal(
        dk.round_through(X, q), np.clip(np.rint(X * 128), -512, 511) / 128 + np.float32(0)
    )
    assert dk.fixed_format(8) == dk.info("int8")
    values = [-1, -0.25, 0, 0.5, 2]
    book = dk.codebook_format(values)
    assert (book.values, book.lowest, q.fraction_bits, q.max) == (tuple(values), -1, 7, 511 / 128)
    assert book.width_bits == 3 and book != dk.codebook_format([*values[:-1], 3])
    np.testing.assert_array_equal(dk.round_through(X, book), nearest(X, values))
    np.testing.assert_array_equal(
        dk.round_through(X, pickle.loads(pickle.dumps(book))), nearest(X, values)
    )


def test_block_format(dk):
    np.testing.assert_array_equal(
        dk.round_through(X, dk.block_format("e2m1")), dk.round_through(X, "mxfp4")
    )
    mxint8 = dk.block_format(dk.fixed_format(8, 6))
    np.testing.assert_array_equal(dk.round_through(X, mxint8), dk.round_through(X, "mxint8"))
    nvfp4 = dk.block_format("e2m1", 16, scale="e4m3fn", tensor_scale=True)
    np.testing.assert_array_equal(dk.round_through(X, nvfp4), dk.round_through(X, "nvfp4"))
    e2m2 = dk.float_format(2, 2, nan="none")
    own = pickle.loads(pickle.dumps(dk.block_format(e2m2, 8)))
    expected = dk.dequantize(dk.quantize(X, e2m2, block=8, scale_dtype="e8m0"))
    np.testing.assert_array_equal(dk.round_through(X, own), expected)
    np.testing.assert_array_equal(dk.dequantize(dk.quantize(X, own)), expected)
    assert dk._round.apply(X, own, None, {"scale_rule": "floor"}, (0, 0), marks=True)[1].any()


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("float_format", {"exponent_bits": 30, "mantissa_bits": 30}, "bits"),
        ("float_format", {"exponent_bits": 10**9, "mantissa_bits": 1}, "no float"),
        ("fixed_format", {"bits": 99}, "bits"),
        ("codebook_format", {"values": [1, 2, 3, 4, 5], "bits": 2}, "values"),
        ("block_format", {"element": "complex64"}, "cannot be an element"),
    ],
)
def test_a_mistake_in_a_format(dk, name, arguments, message):
    with pytest.raises(ValueError, match=message) as caught:
        getattr(dk, name)(**arguments)
    assert "<text>" not in str(caught.value)


def test_formats_outlive_their_schema(dk):
    text = "dtypes: {tern: {id: 1000, kind: codebook, bits: 2, values: [-1, 0, 1]}}"
    tern = dk.Registry.parse(text)["tern"]
    dk.Registry.parse(text.replace("-1", "-7"))
    for format in (tern, dk.fixed_format(5, 2), dk.float_format(5, 6)):
        packed = pickle.loads(pickle.dumps(dk.cast(X[:, ::3], format, rounding="down")))
        expected = dk.round_through(X[:, ::3], format, rounding="down")
        np.testing.assert_array_equal(dk.cast(packed, "float32"), expected)
        assert dk._text.to_format(dk._text.of_format(format)) == format
    marks = dk._round.apply(np.float32([-9, 1, 9]), dk.fixed_format(5, 2), None, {}, (0, 0), True)[
        1
    ]
    assert marks.tolist() == [True, False, True]


def test_a_schema_with_its_own_ids(dk, source_dir):
    rt = dk.Registry.load(source_dir / "examples/runtime/rt.yaml")
    assert [dtype.id for dtype in rt] == list(range(12)) and rt[0].name == "f32"
    x = np.float32([[0, -1, 0], [-1, -1, 0]])
    for dtype in rt:
        values = np.abs(x) if dtype.name in ("u8", "bool") else x
        packed = pickle.loads(pickle.dumps(dk.cast(values.T, dtype.name, registry=rt)))
        assert packed.dtype == dtype and not packed.dtype.is_builtin
        np.testing.assert_array_equal(dk.cast(dk.cast(packed, rt["f32"]), "float64"), values.T)
        np.testing.assert_array_equal(dk.round_through(values, dtype), values)
    assert dk.cast([1, -2], rt["fp12"]).data.tobytes().hex() == "c003c0"

    # The built-in int8 has this id and layout too.
    twin = dk.Registry.parse("""
        dtypes: {f32: {id: 0, like: float32}, i8: {id: 5, like: int8}}
        ecosystems: {acme: {entries: {F: {code: 7, dtype: f32}, TEXT: {code: 8}}}}
    """)
    assert pickle.loads(pickle.dumps(twin[5])) == twin["i8"] != dk.info("int8")
    assert (twin.from_code("acme", 7), twin.to_code("acme", "f32")) == (twin[0], 7)
    assert twin.from_code("acme", 8) is twin.from_code("acme", 9) is None
