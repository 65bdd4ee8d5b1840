"""`dtypekit survey`, against NumPy and against what `convert` reports."""

import json
import re
import shutil
import subprocess
from html import unescape

import ml_dtypes
import numpy as np
import pytest

from checkpoint import gguf_files, recipes
from checkpoint.files import BF16, E4M3, normal, save, save_folder, snapshot
from support.manual import check_console_examples

ERRORS = ["snr_db", "rms_error", "max_error", "num_clipped", "num_zeroed", "num_nonfinite"]
LAYER = "model.layers.0."


@pytest.fixture
def survey(cli):
    def run(source, to, *options):
        return json.loads(cli("survey", source, "--to", to, "--json", *options).stdout)

    return run


@pytest.fixture
def model(tmp_path):
    """The projections that share a tensor scale lie in two shards, and differ in size."""
    first = {
        "model.embed_tokens.weight": normal(32, 256, dtype=BF16),
        LAYER + "self_attn.q_proj.weight": normal(1100, 256, dtype=BF16),
        LAYER + "mlp.down_proj.weight": normal(130, 96, dtype=BF16),
    }
    second = {
        LAYER + "self_attn.k_proj.weight": (37 * normal(64, 256)).astype(BF16),
        LAYER + "input_layernorm.weight": normal(256, dtype=BF16),
        "step": np.int64([3]),
    }
    return save_folder(tmp_path / "in", first, second, config={"model_type": "llama"})


def assert_as_converted(cli, report, source, out, *options):
    for number, to in enumerate(report["formats"]):
        path = out.with_stem(f"out{number}")
        converted = json.loads(cli("convert", source, path, "--to", to, "--json", *options).stdout)
        expected = {tensor["name"]: tensor for tensor in converted["tensors"]}
        assert {tensor["name"] for tensor in report["tensors"]} == set(expected)
        for tensor in report["tensors"]:
            result = tensor | tensor["results"][to]
            for key, value in expected[tensor["name"]].items():
                assert result[key] == (pytest.approx(value) if key in ERRORS else value), (to, key)
        total = report["total"][to]
        assert {key: total[key] for key in ERRORS} == pytest.approx(converted["total"])
        assert total["output_bytes"] == sum(t["output_bytes"] for t in expected.values())


def test_the_figures_are_those_of_convert(cli, survey, model, tmp_path):
    before = snapshot(tmp_path)
    formats = "fp8,fp8_block,nvfp4,mxfp4,int4,int8,float16,float8_e4m3fn,FP8-dynamic"
    report = survey(model, formats)
    assert snapshot(tmp_path) == before
    assert len(report["formats"]) == 8
    assert survey(model, formats, "--threads", "1")["tensors"] == report["tensors"]
    assert_as_converted(cli, report, model, tmp_path / "out", "--allow-unverified")


def test_options_and_a_quantized_input(cli, survey, convert, model, tmp_path):
    source = convert(model, "fp8", name="fp8")
    options = ["--exclude", "k_proj", "--include", "self_attn", "--scale-rule", "min_error"]
    report = survey(source, "nvfp4,mxfp4", *options)
    assert_as_converted(cli, report, source, tmp_path / "out", *options, "--allow-unverified")


def test_experts_are_split_as_convert_splits_them(cli, survey, tmp_path):
    module = LAYER + "block_sparse_moe.experts"
    stacks = {f"{module}.gate_up_proj": normal(2, 64, 32), f"{module}.down_proj": normal(2, 32, 32)}
    source = save_folder(tmp_path / "in", stacks, config={"model_type": "mixtral"})
    report = survey(source, "fp8,nvfp4")
    assert len(report["tensors"]) == 6
    assert_as_converted(cli, report, source, tmp_path / "out", "--allow-unverified")


def test_gguf(cli, survey, tmp_path):
    source = gguf_files.save(tmp_path / "in.gguf", *gguf_files.language_model(1, experts=2))
    report = survey(source, "q4_k_m,q8_0,f16")
    assert_as_converted(cli, report, source, tmp_path / "out.gguf")
    for tensor in survey(source, "q8_0,fp8")["tensors"]:
        assert tensor["results"]["q8_0"]["kept"] == tensor["results"]["fp8_dynamic"]["kept"]


def test_formats_that_safetensors_cannot_hold(survey, tmp_path):
    weight = normal(600, 512) / 8
    source = save(tmp_path / "in.safetensors", {"fc.weight": weight})
    schema = tmp_path / "mine.yaml"
    schema.write_text(
        "extends: builtin\ndtypes:\n  fp12: {id: 1000, kind: float, exponent_bits: 5,"
        " mantissa_bits: 6, bias: 15, nan: ieee, infinity: true}"
    )
    scales = recipes.block_max(weight, (1, 32)).repeat(32, 1) / np.float32(127)
    scales = scales.astype(np.float16)
    step = 2.0 ** (np.maximum(np.frexp(weight)[1] - 1, -14) - 6)
    expected = {
        "q8_0": (8.5, np.rint(weight / scales) * scales),
        "float8_e3m4": (8, weight.astype(ml_dtypes.float8_e3m4)),
        "fp12": (12, np.rint(weight / step) * step),
    }
    report = survey(source, ",".join(expected), "--schema", schema)
    for to, (bits, values) in expected.items():
        total, errors = report["total"][to], values.astype(float) - weight
        assert (total["bits_per_weight"], total["output_bytes"]) == (bits, bits * weight.size / 8)
        assert total["rms_error"] == pytest.approx(np.mean(errors**2) ** 0.5, rel=1e-4)
        assert total["max_error"] == pytest.approx(np.abs(errors).max(), rel=1e-4)


