"""The Python package with NumPy and ml_dtypes, which are also the reference."""

import array
import pickle
import sys
import threading

import ml_dtypes
import numpy as np
import pytest

BF16 = ml_dtypes.bfloat16
X = np.random.default_rng(1).normal(size=(6, 10, 7)).astype(np.float32)
SCHEMA = """
extends: builtin
dtypes:
  %s: {id: 1000, kind: float, exponent_bits: 3, mantissa_bits: 3, bias: %d, nan: all_ones,
       infinity: false}
ecosystems:
  acme: {entries: {Ours: {code: 7, dtype: %s}}}
"""


def schema(name="float7_e3m3", bias=3):
    return SCHEMA % (name, bias, name)


def same(actual, expected):
    assert (type(actual), actual.dtype, actual.shape) == (
        type(expected),
        expected.dtype,
        expected.shape,
    )
    assert actual.tobytes() == expected.tobytes()


class OnlyDLPack:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


class OldDLPack(OnlyDLPack):
    def __dlpack__(self):
        return self.values.__dlpack__()


def test_every_dtype_of_numpy_and_ml_dtypes_in_and_out(dk):
    values = np.array([0, 1, 1, 0, 1], np.float32)
    checked = 0
    for dtype in dk.DType:
        name = dk.Ecosystem.NUMPY.to_name(dtype) or dk.Ecosystem.ML_DTYPES.to_name(dtype)
        if name is None or name in ("int1", "float8_e8m0fnu"):  # which lack 1 and 0
            continue
        own = np.dtype(getattr(ml_dtypes, name, name))
        result = dk.cast(values, dtype)
        same(result, values.astype(own))
        same(dk.cast(result, np.float32, discard_imaginary=True), values)
        checked += 1
    assert checked >= 30


def test_spellings_of_a_dtype(dk):
    built = "".join(["bfloat", "16"])
    for dtype in (built, "bf16", dk.DType.BFLOAT16, BF16, np.dtype(BF16), dk.info("bf16")):
        same(dk.cast(X, dtype), X.astype(BF16))
    same(dk.cast(x=X, dtype=float), X.astype(float))


@pytest.mark.parametrize(
    "x",
    [
        X.T,
        X[::-1, 1::3, ::-2],
        X.transpose(1, 0, 2),
        np.broadcast_to(X[0, 0], (5, 7)),
        X.astype(">f4"),
        X.astype(">f8").T[::2],
        np.array(1.7, ">f4"),
        np.array(1.7),
        np.float32(1.7),
        np.empty((3, 0, 2)),
        np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1),
        np.rec.fromarrays([X.astype("i1"), X]).f1,
        X.reshape((1,) * 15 + X.shape),
        X.view(np.recarray),
    ],
)
@pytest.mark.parametrize("to", [np.float16, ml_dtypes.float4_e2m1fn])
def test_layouts(dk, x, to):
    same(dk.cast(x, to), x.astype(to))


def test_a_result_has_the_order_of_its_source(dk):
    assert dk.cast(X.T, BF16).flags.f_contiguous


def test_big_endian_targets_and_parts(dk):
    same(dk.cast(X, np.dtype(">f2")), X.astype(">f2"))
    out = np.zeros((6, 10, 14), ">f2")
    dk.cast(X, "float16", out=out[..., ::2])
    same(out[..., ::2], X.astype(">f2"))
    assert not out[..., 1::2].any()
    z = X + 2j * X
    same(dk.cast(z.astype(">c8"), "complex128"), z.astype(np.complex128))


def test_out(dk):
    out = np.zeros((7, 10, 6), BF16).T
    assert dk.cast(X, BF16, out=out) is out
    same(out, X.astype(BF16))
    dk.cast(X[0, 0], BF16, out=out)
    same(out, np.broadcast_to(X[0, 0], X.shape).astype(BF16))
    x = X.copy()
    same(dk.cast(x, "int32", out=x.view(np.int32)), X.astype(np.int32))


def test_buffers_and_dlpack(dk):
    same(dk.cast(array.array("d", [0.1, 2]), "float16"), np.array([0.1, 2], np.float16))
    same(dk.cast(b"\1\xff", "float32"), np.array([1, 255], np.float32))
    for source in (memoryview(X[::2]), OnlyDLPack(X[::2]), OldDLPack(X[::2])):
        same(dk.cast(source, BF16), X[::2].astype(BF16))
    floats, out = array.array("f", [0, 0]), np.zeros(2, np.int8)
    dk.cast(np.array([3, 4]), "float32", out=floats)
    dk.cast(floats, "int8", out=OnlyDLPack(out))
    assert out.tolist() == [3, 4]


