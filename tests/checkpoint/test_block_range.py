"""Values that are too large or too small for the scales of a block format."""

import numpy as np
import pytest

from checkpoint.files import normal
from checkpoint.gguf_files import load, save
from quantize.weight_reference import RECORDS


def with_outlier(tmp_path, value):
    weight = normal(2, 256)
    weight[1, 5] = value
    return save(tmp_path / "in.gguf", {"a.weight": weight})


@pytest.mark.parametrize("type", sorted(RECORDS.keys() - {"ggml_mxfp4"}))
def test_a_value_beyond_the_largest_scale_stops_the_run(refusal, convert, tmp_path, type):
    for value in (1e9, -1e9):
        path = with_outlier(tmp_path, value)
        assert "[1, 5]" in refusal(path, type, out=tmp_path / "out.gguf", status=1)
    convert(path, type, "--overflow", "saturate", name="saturated")
    convert(with_outlier(tmp_path, -2000), type)


@pytest.mark.parametrize(("type", "value"), [("q8_0", 8e6), ("q4_1", 9e5), ("ggml_mxfp4", 2**100)])
def test_a_large_value_within_the_range_is_kept(convert, tmp_path, type, value):
    values = load(convert(with_outlier(tmp_path, float(value)), type))[0]["a.weight"].values()
    np.testing.assert_allclose(values[1, 5], float(value), rtol=0.01)


def test_weights_under_the_smallest_scale_are_refused(refusal, convert, tmp_path):
    path = save(tmp_path / "in.gguf", {"a.weight": normal(4, 64) / 5000})
    assert "100% of the values into 0" in refusal(path, "nvfp4", out=tmp_path / "out.gguf")
    assert not load(convert(path, "nvfp4", "--overflow", "saturate"))[0]["a.weight"].values().any()


def test_dead_weights_may_become_zeros(convert, tmp_path):
    path = save(tmp_path / "in.gguf", {"a.weight": normal(4, 64) * np.float32(1e-20)})
    assert not load(convert(path, "q8_0"))[0]["a.weight"].values().any()
