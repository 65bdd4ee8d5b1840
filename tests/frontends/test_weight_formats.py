"""The formats with a layout, through Python and the command, against decoders written by hand."""

import enum
import json
import os
import pickle
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import yaml

from quantize import weight_reference as reference
from support.manual import blocks

ROOT = Path(__file__).parents[2]
SCHEMA = yaml.safe_load((ROOT / "schema/dtypes.yaml").read_text())["block_formats"]
FORMATS = [name for name, entry in SCHEMA.items() if isinstance(entry["element"], dict)]
INVENTED = (ROOT / "tests/quantize/invented.yaml").read_text()


def weights(*shape, seed=0):
    """With heavy tails, and rows of different sizes."""
    random = np.random.default_rng(seed)
    rows = random.uniform(0.02, 0.08, (*shape[:-1], 1))
    return np.float32(random.standard_t(8, shape) * rows)


def snr(x, q):
    x = np.float64(x)
    return 10 * np.log10((x**2).sum() / ((x - q.dequantize()) ** 2).sum())


def by_hand(q):
    entry, tensors = SCHEMA[q.format], q.tensors
    if "absmax" in tensors:
        tensors["quant_map"] = np.float32(entry["element"]["codebook"])
        tensors["nested_quant_map"] = np.float32(entry["scale"].get("codebook", []))
    with np.errstate(all="ignore"):
        return reference.decode(q.format, tensors, q.shape, q.block[-1] or q.shape[-1])


def assert_same_bits(actual, expected):
    both_nan = np.isnan(actual) & np.isnan(expected)
    bits = [np.where(both_nan, 0, x).view(np.uint32) for x in (actual, expected)]
    np.testing.assert_array_equal(*bits)


def descriptions(name):
    """Shapes with ragged groups, words and panels, and each kind of cell."""
    if name in reference.RECORDS:
        size = reference.RECORDS[name][0]
        return [((1, size), {}), ((23, 768), {})]
    found = [((70, 640), {}), ((3, 37), {"block": 16}), ((9, 100), {"block": 0})]
    found += [((2, 17000), {"block": 48}), ((65, 72), {"block": 8}), ((5, 21), {"block": 3})]
    if "absmax" not in SCHEMA[name]["tensors"]:
        found += [((8, 256), {"scale_dtype": dtype}) for dtype in ("bf16", "float16", "float32")]
    return found


@pytest.mark.parametrize("name", FORMATS)
def test_random_bytes_decode_as_by_hand(dk, name):
    random = np.random.default_rng(1)
    for shape, description in descriptions(name):
        q = dk.quantize(np.zeros(shape, np.float32), name, **description)
        for key, array in q.tensors.items():
            if key == "g_idx":
                random.shuffle(array)
            else:
                data = array.view(np.uint8)
                data[...] = random.integers(0, 256, data.shape)
        expected = by_hand(q)
        assert_same_bits(q.dequantize(), expected)
        with np.errstate(all="ignore"):
            narrow = np.float32(expected.astype(ml_dtypes.bfloat16))
        assert_same_bits(np.float32(q.dequantize("bfloat16")), narrow)


@pytest.mark.parametrize("name", FORMATS)
def test_encoding_is_as_good_as_its_bits_allow(dk, name):
    entry = SCHEMA[name]
    planes = entry["element"].get("planes", [entry["element"]])
    bits = 1.5 if name.startswith(("tq", "q2_0")) else sum(p.get("bits", 0) for p in planes)
    bits = bits or entry.get("bits", 8)
    for shape, description in descriptions(name):
        x = weights(*shape)
        q = dk.quantize(x, name, report=True, **description)
        assert_same_bits(q.dequantize(), by_hand(q))
        assert q.report.snr_db == pytest.approx(snr(x, q), abs=1e-3)
        searched = dk.quantize(x, name, scale_rule="min_error", **description)
        if x.size > 10000:
            assert snr(x, searched) >= snr(x, q) - 0.01
            # A bit is worth 6 dB, less what the tails cost. The 1-bit integers are -1 and 0.
            assert snr(x, searched) > (6 * bits - 7 if bits > 1 else 0.5)


