"""The examples of docs/python.md: from the build tree, beside the peers, and once installed."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.manual import blocks

EXAMPLES = list(zip(blocks("python.md", "python"), blocks("python.md", "text"), strict=True))
WITH_PEERS = [pair for pair in EXAMPLES if "import torch" in pair[0] or "import dask" in pair[0]]
PLAIN = [pair for pair in EXAMPLES if pair not in WITH_PEERS]


@pytest.mark.parametrize(("program", "printed"), PLAIN, ids=range(len(PLAIN)))
def test_example(python, tmp_path, program, printed):
    assert python("-c", program, cwd=tmp_path) == printed


@pytest.mark.long
@pytest.mark.parametrize(("program", "printed"), WITH_PEERS, ids=range(len(WITH_PEERS)))
def test_example_with_peers(python, peers_python, tmp_path, program, printed):
    (tmp_path / "example.py").write_text(program)
    assert python("example.py", program=peers_python, cwd=tmp_path) == printed


@pytest.mark.long
@pytest.mark.parametrize("name", ["with_peers", "torch_operators", "jax_operators"])
def test_pytorch_and_jax(python, peers_python, name):
    tests = Path(__file__).with_name(f"{name}.py")
    assert " passed" in python("-m", "pytest", "-q", "--noconftest", tests, program=peers_python)


def test_the_check_extra_has_the_parsers(source_dir):
    project = tomllib.loads((source_dir / "pyproject.toml").read_text())
    extra = project["project"]["optional-dependencies"]["check"]
    assert extra == project["dependency-groups"]["parsers"]


@pytest.mark.long
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_a_clean_venv(way, source_dir, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    programs = tmp_path / "venv/bin"
    requirement = f"git+{source_dir.as_uri()}"
    if way == "wheel":
        subprocess.run([source_dir / "dev", "wheel"], check=True)
        requirement = max(source_dir.glob("dist/dtypekit-*-cp312-abi3-*.whl"), key=os.path.getmtime)
    subprocess.run([programs / "pip", "install", "--quiet", requirement], check=True)

    def run(program, *args):
        return subprocess.check_output([program, *args], cwd=tmp_path, env={}, text=True)

    for program, printed in PLAIN:
        assert run(programs / "python", "-c", program) == printed
    assert "448" in run(programs / "dtypekit", "info", "float8_e4m3fn")
    run(programs / "dtypekit", "generate", "--lang", "c", "--out", "made")
    header = "c/dtypekit/dtype.h"
    assert (tmp_path / "made" / header).read_text() == (
        source_dir / "generated" / header
    ).read_text()

    (package,) = tmp_path.glob("venv/lib/*/site-packages/dtypekit")
    assert (package / "py.typed").exists()
    for binary in [*package.glob("*.so"), *package.glob("bin/*")]:
        found = [word for word in run("/usr/bin/ldd", binary).split() if word.startswith("/")]
        assert all(path.startswith((str(package), "/lib", "/usr/lib")) for path in found), found
