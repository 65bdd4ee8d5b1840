"""Quantizing from Python and Java, and the examples of its manual in each language."""

import os
import pickle
import shutil
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from support.manual import blocks

HERE = Path(__file__).parent
X = np.random.default_rng(0).standard_normal((6, 64)).astype(np.float32)


def examples(language):
    """Each program with the text block that follows it."""
    page = (HERE.parents[1] / "docs/quantization.md").read_text()
    return [
        (program, page.partition(program)[2].partition("```text\n")[2].partition("```")[0])
        for program in blocks("quantization.md", language)
    ]


def test_stochastic_rounding_draws_a_seed_unless_given_one(dk):
    def codes(**seed):
        return dk.quantize(X, "mxfp8", rounding="stochastic", **seed).data.tobytes()

    assert len({codes(), codes(), codes(), codes(seed=0), codes(seed=0), codes(seed=1)}) == 5
    q = dk.quantize(X, "mxfp8")
    assert len({dk.dequantize(q, "int8", rounding="stochastic").tobytes() for _ in range(3)}) == 3


@pytest.mark.parametrize("name", ["mxfp8", "mxfp4", "nvfp4", "uint8"])
def test_a_repeated_call_looks_at_its_own_arrays(dk, name):
    """The second call of a kind takes a short cut, unless its array is of a subclass."""

    class Subclass(np.ndarray):
        pass

    options = {"scale_rule": "min_max"} if name == "uint8" else {}
    kept = []
    for x in (X, 300 * X, np.asfortranarray(X), X[::-1], X.astype(np.float16), X.reshape(3, 128)):
        q = dk.quantize(x, name, **options)
        expected = dk.quantize(x.view(Subclass), name, **options)
        kept.append((q, dk.dequantize(q), dk.dequantize(expected)))
    for q, values, expected in kept:
        assert np.array_equal(values, expected)
        assert np.array_equal(dk.dequantize(q, out=np.empty_like(values)), expected)
    q.scales = q.scales.reshape(-1)[:0]
    with pytest.raises(ValueError, match="scales"):
        dk.dequantize(q)


def test_a_repeated_call_looks_at_its_own_arguments(dk):
    for tensor_scale in (0.5, 0.25, None, 0.125):
        expected = tensor_scale or np.abs(X).max() / np.float32(2688)
        assert dk.quantize(X, "nvfp4", tensor_scale=tensor_scale).tensor_scale == expected
    with pytest.raises(ValueError, match="positive"):
        dk.quantize(X, "nvfp4", tensor_scale=0.0)
    q = dk.quantize(X, "int8", rounding=dk.Rounding.UP)
    with pytest.raises(TypeError):
        dk.quantize(X, "int8", rounding=int(dk.Rounding.UP))
    dk.dequantize(q, dk.DType.INT8)
    with pytest.raises(TypeError):
        dk.dequantize(q, int(dk.DType.INT8))


def test_more_kinds_of_call_than_are_remembered(dk):
    values = np.resize(np.float32([127, -3, 64]), 1100)
    for size in 2 * [*range(1, len(values))]:
        assert np.array_equal(dk.dequantize(dk.quantize(values[:size], "int8")), values[:size])


def test_mxfp8_against_ml_dtypes(dk):
    q = dk.quantize(X, "mxfp8", scale_rule="floor", report=True)
    blocks = X.reshape(6, 2, 32)
    scales = np.exp2(np.floor(np.log2(np.abs(blocks).max(-1, keepdims=True))) - 8)
    elements = np.clip(blocks / scales, -448, 448).astype(ml_dtypes.float8_e4m3fn)
    assert (q.data.shape, q.data.tobytes()) == (X.shape, elements.tobytes())
    assert q.scales.dtype == ml_dtypes.float8_e8m0fnu
    assert np.array_equal(q.scales.astype(np.float32), scales[..., 0])
    values = (elements.astype(np.float32) * scales).reshape(X.shape)
    assert np.array_equal(dk.dequantize(q), values)
    assert q.report.rms_error == pytest.approx(np.sqrt(np.mean((values - X) ** 2)))
    assert q.report.num_clipped == np.sum(np.abs(blocks / scales) > 464)


