"""Schemas that stand alone, and stored ones that meet newer built-in names."""

import shutil

import numpy as np
import pytest

from dtypekit_codegen.load import load_model
from support.schemas import mistakes, write

SCHEMA = """
dtypes:
  f32:  {id: 0, like: float32}
  half: {id: 1, like: fp16, codes: {onnx: {name: FLOAT16, code: 10, note: Ours}}}
  twin: {id: 2, like: float32}
  bool: {id: 3, like: bool}
  c32:  {id: 4, like: complex32}
  tern: {id: 5, kind: codebook, bits: 2, values: [-1, 0, 1]}
  q15:  {id: 17, kind: int, bits: 16, fraction_bits: 15}
"""


def test_like_takes_the_layout_and_the_codes(tmp_path):
    model, builtin = load_model(write(tmp_path / "rt.yaml", SCHEMA)), load_model()
    assert model.dtype("half").format == builtin.dtype("float16").format
    assert [d.cpp_type for d in model.dtypes[:4]] == ["float", "half", "twin", "bool"]
    assert model.dtype("c32").part == "half"
    onnx = model.ecosystem("onnx")
    assert (onnx.primary("f32").code, onnx.primary("half").note) == (1, "Ours")
    assert onnx.primary("twin") is None
    assert {e.name: e.role for e in onnx.entries}["DOUBLE"] == "reserved"
    assert model.ecosystem("dlpack").primary("f32").dtypes == ("f32", "half")


def test_a_complex_dtype_needs_its_part(tmp_path):
    [message] = mistakes(write(tmp_path / "rt.yaml", "dtypes: {c: {id: 0, like: complex64}}"))
    assert "add one with 'like: float32'" in message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("id: 0,", "id: 9,", "id 0 is now 9"),
        ("[-1, 0, 1]", "[-1, 0, 2]", "the value of code 2"),
        ("fraction_bits: 15", "fraction_bits: 14", "fraction_bits 15 -> 14"),
        ("2, like: float32", "2, like: tfloat32", "mantissa_bits 23 -> 10"),
        ("[-1, 0, 1]", "[-1, 0, 1, 2]", None),
    ],
)
def test_diff_protects_the_codes(cli, tmp_path, old, new, words):
    paths = write(tmp_path / "a.yaml", SCHEMA), write(tmp_path / "b.yaml", SCHEMA.replace(old, new))
    assert (words or "") in cli("diff", *paths, status=1 if words else 0).stdout


@pytest.mark.parametrize("storage", ["packed", "padded"])
@pytest.mark.parametrize("suffix", ["raw", "npy"])
def test_the_command_casts_with_own_ids(cli, source_dir, tmp_path, storage, suffix):
    shutil.copy(source_dir / "examples/runtime/rt.yaml", tmp_path)
    np.save(tmp_path / "in.npy", np.array([0.3, -0.75, 0.9, 0.0], np.float32))
    expected = {
        "fp12": [0.30078125, -0.75, 0.8984375, 0],
        "q15": [9830 / 2**15, -0.75, 29491 / 2**15, 0],
        "tern": [0, -1, 1, 0],
    }
    for dtype, values in expected.items():
        common = ["cast", "--schema", "rt.yaml"]
        middle = f"{dtype}.{suffix}"
        cli(*common, "--to", dtype, "--out-storage", storage, "in.npy", middle, cwd=tmp_path)
        back = ["--from", dtype, "--in-storage", storage, "--to", "f32", middle, "out.npy"]
        cli(*common, *back, cwd=tmp_path)
        assert np.load(tmp_path / "out.npy").tolist() == values


@pytest.mark.parametrize(
    "text",
    [
        "dtypes: {float8_e5m3fnu: {id: 1000, kind: int, bits: 8}}",
        "dtypes: {u: {id: 1000, kind: int, bits: 3,"
        " codes: {pytorch: {name: Float8_e5m3fnu, code: 47}}}}",
        "ecosystems: {xla: {entries: {FP6: {code: 35, dtype: float6_e2m3fn}}}}",
        "ecosystems: {tensorrt: {keyed_by: name, entries: {FLOAT: {dtype: float32}}}}",
        "block_formats: {nf4: {id: 1000, element: int4, scale: float32, block_size: 64}}",
    ],
)
def test_a_stored_schema_keeps_names_that_are_now_built_in(tmp_path, text):
    model = load_model(write(tmp_path / "old.yaml", f"extends: builtin\n{text}"))
    assert model.dtype("bits16").id == 47
    own = [*model.dtypes, *model.block_formats, *(e for s in model.ecosystems for e in s.entries)]
    assert any(
        getattr(item, "id", 0) == 1000 or "old.yaml" in str(getattr(item, "location", ""))
        for item in own
    )