def test_the_codebooks_are_what_their_authors_define():
    from statistics import NormalDist

    top, quantile = 0.9677083, NormalDist().inv_cdf
    high = [quantile(p) for p in np.linspace(top, 0.5, 9)[:-1]]
    low = [-quantile(p) for p in np.linspace(top, 0.5, 8)[:-1]]
    expected = np.sort([*low, 0, *high]) / high[0]
    np.testing.assert_allclose(SCHEMA["nf4"]["element"]["codebook"], expected, atol=1e-6)
    fp4 = np.array([0, 1 / 16, 8, 12, 4, 6, 2, 3]) / 12
    np.testing.assert_allclose(SCHEMA["bnb_fp4"]["element"]["codebook"], [*fp4, *-fp4], atol=1e-7)
    nested = SCHEMA["nf4_dq"]["scale"]["codebook"]
    np.testing.assert_allclose(nested, reference.dynamic_map(), rtol=1e-6)


@pytest.mark.parametrize("name", FORMATS)
def test_extreme_blocks_stay_finite(dk, name):
    x = weights(16, 512)
    for row, factor in enumerate([0, 1e-44, 1e-38, 1e-20, 1e-7, 1e3]):
        x[row] *= factor
    x[6], x[7], x[8], x[9, ::2] = 0.5, -0.5, np.abs(x[8]), 0
    for rule in (None, "min_error"):
        back = dk.quantize(x, name, scale_rule=rule).dequantize()
        assert np.isfinite(back).all()
        if not name.endswith("_dq"):  # whose scales share an offset
            assert not back[0].any()
    assert dk.quantize(x[:0], name).dequantize().shape == (0, 512)
    assert dk.quantize(x[:, :0], name).dequantize().shape == (16, 0)
    x[3, 300] = np.inf
    with pytest.raises(OverflowError, match="index 1836 is infinite or NaN"):
        dk.quantize(x, name)


def reaching(top):
    """Rows of several kinds whose magnitudes go up to `top`."""
    x = np.random.default_rng(4).uniform(-1, 1, (16, 512))
    x[0], x[1], x[2], x[3], x[4, ::2], x[5, ::16] = 1, -1, np.sign(x[2]), np.abs(x[3]), -1, 1
    x[6:11] = np.clip(x[6:11] * 1.1, -1, 1) * [[1], [0.999], [0.99], [0.9], [0.6]]
    x[11], x[12, ::32] = 0.9 + x[11] / 10, -1
    return x * float(top)


@pytest.mark.parametrize("name", FORMATS)
def test_finite_weights_decode_as_finite(dk, name):
    """Also in their own dtype, and as the libraries compute, which saturate nothing."""
    has_choice = any(t.get("any_float") for t in SCHEMA[name].get("tensors", {}).values())
    dtypes = np.float16, ml_dtypes.bfloat16, np.float32
    sources = [reaching(ml_dtypes.finfo(dtype).max).astype(dtype) for dtype in dtypes]
    for x in (*sources, np.float32(reaching(1e5))):
        for scale_dtype in dtypes if has_choice else [None]:
            for rule in {SCHEMA[name].get("encoder", "min_error"), "min_error"}:
                q = dk.quantize(x, name, scale_rule=rule, scale_dtype=scale_dtype)
                assert np.isfinite(by_hand(q).astype(x.dtype)).all(), (x.dtype, scale_dtype, rule)


def test_only_what_would_overflow_is_clipped(dk):
    x = np.float16([np.linspace(-60000, 60000, 64), np.linspace(-30000, 30000, 64)])
    q = dk.quantize(x, "mlx8", report=True)
    error = np.abs(q.dequantize() - x)
    # MLX's product of an element and its scale is a float16, so a group spans at most 65504.
    assert error[0, 16:48].max() < 200 and error[1].max() < 200
    assert (q.report.num_clipped, q.report.num_nonfinite) == ((error > 200).sum(), 0)
    x = np.float16(reaching(65504))
    for name in ("q8_0", "q6_k", "gptq8", "nbits8_zp"):
        assert snr(x, dk.quantize(x, name)) > 35


