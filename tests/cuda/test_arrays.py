"""CUDA arrays of PyTorch and CuPy give the bytes that NumPy arrays give on the CPU."""

import contextlib

import numpy as np
import pytest

VALUES = np.random.default_rng(1).normal(size=(64, 256)).astype(np.float32)


class PyTorch:
    def __init__(self):
        self.torch = pytest.importorskip("torch")

    def put(self, array):
        return self.torch.from_numpy(array.copy()).cuda()

    def set(self, tensor, array):
        tensor.copy_(self.torch.from_numpy(array))

    def bytes(self, tensor):
        assert tensor.is_cuda
        flat = tensor.cpu().contiguous().as_strided((tensor.numel(),), (1,))
        return flat.view(self.torch.uint8).numpy().tobytes()

    def other_stream(self):
        self.torch.cuda.synchronize()
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def capture(self, work):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            result = work()
        return result, graph.replay


class CuPy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")

    def put(self, array):
        return self.cupy.asarray(array)

    def set(self, own, array):
        own.set(array)

    def bytes(self, own):
        assert isinstance(own, self.cupy.ndarray)
        return own.get().tobytes()

    def other_stream(self):
        self.cupy.cuda.get_current_stream(0).synchronize()
        return self.cupy.cuda.Stream(non_blocking=True)

    def capture(self, work):
        with self.other_stream() as stream:
            stream.begin_capture()
            result = work()
            return result, stream.end_capture().launch


@pytest.fixture(params=[PyTorch, CuPy])
def library(request, gpu):
    return request.param()


def on_gpu(dk, library, result):
    return library.bytes(result.data if isinstance(result, dk.PackedArray) else result)


def on_cpu(dk, result):
    return np.asarray(result.data if isinstance(result, dk.PackedArray) else result).tobytes()


@pytest.mark.parametrize("in_other_stream", [False, True])
@pytest.mark.parametrize(
    "dtype", ["float16", "bfloat16", "float8_e4m3fn", "float6_e2m3fn", "float4_e2m1fn", "int8"]
)
def test_cast_there_and_back(dk, library, dtype, in_other_stream):
    x = library.put(VALUES)
    options = {"rounding": "stochastic", "seed": 3}
    expected = dk.cast(VALUES, dtype, packed=True, **options)
    with library.other_stream() if in_other_stream else contextlib.nullcontext():
        narrow = dk.cast(x, dtype, **options)
        assert on_gpu(dk, library, narrow) == on_cpu(dk, expected)
        assert library.bytes(dk.cast(narrow, "float64")) == dk.cast(expected, "float64").tobytes()


def test_views_out_and_empty_arrays(dk, library):
    x = library.put(VALUES)
    for pick in (lambda a: a.T, lambda a: a[3:40:2, 1:], lambda a: a[:0], lambda a: a[5:6, 7]):
        expected = dk.cast(pick(VALUES), "float16")
        result = dk.cast(pick(x), "float16")
        assert (tuple(result.shape), library.bytes(result)) == (expected.shape, expected.tobytes())
    out = library.put(np.zeros((64, 256), np.float16))
    assert dk.cast(x[0], "float16", out=out) is out
    assert library.bytes(out) == np.tile(VALUES[0].astype(np.float16), 64).tobytes()


def test_a_format_loaded_at_run_time(dk, library):
    registry = dk.Registry.parse(
        "extends: builtin\ndtypes:\n  f7: {id: 1000, kind: float, exponent_bits: 3, "
        "mantissa_bits: 3, bias: 3, nan: all_ones, infinity: false}"
    )
    result = dk.cast(library.put(VALUES), "f7", registry=registry)
    assert on_gpu(dk, library, result) == on_cpu(dk, dk.cast(VALUES, registry["f7"]))


def test_errors(dk, library):
    x = library.put(np.array([[1, 2], [300, 4]], np.int16))
    with pytest.raises(OverflowError, match=r"the value 300 at index \[0, 1\]"):
        dk.cast(x.T, "int8", overflow="error")
    with pytest.raises(ValueError, match="on GPU 0 and the CPU"):
        dk.cast(x, "int8", out=np.zeros((2, 2), np.int8))
    with pytest.raises(ValueError, match="on the CPU and GPU 0"):
        dk.cast(np.zeros((2, 2)), "int16", out=x)
    with pytest.raises(ValueError, match="on GPU 0 and the CPU"):
        dk.quantize(np.zeros((2, 2)), "int8", block=1, scales=x)
    q = dk.quantize(x, "int8")
    with pytest.raises(ValueError, match="on GPU 0 and the CPU"):
        dk.dequantize(q, out=np.zeros((2, 2), np.float32))
    with pytest.raises(ValueError, match="on GPU 0 and the CPU"):
        dk.QuantizedArray(q.data, np.ones(1, np.float32), "int8", (2, 2))

    class Foreign:
        def __dlpack__(self, **options):
            return x.__dlpack__(**options)

    with pytest.raises(ValueError, match="Foreign is on a GPU"):
        dk.cast(Foreign(), "int8")


