"""A repeated call of quantize or dequantize follows a plan, and must act as the first one did."""

import inspect
import pickle
import sys

import numpy as np
import pytest

X = np.random.default_rng(5).standard_normal((8, 256), np.float32)


class Unplanned(np.ndarray):
    """No plan takes a subclass."""


@pytest.fixture
def unplanned_calls(dk, monkeypatch):
    calls = []
    for name in ("quantize_unplanned", "dequantize_unplanned"):
        function = getattr(dk._quantize, name)
        monkeypatch.setattr(
            dk._quantize, name, lambda *a, f=function, **k: calls.append(f) or f(*a, **k)
        )
    return calls


def contents(q):
    return {name: (x.shape, x.tobytes()) for name, x in q.tensors.items()}, q.tensor_scale, q.block


CALLS = [
    ("int8", {}),
    ("int8", {"axis": 0}),
    ("int8", {"block": 64}),
    ("int8", {"block": (2, 64)}),
    ("int8", {"block": 64, "scale_dtype": "float16"}),
    ("int8", {"scale_rule": "min_max"}),
    ("int8", {"multiply_by_reciprocal": True}),
    ("int8", {"multiply_by_reciprocal": False, "precision": "bfloat16"}),
    ("int8", {"rounding": "up", "overflow": "saturate", "num_threads": 1}),
    ("int8", {"rounding": "stochastic", "seed": 2**64 - 2, "first_index": 3}),
    ("int8", {"rounding": "stochastic", "seed": np.int64(4), "first_index": np.uint8(1)}),
    ("int8", {"multiply_by_reciprocal": 0, "rounding": "down"}),
    # As PyTorch's operator calls it.
    ("mxfp4", {"scales": None, "zero_points": None, "tensor_scale": None, "importance": None}),
    ("nvfp4", {}),
    ("nvfp4", {"tensor_scale": 0.5}),
    ("nvfp4", {"recipe": "compressed_tensors"}),
    ("q4_k", {}),
    ("gptq4", {"block": 64}),
]


def test_each_argument_counts(dk, unplanned_calls):
    expected = [contents(dk.quantize(X.view(Unplanned), name, **given)) for name, given in CALLS]
    for _ in range(2):
        unplanned_calls.clear()
        assert [contents(dk.quantize(X, name, **given)) for name, given in CALLS] == expected
    assert not unplanned_calls


@pytest.mark.parametrize("name", ["mxfp4", "nvfp4", "q4_k", "nf4", "gptq4"])
def test_dequantize(dk, unplanned_calls, name):
    q = dk.quantize(X, name)
    noisy = {"dtype": "float16", "rounding": "stochastic", "seed": 7, "first_index": np.int64(5)}
    floats = dk.dequantize(q, out=np.empty_like(X).view(Unplanned))
    for _ in range(2):
        unplanned_calls.clear()
        assert np.array_equal(dk.dequantize(q), floats)
        assert np.array_equal(dk.dequantize(q=q, **noisy), dk.cast(np.asarray(floats), **noisy))
    assert not unplanned_calls


def test_given_arrays_count_despite_a_plan(dk):
    for name, given in [("int8", {"scales": 0.5}), ("q4_k", {"importance": np.abs(X[0]) ** 8})]:
        plain = contents(dk.quantize(X, name))
        expected = contents(dk.quantize(X.view(Unplanned), name, **given))
        assert contents(dk.quantize(X, name, **given)) == expected != plain
    with pytest.raises(ValueError, match="need scales"):
        dk.quantize(X, "int8", zero_points=1)


def test_extras_are_read_each_time(dk):
    q = dk.quantize(X, "gptq4", block=64)
    first = dk.dequantize(q)
    q.extras["g_idx"] = q.extras["g_idx"][::-1].copy()
    expected = dk.dequantize(q, out=np.empty_like(X).view(Unplanned))
    assert np.array_equal(dk.dequantize(q), expected)
    assert not np.array_equal(first, expected)


def test_a_report_is_made_on_request(dk):
    reports = [dk.quantize(X, "mxfp4", report=wanted).report for wanted in (True, True, False)]
    assert reports[0].snr_db == reports[1].snr_db
    assert reports[2] is None


def test_wrong_calls_are_refused_despite_a_plan(dk):
    q = dk.quantize(X, "int8")
    dk.dequantize(q)
    for call, error, words in [
        (lambda: dk.quantize(), TypeError, r"^quantize\(\) missing"),
        (lambda: dk.quantize(X), TypeError, "format"),
        (lambda: dk.quantize(X, "int8", format="int8"), TypeError, "multiple values"),
        (lambda: dk.quantize(X, "int8", out=X), TypeError, "out"),
        (lambda: dk.quantize(X, "int8", seed=-1), ValueError, "seed"),
        (lambda: dk.dequantize(q, "float32", None), TypeError, r"^dequantize\(\) takes"),
        (lambda: dk.dequantize(q, dtype=None), TypeError, "None"),
        (lambda: dk.dequantize(q, report=True), TypeError, "report"),
        (lambda: dk.dequantize(q, seed=0.5), TypeError, "seed"),
        (lambda: dk.dequantize(X), TypeError, "QuantizedArray"),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_they_pickle_and_have_their_signatures(dk):
    described = set(dk._quantized.Description.__annotations__)
    for function, more in ((dk.quantize, described), (dk.dequantize, set())):
        assert pickle.loads(pickle.dumps(function)) is function
        own = inspect.signature(getattr(dk._quantize, f"{function.__name__}_unplanned")).parameters
        assert set(inspect.signature(function).parameters) == set(own) - {"description"} | more


def test_no_reference_leaks(dk):
    q, out = dk.quantize(X, "gptq4"), np.empty_like(X)
    watched = X, out, q, q._spec, q.data, q.extras["g_idx"], dk.QuantizedArray
    counts = []
    for _ in range(3):
        dk.quantize(X, "gptq4"), dk.dequantize(q, out=out), dk.dequantize(q)
        counts.append([sys.getrefcount(item) for item in watched])
    assert counts[0] == counts[2]