def test_a_format_without_a_finite_choice_fails(dk):
    registry = dk.Registry.parse(
        "extends: builtin\nblock_formats: {big: {id: 1000, block_size: 8, record: {d: 1, q: 8}, "
        "element: {in: q, dtype: int8}, scale: {in: d, bits: 8, codebook: [2e38, 2.1e38]}}}"
    )
    with pytest.raises(OverflowError, match="block at index 8 would decode as infinite"):
        dk.quantize(np.float32([0] * 8 + [3.4e38] * 8), "big", registry=registry)


@pytest.mark.parametrize("name", ["mlx2", "mlx4", "gptq3", "nbits4_fzp", "ct_int1", "nf4"])
def test_a_short_last_group_is_fitted_without_its_padding(dk, name):
    x = weights(1 if name == "nf4" else 24, 128 + 40) + 1
    for rule in ("min_error", "min_max" if name.startswith("mlx") else None):
        ragged = dk.quantize(x, name, block=128, scale_rule=rule).dequantize()[:, 128:]
        alone = dk.quantize(x[:, 128:], name, block=40, scale_rule=rule).dequantize()
        errors = [np.linalg.norm(values - x[:, 128:]) for values in (ragged, alone)]
        assert errors[0] == pytest.approx(errors[1], rel=1e-3)


@pytest.mark.parametrize("name", [n for n in FORMATS if "encoder" in SCHEMA[n]])
def test_min_error_is_never_worse_than_the_default_rule(dk, name):
    x = weights(32, 512)
    spiked = x.copy()
    spiked[:, 5::128] = 10
    exact = dk.quantize(x, name).dequantize()
    importance = np.float32(np.random.default_rng(3).lognormal(0, 2, 512))
    for values in (x, spiked, x + 2, exact, x * 1e-6, x * 1e-37, np.float32(reaching(3.4e38))):
        plain = dk.quantize(values, name).dequantize()
        for weight in (None, importance):
            best = dk.quantize(values, name, scale_rule="min_error", importance=weight).dequantize()
            squares = (np.float64(values) - [plain, best]) ** 2 * (1 if weight is None else weight)
            # Those are the values that share the outermost scale.
            errors = squares.reshape(2, 1 if name.endswith("_dq") else values.size // 256, -1).sum(
                2
            )
            assert (errors[1] <= errors[0] * (1 + 1e-4)).all()


@pytest.mark.parametrize("name", [n for n in FORMATS if isinstance(SCHEMA[n].get("zero"), dict)])
def test_min_error_beats_min_max_on_lopsided_groups(dk, name):
    """There the best line needs a zero point that cannot be stored."""
    x = weights(32, 512)
    spiked = x.copy()
    spiked[:, 5::128] = 10
    for values in (x - 2, x + 2, spiked, -spiked, 0 * x + 0.3, 0 * x - 0.3):
        plain, searched = (
            np.linalg.norm(values - dk.quantize(values, name, scale_rule=rule).dequantize())
            for rule in ("min_max", "min_error")
        )
        # The allowance is for the rounding of a float16 scale.
        assert searched <= 1.01 * plain + 2**-11 * np.linalg.norm(values)


@pytest.mark.parametrize(("name", "lowest"), [("q4_0", -8), ("q5_0", -16)])
def test_ties_go_up_as_in_ggml(dk, name, lowest):
    x = np.float32([lowest, *(np.arange(31) % 14 - 7.5)])
    for sign in (1, -1):
        up = dk.quantize(sign * x, name).dequantize()
        np.testing.assert_array_equal(sign * up, np.floor(x + 0.5))
    even = dk.quantize(x, name, rounding="nearest_even").dequantize()
    np.testing.assert_array_equal(even, np.rint(x))