def assert_equal(dk, library, q, expected):
    assert library.bytes(q.data) == expected.data.tobytes()
    assert library.bytes(q.scales) == expected.scales.tobytes()
    if expected.zero_points is not None:
        assert library.bytes(q.zero_points) == expected.zero_points.tobytes()
    if expected.tensor_scale is not None:
        assert float(q.tensor_scale) == expected.tensor_scale
    assert library.bytes(dk.dequantize(q)) == dk.dequantize(expected).tobytes()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mxfp8", {}),
        ("mxfp6_e2m3", {"scale_rule": "floor"}),
        ("mxfp4", {"rounding": "stochastic", "seed": 0}),
        ("nvfp4", {}),
        ("nvfp4", {"tensor_scale": 0.002}),
        ("float8_e4m3fn", {"block": (32, 128)}),
        ("uint4", {"block": 32, "scale_rule": "min_max", "scale_dtype": "float16"}),
        ("int8", {"scales": 0.03, "zero_points": 5}),
    ],
)
def test_quantize(dk, library, name, options):
    x = library.put(VALUES)
    with library.other_stream():
        for pick in (lambda a: a, lambda a: a.T, lambda a: a[:0]):
            q, expected = (
                dk.quantize(pick(x), name, **options),
                dk.quantize(pick(VALUES), name, **options),
            )
            assert_equal(dk, library, q, expected)
            assert_equal(dk, library, dk.quantize(q, "mxfp8"), dk.quantize(expected, "mxfp8"))


def test_arrays_from_elsewhere_and_reports(dk, library):
    x = library.put(VALUES)
    expected = dk.quantize(VALUES, "nvfp4", report=True)
    q = dk.quantize(x, "nvfp4", report=True)
    assert q.report.snr_db == pytest.approx(expected.report.snr_db, rel=1e-4)
    wrapped = dk.QuantizedArray(q.data, q.scales, "nvfp4", q.shape, tensor_scale=q.tensor_scale)
    assert wrapped.tensor_scale is q.tensor_scale
    assert_equal(dk, library, wrapped, expected)
    again = dk.quantize(x, "nvfp4", scales=q.scales, tensor_scale=q.tensor_scale)
    assert_equal(dk, library, again, expected)


def test_a_graph_works_on_new_values(dk, library):
    x = library.put(np.zeros_like(VALUES))

    def work():
        q = dk.quantize(x, "nvfp4")
        return dk.cast(x, "float16"), dk.dequantize(q), q

    work()
    (half, restored, _), replay = library.capture(work)
    library.set(x, VALUES)
    replay()
    assert library.bytes(half) == VALUES.astype(np.float16).tobytes()
    assert library.bytes(restored) == dk.dequantize(dk.quantize(VALUES, "nvfp4")).tobytes()


def test_a_graph_takes_given_scales(dk, library):
    x = library.put(np.zeros_like(VALUES))
    tensor_scale = library.put(np.ones(1, np.float32))
    per_value = np.full(VALUES.shape, 0.5, np.float32)

    def work(values, shared):
        return (
            dk.quantize(values, "float8_e4m3fn", scales=0.03),
            dk.quantize(values, "int4", scales=0.3, zero_points=1, overflow="saturate"),
            dk.quantize(values, "nvfp4", tensor_scale=shared),
        )

    def too_many_for_a_graph(values):
        return dk.quantize(values, "float8_e4m3fn", block=1, scales=per_value)

    def captured():
        with pytest.raises(ValueError, match=r"being captured; put the scales"):
            too_many_for_a_graph(x)
        return work(x, tensor_scale)

    work(x, tensor_scale)
    results, replay = library.capture(captured)
    library.set(x, VALUES)
    library.set(tensor_scale, np.full(1, 0.002, np.float32))
    replay()
    for q, expected in zip(results, work(VALUES, 0.002), strict=True):
        assert_equal(dk, library, q, expected)
    assert_equal(dk, library, too_many_for_a_graph(x), too_many_for_a_graph(VALUES))


def test_two_libraries_need_one_stream(dk, gpu):
    first, second = PyTorch(), CuPy()
    x, out = first.put(VALUES), second.put(np.zeros_like(VALUES, np.float16))
    assert second.bytes(dk.cast(x, "float16", out=out)) == VALUES.astype(np.float16).tobytes()
    with first.other_stream(), pytest.raises(ValueError, match="different current streams"):
        dk.cast(x, "float16", out=out)
