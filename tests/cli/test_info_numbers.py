"""`dtypekit info DTYPE NUMBER` and `--codes`. ml_dtypes and NumPy are the reference."""

import json

import ml_dtypes
import numpy as np
import pytest


def ask(cli, *args):
    return json.loads(cli("info", "--json", *args).stdout)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e8m0fnu", "float6_e3m2fn", "int4"])
def test_all_codes(cli, name):
    codes = ask(cli, name, "--codes")
    values = np.arange(len(codes), dtype=np.uint8).view(getattr(ml_dtypes, name)).astype(float)
    np.testing.assert_array_equal([float(code["value"]) for code in codes], values)
    assert [int(code["bits"].replace(" ", ""), 2) for code in codes] == list(range(len(codes)))
    assert len(codes) == 2 ** len(codes[0]["bits"].replace(" ", ""))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_numbers_and_their_neighbours(cli, dtype):
    texts = ["0.3", "-1", "+2e-7", "0", "-0.0"]
    for text, fate in zip(texts, ask(cli, dtype.__name__, *texts), strict=True):
        value = dtype(float(text))
        below, above = (np.nextafter(value, dtype(end)) for end in (-np.inf, np.inf))
        found = [float(fate[which]["value"]) for which in ("below", "result", "above")]
        assert found == [below, value, above]
        assert fate["result"]["code"] == value.view(f"u{value.itemsize}")
        assert fate["error"] == pytest.approx(float(value) - float(text), abs=1e-16)


def test_fixed_point_and_codebooks(cli, source_dir):
    schema = "--schema", source_dir / "examples/runtime/rt.yaml"
    assert ask(cli, *schema, "q15", "0.3")[0]["result"]["code"] == round(0.3 * 2**15)
    assert [code["value"] for code in ask(cli, *schema, "tern", "--codes")[:3]] == ["-1", "0", "1"]
    assert "fraction            15 bits" in cli("info", *schema, "q15").stdout


def test_modes_events_and_one_rounding(cli):
    def result(*args):
        (fate,) = ask(cli, *args)
        return fate["result"]["value"], fate["event"]

    assert result("e4m3fn", "1e9") == ("448", "clipped")
    assert result("e4m3fn", "1e9", "--overflow", "nonfinite") == ("nan", "clipped")
    assert result("e4m3fn", "1e-9") == ("0", "zeroed")
    assert result("e2m1", "nan") == ("6", "unrepresentable")
    assert result("int8", "-2.5", "--rounding", "down") == ("-3", None)
    assert result("uint64", str(2**64 - 1)) == (str(2**64 - 1), None)
    # As a float64 this is the tie 2.5.
    assert result("e2m1", "2.50000000000000000001") == ("3", None)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["e4m3fn", "0,3"], "not a decimal number"),
        (["e4m3fn", ""], "not a decimal number"),
        (["float32", "--codes"], "at most 2^16"),
        (["--codes"], "takes a dtype"),
        (["bits8", "1"], "opaque"),
        (["int8", "1", "--rounding", "stochastic"], "no one result"),
        (["int8", "1", "--overflow", "nonfinite"], "gives no value"),
        (["int8", "--rounding", "up"], "need a dtype and a number"),
        (["fp4"], "did you mean 'float4_e2m1fn'?"),
    ],
)
def test_refusals(cli, args, message):
    assert message in cli("info", *args, status=2).stderr