def test_the_report_counts_clipped_values_and_no_padding(dk):
    x = np.float32(np.random.default_rng(5).uniform(-2, 2, (9, 75))) * 8 * 65504
    q = dk.quantize(x, "ct_int4", block=20, scale_rule="symmetric", report=True)
    assert (q.scales == 65504).all()
    assert q.report.num_clipped == ((x < -8.5 * 65504) | (x > 7.5 * 65504)).sum()


@pytest.mark.parametrize("name", ["tq1_0", "tq2_0", "q2_0"])
def test_ternary_weights_are_exact(dk, name):
    x = np.float32(np.random.default_rng(2).integers(-1, 2, (4, 512)) * 0.375)
    np.testing.assert_array_equal(dk.quantize(x, name).dequantize(), x)


@pytest.mark.parametrize(
    ("format", "description", "gain"),
    [
        ("nvfp4", {}, 1),
        ("int4", {"block": 128}, 1),
        ("int4", {}, 5),
        ("int4", {"axis": 1}, 1),
        ("int4", {"block": (50, 48), "scale_dtype": "bfloat16"}, 1),
        ("uint4", {"block": 100}, 1),
        ("mxfp4", {}, 0.1),
        ("mxint8", {}, 0),
        ("float8_e4m3fn", {"axis": 0}, 0),
    ],
)
def test_min_error_gains_in_plain_formats(dk, format, description, gain):
    x = weights(130, 1024)
    x[0] = 0
    plain = dk.quantize(x, format, **description)
    searched = dk.quantize(x, format, scale_rule="min_error", **description)
    assert snr(x, searched) >= snr(x, plain) + gain
    assert (np.float32(searched.scales) > 0).all()
    assert [a.shape for a in searched.tensors.values()] == [a.shape for a in plain.tensors.values()]
    x[5, 7] = np.nan
    lost = (dk.quantize(x, format, scale_rule=rule, **description) for rule in (None, "min_error"))
    np.testing.assert_array_equal(*(np.isnan(q.dequantize()) for q in lost))


@pytest.mark.parametrize("name", ["q4_0", "q4_k", "iq4_xs", "nf4", "awq", "nvfp4"])
def test_importance_moves_the_error_elsewhere(dk, name):
    x = weights(64, 512)
    importance = np.float32(np.random.default_rng(3).lognormal(0, 2, 512))

    def error(**options):
        return (importance * (x - dk.quantize(x, name, **options).dequantize()) ** 2).sum()

    assert error(importance=importance) < 0.85 * error(scale_rule="min_error")
    assert error(importance=np.tile(importance, (64, 1))) == error(importance=importance)
    assert error(importance=0 * importance) == pytest.approx(error(scale_rule="min_error"), 0.01)
    with pytest.raises(ValueError, match=r"importance\[0\] is -"):
        error(importance=-importance)
    with pytest.raises(ValueError, match="importance has the shape"):
        error(importance=importance[1:])
    with pytest.raises(ValueError, match="goes with the scale rule min_error"):
        error(importance=importance, scale_rule="symmetric")


@pytest.mark.parametrize("name", ["mxfp8", "mxfp4", "nvfp4"])
def test_scales_in_cublas_order(dk, name):
    x = weights(130, 160)
    plain, tiled = dk.quantize(x, name), dk.quantize(x, f"{name}_cublas")
    r, c = np.indices(plain.scales.shape)
    tiles = -(-c.shape[1] // 4)
    expected = np.zeros(256 * 4 * tiles, np.uint8)
    places = 512 * (r // 128 * tiles + c // 4) + 16 * (r % 32) + 4 * (r % 128 // 32) + c % 4
    expected[places] = plain.scales.view(np.uint8)
    assert tiled.scales.shape == (256, 4 * tiles)
    assert tiled.scales.tobytes() == expected.tobytes()
    assert tiled.data.tobytes() == plain.data.tobytes()
    np.testing.assert_array_equal(tiled.dequantize(), plain.dequantize())


def test_wrapping_and_requantizing(dk):
    x = weights(2, 4, 256)
    q = dk.quantize(x, "q4_k")
    assert (q.data.shape, q.data.dtype, q.scales, q.nbytes) == ((2, 4, 144), np.uint8, None, 1152)
    assert dk.quantize(x, "nvfp4").nbytes == 1024 + 128 + 4
    wrapped = dk.QuantizedArray(q.data, None, "q4_k", x.shape)
    np.testing.assert_array_equal(dk.dequantize(wrapped), q.dequantize())
    for name in ("gptq3", "mlx5", "nf4_dq", "mxfp4"):
        there = dk.quantize(q, name)
        values = there.dequantize()
        np.testing.assert_array_equal(values, dk.quantize(q.dequantize(), name).dequantize())
        assert (
            dk.quantize(there, "q6_k").data.tobytes() == dk.quantize(values, "q6_k").data.tobytes()
        )
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(there)).dequantize(), values)
    made = dk.quantize(x[0], "gptq4", block=32, scale_dtype="bfloat16")
    tensors = {key: array for key, array in made.tensors.items() if key != "g_idx"}
    again = dk.QuantizedArray.from_tensors(tensors, "gptq4", (4, 256), block=32)
    for _ in range(2):  # the second call has a plan
        np.testing.assert_array_equal(again.dequantize(), made.dequantize())


