"""Real models and files, beside the libraries that write and load them."""

import shutil
import subprocess
from pathlib import Path

import pytest

PRESETS = ["FP8", "FP8_DYNAMIC", "FP8_BLOCK", "NVFP4A16", "MXFP4A16", "MXFP4", "MXFP8A16", "MXFP8"]
PRESETS += ["MXFP6A16", "W8A8", "W8A16", "W4A16", "W4A16_ASYM"]
WRITERS = [
    *(f"bitsandbytes {kind}" for kind in ("nf4", "nf4 nested", "fp4", "int8")),
    *(f"gptqmodel {kind}" for kind in ("gptq gptq 4", "gptq gptq_v2 3", "awq gemm 4")),
    *(f"mlx {kind}" for kind in ("affine 4 64", "affine 3 32", "mxfp4 4 32", "mxfp8 8 32")),
    "mlx nvfp4 4 16",
]


@pytest.mark.long
@pytest.mark.parametrize(
    "check", ["distilgpt2", "every_dtype", "gpt_oss", *(f"smollm2 {name}" for name in PRESETS)]
)
def test_agrees_with_the_peers(cli, peers_python, tmp_path, check):
    script = Path(__file__).with_name("with_peers.py")
    subprocess.run([peers_python, script, cli.path, tmp_path, *check.split()], check=True)
    shutil.rmtree(tmp_path)


@pytest.mark.long
@pytest.mark.parametrize("writer", WRITERS)
def test_a_librarys_checkpoint_has_its_values(cli, peers_python, tmp_path, writer):
    script = Path(__file__).with_name("written_by_peers.py")
    command = [peers_python, script, cli.path, tmp_path, *writer.split()]
    subprocess.run(command, cwd=tmp_path, check=True)
