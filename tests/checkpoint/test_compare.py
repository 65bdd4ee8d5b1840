"""`dtypekit compare`, against NumPy and Python's integers."""

import json
import re

import numpy as np
import pytest

from checkpoint import gguf_files, recipes
from checkpoint.files import BF16, DTYPES, normal, save, save_folder, snapshot
from quantize.weight_reference import RECORDS, record


@pytest.fixture
def compare(cli, tmp_path):
    """compare(a, b, *options) takes paths or tensors, and returns the report."""

    def run(a, b, *options, status=0):
        a, b = (
            save(tmp_path / name, side) if isinstance(side, dict) else side
            for name, side in [("a.safetensors", a), ("b.safetensors", b)]
        )
        return json.loads(cli("compare", a, b, "--json", *options, status=status).stdout)

    return run


def assert_measured(reported, a, b):
    a, b = (np.concatenate([np.ravel(x).astype(float) for x in side]) for side in (a, b))
    assert reported["num_values"] == a.size
    assert reported["num_different"] == np.sum(a != b)
    assert reported["num_zeroed"] == np.sum((a != 0) & (b == 0))
    assert reported["max_error"] == pytest.approx(np.abs(a - b).max(), rel=1e-6, abs=0)
    assert reported["rms_error"] == pytest.approx(np.mean((a - b) ** 2) ** 0.5, rel=1e-5, abs=0)
    if np.any(a != b):
        snr = 10 * np.log10(np.sum(a**2) / np.sum((a - b) ** 2))
        assert reported["snr_db"] == pytest.approx(snr, abs=1e-4)
    else:
        assert reported["snr_db"] is None


def test_dtypes_and_shardings(compare, tmp_path):
    targets = ["F32", "BF16", "F16", "F8_E4M3", "F4", "F6_E2M3", "F64", "I8"]
    a = {code: normal(524, 502, seed=seed) for seed, code in enumerate(targets)}
    a |= {"tiny": normal(4096) * np.float32(1e-30), "scalar": normal()}
    b = {name: array.astype(DTYPES.get(name, BF16)) for name, array in reversed(a.items())}
    items = list(b.items())
    folder = save_folder(tmp_path / "b", dict(items[:3]), dict(items[3:]))
    report = compare(a, folder)
    assert [tensor["name"] for tensor in report["tensors"]] == list(a)
    for tensor in report["tensors"]:
        name = tensor["name"]
        assert (tensor["format_a"], tensor["format_b"]) == ("float32", b[name].dtype.name)
        assert_measured(tensor, [a[name]], [b[name]])
    assert_measured(report["total"], a.values(), [b[name] for name in a])
    assert [tensor["name"] for tensor in report["worst"][:2]] == ["I8", "F4"]
    assert compare(a, folder, "--threads", "1")["tensors"] == report["tensors"]


def test_codes_are_compared_by_their_values(compare):
    weight = normal(700, 416, dtype=BF16)
    fp8, mxfp4 = recipes.fp8(weight, (1, 416)), recipes.mx(weight, 4)
    values = [
        recipes.f32(fp8["weight"]) * recipes.f32(fp8["weight_scale"]),
        recipes.unpack(mxfp4["weight_packed"])
        * recipes.powers_of_two(mxfp4["weight_scale"]).repeat(32, 1),
    ]
    a, b = ({f"fc.{part}": array for part, array in side.items()} for side in (fp8, mxfp4))
    (tensor,) = compare(a, b)["tensors"]
    assert (tensor["name"], tensor["format_b"]) == ("fc.weight", "mxfp4")
    assert_measured(tensor, values[:1], values[1:])


def test_gguf(compare, tmp_path):
    blocks = gguf_files.random_blocks("q4_0", 8, 64)
    values = record("q4_0", np.frombuffer(blocks[2], np.uint8).reshape(-1, RECORDS["q4_0"][1]))
    plain = values.reshape(8, 64).astype(BF16)
    (tensor,) = compare(gguf_files.save(tmp_path / "a.gguf", {"w": blocks}), {"w": plain})[
        "tensors"
    ]
    assert tensor["format_a"] == "q4_0"
    assert_measured(tensor, [values], [plain])
    assert "renames" in compare(tmp_path / "a.gguf", {"fc.weight": plain}, status=1)["notes"][0]


@pytest.mark.parametrize(
    ("a", "b", "num_different", "max_error"),
    [
        (np.int64([2**62, 5]), np.int64([2**62 + 1, 5]), 1, 1),
        (np.uint64([2**64 - 1, 7]), np.int64([-1, 7]), 1, 2**64),
        (np.int64([2**53 + 1, 2**53]), np.float64([2**53, 2**53]), 1, 1),
        (np.full(4096, 2**24 + 1, np.int32), np.full(4096, 2**24, np.float32), 4096, 1),
        (np.array([True, False]), np.uint8([1, 3]), 1, 3),
        (np.complex64([1 + 2j, 3]), np.float32([1, 3]), 1, 2),
        (np.float64([1e-300, 0.0]), np.float64([2e-300, -0.0]), 1, 1e-300),
        (np.full(64, 1e-45, np.float32), np.zeros(64, np.float32), 64, 2.0**-149),
        (np.full(64, 2.0**127, np.float32), np.full(64, -(2.0**127), np.float32), 64, 2.0**128),
    ],
)
def test_no_difference_is_lost(compare, a, b, num_different, max_error):
    total = compare({"t": a}, {"t": b}, "--min-snr", "inf", status=1)["total"]
    assert (total["num_different"], total["max_error"]) == (num_different, max_error)