def test_mistakes_have_clear_errors(dk):
    x = weights(8, 256)
    with pytest.raises(ValueError, match="q4_k needs rows of whole blocks, but 200 values"):
        dk.quantize(x[:, :200], "q4_k")
    with pytest.raises(ValueError, match=r"data of q4_k must be uint8 of shape \(8, 144\)"):
        dk.QuantizedArray(np.zeros((8, 143), np.uint8), None, "q4_k", x.shape)
    with pytest.raises(ValueError, match="q4_k has no scales"):
        dk.QuantizedArray(np.zeros((8, 144), np.uint8), x, "q4_k", x.shape)
    with pytest.raises(ValueError, match="q4_0 has blocks of 32 values, not 64"):
        dk.quantize(x, "q4_0", block=64)
    with pytest.raises(ValueError, match="cannot be min_max; use symmetric, extreme"):
        dk.quantize(x, "q4_0", scale_rule="min_max")
    with pytest.raises(ValueError, match="did you mean the block format 'q4_k'"):
        dk.quantize(x, "Q4_K")
    with pytest.raises(ValueError, match="rounds to nearest"):
        dk.quantize(x, "q4_0", rounding="toward_zero")
    with pytest.raises(ValueError, match=r"iq2_xxs is not supported: GGML_TYPE_IQ2_XXS .* grid"):
        dk.quantize(x, "iq2_xxs")
    tensors = dk.quantize(x, "gptq4").tensors
    with pytest.raises(ValueError, match="gptq4 needs qzeros"):
        dk.QuantizedArray.from_tensors(tensors | {"qzeros": None}, "gptq4", x.shape)
    for group in (2, -1):
        tensors["g_idx"][7] = group
        with pytest.raises(ValueError, match=rf"g_idx\[7\] is {group}, but the groups are 0 to 1"):
            dk.QuantizedArray.from_tensors(tensors, "gptq4", x.shape).dequantize()


def test_an_invented_format(dk):
    registry = dk.Registry.parse(INVENTED)
    x = weights(40, 384)
    q = dk.quantize(x, "pair3", registry=registry)
    r = q.data.reshape(-1, 56)
    codes = reference.runs(r[:, 8:40], 2, 16) + 4 * reference.runs(r[:, 40:], 1, 1)
    table = np.float32([-9, -5.5, -3, -1, 1, 3, 5.5, 9])
    outer = np.float32(r[:, :2].copy().view(ml_dtypes.bfloat16))
    scales = reference.each(reference.stream(r[:, 2:8], 6, 8), 16) * outer
    assert_same_bits(q.dequantize(), (table[codes] * scales).reshape(x.shape))
    assert snr(x, q) > 15.5