@pytest.mark.parametrize(
    ("how", "shape"),
    [
        ({}, (1, 1)),
        ({"axis": 0}, (6, 1)),
        ({"axis": -1}, (1, 64)),
        ({"block": 32}, (6, 2)),
        ({"block": 3, "axis": 0}, (2, 64)),
        ({"block": (3, 16)}, (2, 4)),
    ],
)
def test_given_scales_against_numpy(dk, how, shape):
    scales = np.linspace(0.01, 0.03, np.prod(shape), dtype=np.float32).reshape(shape)
    zero_points = np.arange(scales.size).reshape(shape) + 100
    q = dk.quantize(X, "uint8", scales=scales, zero_points=zero_points, **how)
    spread = np.ones((6 // shape[0], 64 // shape[1]), np.float32)
    expected = np.rint(X / np.kron(scales, spread)) + np.kron(zero_points, spread)
    assert np.array_equal(q.data, np.clip(expected, 0, 255))
    assert (q.scales.shape, q.zero_points.dtype) == (shape, np.uint8)


def test_any_layout_of_the_input_gives_the_same(dk):
    expected = dk.quantize(X, "mxfp8").data.tobytes()
    wide = np.repeat(X, 2, axis=1)
    for x in (np.asfortranarray(X), wide[:, ::2], X.astype(">f4"), X.astype(np.float64)):
        assert dk.quantize(x, "mxfp8").data.tobytes() == expected


def test_scalars_empty_arrays_and_odd_rows(dk):
    assert dk.dequantize(dk.quantize(np.float32(254), "int8")) == 254
    assert dk.dequantize(dk.quantize(np.empty((0, 32)), "nvfp4")).shape == (0, 32)
    q = dk.quantize(np.full((3, 5), 3.0), "mxfp4")
    assert q.data.shape == (8,)
    assert np.all(dk.dequantize(q, "bfloat16") == 3)


def test_wrapping_pickling_and_requantizing(dk):
    q = dk.quantize(X, dk.BlockFormat.NVFP4, recipe="compressed_tensors")
    values = dk.dequantize(q)
    facts = {"tensor_scale": q.tensor_scale, "recipe": q.recipe}
    wrapped = dk.QuantizedArray(q.data, q.scales.view(np.uint8), "nvfp4", X.shape, **facts)
    out = np.empty_like(X)
    assert dk.dequantize(wrapped, out=out) is out
    assert np.array_equal(out, values)
    assert np.array_equal(dk.dequantize(pickle.loads(pickle.dumps(q))), values)
    assert np.array_equal(dk.quantize(X, "nvfp4", scales=wrapped.scales, **facts).data, q.data)
    assert np.array_equal(dk.quantize(q, "int8").data, dk.quantize(values, "int8").data)


def test_a_schema_that_stands_alone(dk):
    registry = dk.Registry.parse(
        "dtypes:\n  i3: {id: 1000, kind: int, bits: 3}\n"
        "  s8: {id: 1001, kind: float, exponent_bits: 5, mantissa_bits: 3, bias: 15,\n"
        "       nan: all_ones, infinity: false, signed: false}\n"
        "block_formats: {mine: {id: 1000, element: i3, scale: s8, block_size: 2}}"
    )
    q = dk.quantize(np.array([3, -1.2, 0.75, 0.3]), "mine", registry=registry)
    assert dk.dequantize(q).tolist() == [3, -1, 0.75, 0.25]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("mxfp5", {}, "block formats are mxfp8"),
        ("mxfp4", {"scale_rule": "flor"}, "floor"),
        ("mxfp4", {"block": 16}, "its own block"),
        ("mxfp4", {"tensor_scale": 2}, "no tensor_scale"),
        ("nvfp4", {"tensor_scale": 0}, "positive"),
        ("int8", {"axis": 2}, "no axis 2"),
        ("int8", {"block": (1, 1, 1)}, "3 entries"),
        ("int8", {"scales": np.ones((2, 6)), "block": 32}, r"call for \(6, 2\)"),
        ("int4", {"scales": 1, "zero_points": 8}, "out of range"),
        ("int8", {"zero_points": 1}, "need scales"),
        ("int8", {"num_threads": -1}, "negative"),
    ],
)
def test_refusals(dk, name, options, words):
    with pytest.raises((ValueError, OverflowError), match=words):
        dk.quantize(X, name, **options)


def test_buffers_are_checked_each_time(dk):
    q = dk.quantize(X, "mxfp4")
    with pytest.raises(ValueError, match="contiguous"):
        dk.dequantize(q, out=np.empty((64, 6), np.float32).T)
    q.scales = q.scales[:3]
    with pytest.raises(ValueError, match="scales must be"):
        dk.dequantize(q)


def test_the_manual_in_python(python):
    for program, printed in examples("python"):
        assert python("-c", program) == printed


def test_java(jar, tmp_path):
    [(example, printed)] = examples("java")
    (tmp_path / "Example.java").write_text(example)
    programs = {tmp_path / "Example.java": printed, HERE / "programs/QuantizeTest.java": "passed\n"}
    for program, expected in programs.items():
        command = [
            shutil.which("java"),
            "-XX:TieredStopAtLevel=1",
            "-Xcheck:jni",
            "-cp",
            jar,
            program,
            HERE.parent / "quantize/invented.yaml",
        ]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert (result.stdout, result.stderr) == (expected, "")


@pytest.mark.parametrize(
    ("language", "compiler", "standard"), [("c", "cc", "c99"), ("cpp", "c++", "c++17")]
)
def test_the_manual_in_c_and_cpp(prefix, tmp_path, language, compiler, standard):
    [(program, printed)] = examples(language)
    source = tmp_path / f"example.{language}"
    source.write_text(program)
    library = next(prefix.glob("lib*/libdtypekit.so"))
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{prefix}/include"]
    subprocess.run([compiler, *flags, source, library, "-o", tmp_path / "example"], check=True)
    environment = os.environ | {"LD_LIBRARY_PATH": str(library.parent)}
    assert subprocess.check_output([tmp_path / "example"], env=environment, text=True) == printed


@pytest.mark.long
def test_against_the_peers(python, peers_python):
    tests = HERE / "quantize_with_peers.py"
    assert " passed" in python("-m", "pytest", "-q", "--noconftest", tests, program=peers_python)
