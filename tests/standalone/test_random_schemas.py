"""Generated kernels and vector operations equal the reference, on every target of this machine."""

import pytest

from standalone.layers import build, make_layer, random_schema, run_tests

LONG = [pytest.param(seed, 12, marks=pytest.mark.long) for seed in range(1, 9)]


@pytest.mark.parametrize(("seed", "num_dtypes"), [(0, 4), *LONG])
def test_a_random_schema(tmp_path, seed, num_dtypes):
    layer = make_layer(tmp_path, random_schema(seed, num_dtypes))
    output = run_tests(build(layer, tmp_path / "build"))
    assert output.count(": f32 to t") >= num_dtypes
    assert "REFERENCE" not in output