def test_unsigned_scales_are_never_meant_to_be_negative(dk):
    registry = dk.Registry.parse(INVENTED + "    negative_scales: true\n")
    x = weights(40, 384)
    assert snr(x, dk.quantize(x, "pair3", registry=registry)) > 15.5


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("high: 16", "high: 17", 8, r"8 bits are unused, from bit 0 of high\[16\] on; shrink"),
        (
            "in: high, bits: 1",
            "in: low, bits: 1",
            9,
            r"element overlaps itself at bit 0 of low\[0\]",
        ),
        ("in: scales, bits: 6", "in: scales, bits: 7", 12, r"scale overlaps element at .*; move"),
        ("high: 16", "high: 15", 9, "element reaches bit 440, outside the 440 bits of its record"),
        ("in: high", "in: hihg", 10, "did you mean 'high'"),
        ("per: 16", "per: 24", 12, "per is 24, .*; use a divisor"),
        ("5.5, 9]", "5.5, 9, 10]", 11, "the codebook has 9 values; 3 bits need from 2 to 8"),
        ("5.5, 9]", "5.5, .inf]", 11, "write a finite number"),
        ("d: bfloat16", "d: float64", 12, "use at most 8, or float16"),
        ("bits: 2, run", "bits: 3, run", 10, "run needs codes of 1, 2, 4 or 8 bits"),
    ],
)
def test_schema_mistakes_name_the_line_and_a_remedy(dk, old, new, line, message):
    assert old in INVENTED
    with pytest.raises(ValueError, match=rf":{line}: pair3: .*{message}"):
        dk.Registry.parse(INVENTED.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("small_scale: epsilon", "small_scale: epsilom", "did you mean 'epsilon'"),
        ("          halves_integer_span: false\n", "", "halves_integer_span"),
        ("  recipe:\n", "  method:\n", "only a built-in recipe has arithmetic"),
    ],
)
def test_a_recipes_facts_are_checked(cli, tmp_path, old, new, message):
    text = (ROOT / "schema/dtypes.yaml").read_text()
    assert old in text
    (tmp_path / "edited.yaml").write_text(text.replace(old, new))
    assert message in cli("info", "--schema", tmp_path / "edited.yaml", "int8", status=2).stderr


def test_a_users_names_come_before_built_in_ones(dk):
    registry = dk.Registry.parse(
        "extends: builtin\ndtypes: {nf4: {id: 1000, kind: int, bits: 4}}\n"
        "block_formats: {q4_0: {id: 1000, element: int4, scale: float16, block_size: 4}}"
    )
    assert dk.quantize(weights(8), "q4_0", registry=registry).scales.shape == (2,)
    assert dk.quantize(weights(8), "nf4", registry=registry).scales.shape == (1,)


@pytest.mark.parametrize("name", ["NF4", "PAIR3"])
def test_a_member_for_a_users_format_needs_its_registry(dk, name):
    own = enum.IntEnum("BlockFormat", {name: 1000, "Q4_K": dk.BlockFormat.Q4_K.value})
    assert dk.quantize(weights(256), own.Q4_K).format == "q4_k"
    for call in (dk.quantize, dk.round_through):
        with pytest.raises(ValueError, match="pass that as `registry`"):
            call(weights(256), own[name])


def test_info(cli):
    listed = {f["name"]: f for f in json.loads(cli("info", "formats", "--json").stdout)}
    assert list(listed) == list(SCHEMA)
    for name, (values, size) in reference.RECORDS.items():
        assert listed[name]["bits_per_weight"] == 8 * size / values
    assert listed["q6_k"]["codes"] == {"ggml": {"name": "GGML_TYPE_Q6_K", "code": 14}}
    assert [listed[name]["bits_per_weight"] for name in ("mxfp4", "awq")] == [4.25, 4 + 20 / 128]
    text = cli("info", "q4_k").stdout
    for fact in ("4.5", "q * (s * S) - (m * M)", "s4[5:4] s0", "mmmmssss", "q32 q0"):
        assert fact in text
    assert "int32 [4096, 512]" in cli("info", "awq").stdout
    assert "qqqqqqqq  q1 q0" in cli("info", "mxfp4").stdout
    assert "grid" in cli("info", "iq1_s", status=2).stderr
    assert "3.5" in cli("info", "--schema", ROOT / "tests/quantize/invented.yaml", "pair3").stdout