def test_nans_and_infinities(compare):
    a = normal(5000)
    a[[1, 2, 3000]] = np.nan, np.inf, -np.inf
    b = a.copy()
    b[1] = -np.nan
    total = compare({"t": a}, {"t": b}, "--min-snr", "inf")["total"]
    assert (total["num_different"], total["num_nonfinite"]) == (0, 3)
    b[[1, 2, 4000, 4001]] = 1, -np.inf, np.nan, 0
    report = compare({"t": a, "u": normal(9)}, {"t": b, "u": -normal(9)}, status=1)
    tensor = report["worst"][0]
    assert (tensor["num_different"], tensor["num_different_nonfinite"]) == (4, 3)
    assert (tensor["num_nonfinite"], tensor["max_error"]) == (4, abs(a[4001]))
    assert report["findings"] == ['Infinities or NaNs differ: "t".']


def test_tensors_without_a_match(cli, compare, tmp_path):
    a = {"same": normal(4), "empty": normal(0, 3), "old": normal(1), "turned": normal(2, 3)}
    b = {"same": normal(4), "empty": normal(0, 3), "new": normal(1), "turned": normal(3, 2)}
    report = compare(a, b, status=1)
    assert (report["only_in_a"], report["only_in_b"]) == (["old"], ["new"])
    assert report["shape_mismatches"] == [{"name": "turned", "shape_a": [2, 3], "shape_b": [3, 2]}]
    assert [tensor["name"] for tensor in report["tensors"]] == ["same", "empty"]
    before = snapshot(tmp_path)
    text = cli("compare", *sorted(tmp_path.iterdir()), status=1).stdout
    assert all(word in text for word in ("old", "new", "[3, 2]", "2 equal, 0 different"))
    assert snapshot(tmp_path) == before
    assert not compare(a, b, "--include", "same")["findings"]
    assert compare(a, b, "--exclude", "old", "--exclude", "t*", status=1)["findings"] == [
        'Only in B: "new".'
    ]


def test_a_limit_on_the_noise(compare):
    a = {"loud": np.float32([10, 10]), "quiet": np.float32([100, 100])}
    b = {name: array + 1 for name, array in a.items()}
    assert not compare(a, b, "--min-snr", "19.9")["findings"]
    assert compare(a, b, "--min-snr", "30", status=1)["findings"] == ['Below 30 dB: "loud".']


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_a_ratio_that_float64_cannot_give_meets_no_limit(cli, tmp_path, size):
    a, b = (
        save(tmp_path / f"{sign}.safetensors", {"w": np.float64([sign * size])}) for sign in (1, -1)
    )
    text = cli("compare", a, b, "--min-snr", "40", status=1).stdout
    assert re.search(r"w +float64 +float64 +unknown", text)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent", "cannot open"),
        ("a.safetensors --include typo", "matches no tensor"),
        ("a.safetensors --exclude * --min-snr inf", "no tensor to compare"),
        ("a.safetensors --min-snr nan", "--min-snr"),
        ("a.safetensors --min-snr high", "--min-snr"),
    ],
)
def test_unusable_input(cli, tmp_path, words, message):
    a = save(tmp_path / "a.safetensors", {"w": normal(4)})
    assert message in cli("compare", a, *words.split(), status=2, cwd=tmp_path).stderr


def test_stacked_experts_meet_separate_ones(compare, tmp_path):
    module = "model.layers.0.block_sparse_moe.experts"
    gate_up, down = normal(3, 2 * 8, 4), normal(3, 4, 8)
    stacked = {f"{module}.gate_up_proj": gate_up, f"{module}.down_proj": down}
    matrices = {"w1": gate_up[:, :8], "w3": gate_up[:, 8:], "w2": down}
    plain = {f"{module}.{i}.{name}.weight": m[i] for name, m in matrices.items() for i in range(3)}
    rounded = {name: array.astype(BF16) for name, array in plain.items()}
    # Only the separate ones come with a config.
    folder = save_folder(tmp_path / "in", rounded, config={"model_type": "mixtral"})
    report = compare(stacked, folder)
    assert {tensor["name"] for tensor in report["tensors"]} == set(plain)
    for tensor in report["tensors"]:
        assert_measured(tensor, [plain[tensor["name"]]], [rounded[tensor["name"]]])
    assert compare(folder, stacked)["total"]["max_error"] == report["total"]["max_error"]