def test_values_out_of_range_are_counted(survey, tmp_path):
    large, spoilt = normal(8, 256), normal(8, 256)
    large[0, :2] = 1000, -1e30
    spoilt[3, 3] = np.nan
    source = save(tmp_path / "in.safetensors", {"a.weight": large, "b.weight": spoilt})
    report = survey(source, "float8_e4m3fn,float4_e2m1fn,q4_k,nvfp4")
    a, b = (tensor["results"] for tensor in report["tensors"])
    assert a["float8_e4m3fn"]["num_clipped"] == 2
    assert a["float8_e4m3fn"]["num_zeroed"] == np.sum(large.astype(E4M3) == 0)
    assert a["q4_k"]["num_nonfinite"] + a["q4_k"]["num_clipped"] > 0
    assert [b[to]["num_nonfinite"] for to in report["formats"]] == [1, 1, 1, 16]
    assert 15 < b["q4_k"]["snr_db"] < 30


def test_a_format_that_fits_no_tensor_is_left_out(cli, survey, tmp_path):
    tensors = {"model.layers.0.fc.weight": normal(8, 64)}
    source = save_folder(tmp_path / "in", tensors, config={"model_type": "unheard_of"})
    report = survey(source, "q4_k,fp8")
    assert report["formats"] == ["fp8_dynamic"]
    assert re.match("q4_k is left out.*divide by 256", report["notes"][0])
    assert "divide by 256" in cli("survey", source, "--to", "q4_k", status=2).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--to fp8,nvfp5", "nvfp5"),
        ("--to int16", "no float"),
        ("--to mlp=fp8", "--include"),
        ("--to q4_k_m", "GGUF"),
        ("--to fp8 --include typo", "matches no tensor"),
        ("--to float16 --scale-rule min_error", "no scales"),
        ("--to fp8 --html in/config.json", "this is the input"),
        ("--to fp8 --html in/tokenizer.model", "not a survey's page"),
        ("--to fp8 --html old.html", "not a survey's page"),
        ("--to fp8 --html out.gguf", "web page"),
        ("--to fp8 --html absent/page.html", "absent/page.html"),
        ("--to fp9 --html old.html", "fp9"),
    ],
)
def test_refusals_change_nothing(cli, model, tmp_path, words, message):
    (tmp_path / "old.html").write_text("<!DOCTYPE html>old")
    (model / "tokenizer.model").write_text("tokens")
    before = snapshot(tmp_path)
    assert message in cli("survey", "in", *words.split(), status=2, cwd=tmp_path).stderr
    assert snapshot(tmp_path) == before


def test_a_page_replaces_an_empty_file_or_an_earlier_page(cli, model):
    (path := model / "page.html").touch()
    for to in ("mxfp4", "mxfp8"):
        cli("survey", model, "--to", to, "--html", path)
        assert f'"formats":["{to}"]' in path.read_text()
    assert cli("survey", model, "--to", "mxfp8", "--html", "-").stdout == path.read_text()


EVIL = """</script><!--<img src=x onerror="document.write('run')">&amp;\\"""


@pytest.fixture
def page(cli, tmp_path):
    tensors = {f"{EVIL}.weight": normal(8, 256), "layers.7.fc.weight": normal(999, 1024)}
    source = save(tmp_path / "<b>.safetensors", tensors)
    cli("survey", source, "--to", "fp8,q4_k", "--html", tmp_path / "page.html")
    return tmp_path / "page.html", tensors


def test_the_page_holds_names_as_data_and_needs_nothing_else(page):
    path, tensors = page
    text = path.read_text()
    assert text.count("</script") == text.count("<script") == 2
    assert not any(markup in text for markup in ("<img", "<!--", "<b>", "<link", "url("))
    assert re.findall(r"https?://[^\"]*", text) == ["http://www.w3.org/2000/svg"]
    data = json.loads(re.search(r'application/json">(.*?)</script', text, re.DOTALL)[1])
    for row, (name, values), tolerance in zip(
        data["tensors"], tensors.items(), (0, 0.01), strict=True
    ):
        assert row[0] == name
        first, counts = row[4:6]
        exponents = np.frexp(values)[1] - 1
        expected = [np.sum(exponents == first + i) for i in range(len(counts))]
        assert counts == pytest.approx(expected, abs=tolerance * values.size)
        assert sum(counts) == pytest.approx(values.size, rel=1e-4)


@pytest.mark.long
def test_a_browser_draws_the_page(page, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}/profile", page[0].as_uri()]
    document = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    drawn = document.split("<script")[0]
    assert f"{EVIL}.weight" in map(unescape, re.findall("<td>([^<]*)</td>", drawn))
    assert "<img" not in drawn
    assert [drawn.count(part) for part in ("<circle", 'class="column"', "<figure")] == [2, 2, 3]


def test_the_examples_print_what_the_manual_shows(cli, tmp_path):
    check_console_examples("compare-and-survey.md", cli, tmp_path)