def test_the_manual(python, build_dir, tmp_path):
    [in_python], [in_cpp], [schema] = (
        blocks("weight-formats.md", x) for x in ("python", "cpp", "yaml")
    )
    printed = blocks("weight-formats.md", "text")
    assert python("-c", in_python) == printed[0]
    assert set(schema.splitlines()) <= set(INVENTED.splitlines())
    (tmp_path / "example.cc").write_text(in_cpp)
    folders = [f"-I{ROOT / name}" for name in ("runtime/include", "generated/cpp", "generated/c")]
    library = [f"-L{build_dir}/lib", f"-Wl,-rpath,{build_dir}/lib", "-ldtypekit"]
    subprocess.run(
        ["c++", "-std=c++17", *folders, "example.cc", *library], cwd=tmp_path, check=True
    )
    assert subprocess.check_output(tmp_path / "a.out", text=True) == printed[1]


IN_C = """
#include "own/blocks.h"
#include "own/enums.h"
_Static_assert(sizeof(own_block_pair3) == 56 && OWN_BLOCK_FORMAT_PAIR3 == 1000, "");
"""
IN_CPP = """
#include "own/registry.hpp"
static_assert(own::BlockFormatOf(own::BlockFormat::kPair3)->layout->record_bytes == 56);
static_assert(own::BlockFormatFromName("q4_k") == own::BlockFormat::kQ4K);
"""
IN_PYTHON = """
import numpy as np, dtypekit
from own.dtype import SCHEMA_TEXT
from own.enums import BlockFormat
registry = dtypekit.Registry.parse(SCHEMA_TEXT)
q = dtypekit.quantize(np.arange(128, dtype=np.float32), BlockFormat.PAIR3, registry=registry)
print(BlockFormat.PAIR3.value, BlockFormat.Q4_K.value, q.data.tobytes().hex())
"""
IN_JAVA = """
import org.dtypekit.*;
import own.BlockFormat;
public class Main {
  public static void main(String[] args) {
    float[] x = new float[128];
    for (int i = 0; i < x.length; i++) x[i] = i;
    Registry registry = Registry.parse(own.Schema.TEXT);
    QuantizedTensor q = QuantizedTensor.of(registry, BlockFormat.PAIR3.schemaName(), 128);
    Quantization.quantize(x, DType.FLOAT32, q);
    System.out.println(BlockFormat.PAIR3.value() + " " + BlockFormat.Q4_K.value());
    for (int i = 0; i < 56; i++) System.out.printf("%02x", q.data().get(i));
  }
}
"""


def test_an_invented_format_appears_in_every_language(dk, python, cli, jar, tmp_path):
    cli(
        "generate",
        "--schema",
        ROOT / "tests/quantize/invented.yaml",
        "--out",
        tmp_path,
        "--namespace",
        "own",
    )
    folders = [ROOT / "runtime/include", ROOT / "generated/cpp", ROOT / "generated/c"]
    flags = ["-fsyntax-only", "-Wall", "-Werror", *(f"-I{f}" for f in folders)]
    subprocess.run(
        ["cc", *flags, "-Ic", "-xc", "-"], input=IN_C, text=True, cwd=tmp_path, check=True
    )
    subprocess.run(
        ["c++", *flags, "-Icpp", "-xc++", "-"], input=IN_CPP, text=True, cwd=tmp_path, check=True
    )
    x = np.arange(128, dtype=np.float32)
    expected = dk.quantize(x, "pair3", registry=dk.Registry.parse(INVENTED)).data.tobytes().hex()
    assert python("-c", IN_PYTHON, cwd=tmp_path / "python").split() == ["1000", "27", expected]
    (tmp_path / "Main.java").write_text(IN_JAVA)
    sources = ["Main.java", "java/own/BlockFormat.java", "java/own/Schema.java"]
    subprocess.run(["javac", "-cp", jar, "-d", ".", *sources], cwd=tmp_path, check=True)
    printed = subprocess.check_output(["java", "-cp", f"{jar}:.", "Main"], cwd=tmp_path, text=True)
    assert printed.split() == ["1000", "27", expected]