def test_numbers_and_lists(dk):
    same(dk.cast(0.3, "e4m3fn"), ml_dtypes.float8_e4m3fn(0.3125))
    same(dk.cast(1 + 2**-8 + 2**-40, BF16), BF16(1 + 2**-7))
    same(dk.cast([[1, 2.5], (True, -1e30)], "float32"), np.float32([[1, 2.5], [1, -1e30]]))
    same(dk.cast([2**64 - 1], "uint64"), np.array([2**64 - 1], np.uint64))
    same(dk.cast([2**70, float("nan")], "float32"), np.float32([2**70, np.nan]))
    same(dk.cast(1j, "complex64"), np.complex64(1j))
    same(dk.cast([], "int8"), np.int8([]))


@pytest.mark.parametrize("wrap", [np.array, list, lambda x: np.array(x, ">f4").repeat(2)[::2]])
@pytest.mark.parametrize("packed", [False, True])
def test_a_report(dk, wrap, packed):
    x = wrap([0.0, 1, 9, -9, 0.1, float("nan"), float("inf")])
    result, report = dk.cast(x, "e2m1", packed=packed, report=True)
    assert dk.cast(result, "float32").tolist() == [0, 1, 6, -6, 0, 6, 6]
    assert repr(report) == "CastReport(num_clipped=3, num_zeroed=1, num_unrepresentable=1)"


def test_packed_arrays(dk):
    x = np.array([[0.5, 1, -6]], np.float32)
    packed = dk.cast(x, "float4_e2m1fn", packed=True)
    assert (packed.data.tobytes(), packed.shape, packed.nbytes) == (b"\x21\x0f", (1, 3), 2)
    same(dk.cast(pickle.loads(pickle.dumps(packed)), "float32"), x)
    raw = bytearray(b"\xff\xff")
    dk.cast(np.array([0.5, 9, 1, 9, -6])[::2], "e2m1", out=dk.PackedArray(raw, "e2m1", 3))
    assert raw == b"\x21\x0f"
    truncated = dk.cast(X, "tfloat32", rounding="toward_zero")
    same(dk.cast(truncated, "float32"), (X.view(np.uint32) >> 13 << 13).view(np.float32))


def test_a_packed_array_notices_that_its_data_shrank(dk):
    raw = bytearray(8)
    packed = dk.PackedArray(raw, "int4", 16)
    raw.clear()
    with pytest.raises(ValueError, match=r"needs data of uint8 with shape \(8,\)"):
        dk.cast(packed, "int8")


def test_run_time_formats(dk, tmp_path):
    path = tmp_path / "sch\N{LATIN SMALL LETTER E WITH ACUTE}ma.yaml"
    path.write_text(schema())
    registry = dk.Registry.load(path)
    x = np.array([1, 1.06, 1.07, 1000], np.float32)
    packed = dk.cast(x, "float7_e3m3", registry=registry)
    assert (packed.dtype.id, packed.dtype.max, packed.nbytes) == (1000, 28, 4)
    assert registry.to_code("acme", "float7_e3m3") == 7
    assert registry.from_name("acme", "Ours") == registry.from_code("acme", 7) == packed.dtype
    assert registry.to_name("acme", "float32") is None
    del registry
    packed = pickle.loads(pickle.dumps(packed))
    assert dk.cast(packed, "float32").tolist() == [1, 1, 1.125, 28]
    # Another schema's dtype with the same id, and half the range.
    other = dk.Registry.parse(schema("float7_small", 4))[1000]
    assert dk.cast(dk.cast(packed, other), "float32").tolist() == [1, 1, 1.125, 14]


def test_info(dk):
    for own in (BF16, ml_dtypes.float8_e4m3fn, ml_dtypes.float6_e3m2fn, np.float64):
        ours, theirs = dk.info(own), ml_dtypes.finfo(own)
        assert (ours.max, ours.epsilon, ours.min_positive, ours.mantissa_bits) == (
            float(theirs.max), float(theirs.eps), float(theirs.smallest_subnormal), theirs.nmant
        )  # fmt: skip
    assert (dk.info("int64").lowest, dk.info("uint64").max) == (-(2**63), 2**64 - 1)
    assert [(t.id, t.name, t.kind, t.aliases) for t in dk.Registry()] == [
        (t.value, t.schema_name, t.kind, t.aliases) for t in dk.DType
    ]


def test_stochastic_rounding_ignores_threads_pieces_and_strides(dk):
    x = np.full((2048, 1024), 1 + 2**-9, np.float32)
    modes = {"rounding": dk.Rounding.STOCHASTIC, "seed": 2**64 - 1}
    whole = dk.cast(x, BF16, **modes)
    assert (whole > 1).mean() == pytest.approx(0.25, abs=0.01)
    same(dk.cast(x, BF16, num_threads=1, **modes), whole)
    same(dk.cast(np.asfortranarray(x), BF16, **modes), whole)
    same(dk.cast(x[3:], BF16, first_index=3 * 1024, **modes), whole[3:])
    assert (dk.cast(x, BF16, rounding="stochastic", seed=1) != whole).any()