@pytest.mark.parametrize(
    ("rest", "members"),
    [
        ("extends: builtin", ["Q40 = 1000", "Q4_1 = 21"]),  # C++ spells q4_0 as it does q40
        ("enums: {block_format: {members: {mine: {value: 1}}}}", ["MINE = 1"]),
    ],
)
def test_the_enum_of_formats_gives_way_to_a_users_names(cli, tmp_path, rest, members):
    (tmp_path / "own.yaml").write_text(
        "dtypes: {e: {id: 1000, like: int4}, s: {id: 1001, like: float16}}\n"
        f"block_formats: {{q40: {{id: 1000, element: e, scale: s, block_size: 4}}}}\n{rest}"
    )
    cli("generate", "--schema", "own.yaml", "--lang", "python", "--out", ".", cwd=tmp_path)
    text = (tmp_path / "python/own/enums.py").read_text()
    assert text.count("class BlockFormat(") == 1 and "Q4_0" not in text
    assert all(member in text for member in members)


STANDALONE = """
#include <cstdio>
#include "dtypekit/block_layouts.hpp"
#include "dtypekit/block_matrix-inl.h"
#include "dtypekit/block_packing-inl.h"
#include "own/block_formats.hpp"
#include "own/blocks.h"
namespace hn = hwy::HWY_NAMESPACE;
namespace dk = dtypekit::HWY_NAMESPACE;
THE_MANUALS_LOOPS
int main() {
  struct { uint8_t elements[384], scales[24], outer[6]; } codes;
  own_block_pair3 records[3];
  float values[3 * OWN_BLOCK_PAIR3_VALUES];
  if (std::fread(&codes, sizeof codes, 1, stdin) != 1) return 1;
  using own::block_layouts::kPair3;
  dk::PackBlocks<kPair3>({codes.elements, codes.scales, codes.outer}, {1, 384}, {records});
  dk::DecodeBlocks<kPair3>({records}, 0, 3, values);
  std::fwrite(records, sizeof records, 1, stdout);
  std::fwrite(values, sizeof values, 1, stdout);
}
"""


def test_an_invented_format_in_a_standalone_layer(dk, cli, tmp_path):
    dtypes = "dtypes: {f32: {id: 0, like: float32}, bfloat16: {id: 1, like: bfloat16}}"
    (tmp_path / "own.yaml").write_text(INVENTED.replace("extends: builtin", dtypes))
    cli("generate", "--schema", "own.yaml", "--standalone", "--out", ".", cwd=tmp_path)
    loops = "".join(blocks("weight-formats.md", "c++"))
    (tmp_path / "main.cc").write_text(STANDALONE.replace("THE_MANUALS_LOOPS", loops))
    highway = Path(os.environ.get("CMAKE_PREFIX_PATH", "/usr").split(":")[0]) / "include"
    flags = ["-std=c++17", "-fno-exceptions", "-Wall", "-Werror", "-Iinclude", "-Icpp", "-Ic"]
    subprocess.run(
        ["c++", *flags, "-idirafter", highway, "-DNDEBUG", "-O1", "main.cc"],
        cwd=tmp_path,
        check=True,
    )
    q = dk.quantize(weights(384), "pair3", registry=dk.Registry.load(tmp_path / "own.yaml"))
    r = q.data.reshape(-1, 56)
    elements = reference.runs(r[:, 8:40], 2, 16) + 4 * reference.runs(r[:, 40:], 1, 1)
    codes = elements, reference.stream(r[:, 2:8], 6, 8), r[:, :2]
    given = b"".join(np.uint8(operand).tobytes() for operand in codes)
    printed = subprocess.check_output(tmp_path / "a.out", input=given)
    assert printed == q.data.tobytes() + q.dequantize().tobytes()


@pytest.mark.long
def test_against_the_libraries_that_define_them(python, peers_python):
    tests = ROOT / "tests/quantize/weights_with_peers.py"
    assert " passed" in python("-m", "pytest", "-q", "--noconftest", tests, program=peers_python)