def test_small_steps_add_up_under_stochastic_rounding(dk):
    w = np.ones(4096, BF16)
    for _ in range(1000):
        dk.cast(w.astype(np.float32) + np.float32(1e-3), BF16, rounding="stochastic", out=w)
    # Each is a random walk to 2, whose deviation is under 0.1.
    assert np.abs(w.astype(np.float32) - 2).max() < 0.75


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"x": np.ma.masked_less(X, 0)}, TypeError, "mask"),
        ({"out": np.ma.zeros(X.shape, np.int8)}, TypeError, "mask"),
        ({"x": {1.0}}, TypeError, "set is not an array"),
        ({"x": [2**53 + 1, 0.5]}, ValueError, "would round 9007199254740993"),
        ({"x": 10**30}, ValueError, "write it as a float"),
        ({"x": [1, None]}, TypeError, "object"),
        ({"dtype": "fp4"}, ValueError, "'float4_e2m1fn'.*mxfp4"),
        ({"dtype": "E4M3"}, ValueError, "float8_e4m3, float8_e4m3fn, float8_e4m3fnuz or"),
        ({"dtype": "fp8"}, ValueError, "float8_e5m2, .*float8_e4m3fn, .*mxfp8"),
        ({"dtype": "mxfp4"}, ValueError, "is a block format"),
        ({"x": np.array(["a"])}, TypeError, "no dtype for NumPy's <U1"),
        ({"x": X.astype(object)}, TypeError, "object"),
        ({"x": X + 1j}, TypeError, "discard_imaginary"),
        ({"x": np.array([1, 300]), "overflow": "error"}, OverflowError, "300 at index 1"),
        ({"x": np.ones((2,) * 13).T}, ValueError, "over 12 dimensions"),
        ({"dtype": "flaot32"}, ValueError, "float32"),
        ({"dtype": 17}, TypeError, "not a dtype"),
        ({"dtype": []}, TypeError, "not a dtype"),
        ({"dtype": None}, TypeError, "dtype"),
        ({"rounding": "nearest"}, ValueError, "nearest_even"),
        ({"rounding": 1}, TypeError, "Rounding"),
        ({"overflow": "nonfinite"}, TypeError, "infinity"),
        ({"num_threads": -1}, ValueError, "num_threads"),
        ({"seed": 1.5}, TypeError, "seed"),
        ({"registry": "a.yaml"}, TypeError, "Registry"),
        ({"roundin": "up"}, TypeError, "roundin"),
        ({"out": np.zeros(X.shape, np.uint8)}, TypeError, "out holds uint8, not int8"),
        ({"out": np.zeros(X.size, np.int8)}, ValueError, "broadcast"),
        ({"out": np.broadcast_to(np.int8(0), X.shape)}, ValueError, "read-only"),
        ({"out": OldDLPack(np.zeros(X.shape, np.int8))}, ValueError, "read-only"),
        ({"x": X.ravel(), "out": X.ravel().view(np.int8)[1 : X.size + 1]}, ValueError, "overlap"),
    ],
)
def test_refusals(dk, arguments, error, message):
    with pytest.raises(error, match=message):
        dk.cast(**{"x": X, "dtype": "int8"} | arguments)


def test_equal_members_of_other_enums_are_refused(dk):
    dk.cast(X, dk.DType.BOOL, rounding=dk.Rounding.UP)
    with pytest.raises(TypeError):
        dk.cast(X, dk.Rounding.NEAREST_EVEN)
    with pytest.raises(TypeError):
        dk.cast(X, "int8", rounding=dk.Overflow.WRAP)


def test_types(python, source_dir, tmp_path):
    program = source_dir / "tests/frontends/programs/typed.py"
    python("-m", "mypy", "--strict", program, cwd=tmp_path)


def test_no_reference_leaks(dk):
    out = np.empty(X.shape, BF16)
    watched = (X, out, out.dtype)
    for repeat in range(3):
        dk.cast(X, BF16), dk.cast(X, BF16, out=out), dk.cast(OnlyDLPack(X), BF16, out=out)
        if repeat == 0:
            before = [sys.getrefcount(item) for item in watched]
    assert [sys.getrefcount(item) for item in watched] == before


def test_the_gil_is_released(dk):
    x, out = np.ones(1 << 22, np.float32), np.zeros(1 << 22, BF16)
    dk.cast(x, BF16, out=out)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a cast lets the other thread run
    try:
        other.start()
        go.set()
        assert any(dk.cast(x, BF16, out=out, num_threads=1) is out and ran for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_fork_after_threads_and_no_heavy_imports(python):
    script = """
import functools, multiprocessing, sys
class Watch:
    def find_spec(self, name, *rest):
        assert name not in ("torch", "jax"), name
sys.meta_path.insert(0, Watch())
import dtypekit, numpy as np
cast = functools.partial(dtypekit.cast, dtype="float16", num_threads=2)
x = np.arange(1 << 21, dtype=np.float32) % 1000
cast(x)
with multiprocessing.get_context("fork").Pool(2) as pool:
    results = pool.map_async(cast, [x, x]).get(60)
print(all((result == x).all() for result in results))
"""
    assert python("-c", script) == "True\n"
