"""The Python examples of docs/: from the build tree, beside the peers, and once installed."""

import functools
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.manual import blocks

EXAMPLES = [
    pair
    for page in ("python.md", "training.md")
    for pair in zip(blocks(page, "python"), blocks(page, "text"), strict=True)
]
WITH_PEERS = [pair for pair in EXAMPLES if re.search(r"import (torch|jax|dask)", pair[0])]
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
@pytest.mark.parametrize(
    "name", ["with_peers", "torch_operators", "jax_operators", "rounding_with_peers"]
)
def test_pytorch_and_jax(python, peers_python, name):
    tests = Path(__file__).with_name(f"{name}.py")
    assert " passed" in python("-m", "pytest", "-q", "--noconftest", tests, program=peers_python)


def test_the_check_extra_has_the_parsers(source_dir):
    project = tomllib.loads((source_dir / "pyproject.toml").read_text())
    extra = project["project"]["optional-dependencies"]["check"]
    assert extra == project["dependency-groups"]["parsers"]


@pytest.mark.long
def test_the_training_example(python, peers_python, source_dir, tmp_path):
    script = source_dir / "examples/training/train.py"
    printed = python(script, tmp_path / "loss.png", "--steps=1000", program=peers_python)
    losses = {label: float(loss) for label, loss in re.findall(r"(.+?) +([\d.]+)\n", printed)}
    assert len(losses) == 7 and (tmp_path / "loss.png").stat().st_size
    for label, loss in losses.items():
        assert (
            loss > 2 * losses["float32"] if "nearest" in label else loss < 1.3 * losses["float32"]
        )


@pytest.mark.long
@pytest.mark.parametrize("way", ["wheel", "git", "sdist"])
def test_a_clean_venv(way, source_dir, tmp_path):
    """But for the wheel, it has the system's Python and none of the build's variables."""
    tools = Path(sys.executable).parent
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("DTYPEKIT", "CMAKE"))}
    environment["PATH"] = os.pathsep.join(p for p in os.get_exec_path() if Path(p) != tools)
    call = functools.partial(subprocess.run, check=True, env=environment)
    call([sys.executable if way == "wheel" else "python3", "-m", "venv", tmp_path / "venv"])
    programs = tmp_path / "venv/bin"
    requirement = f"git+{source_dir.as_uri()}"
    if way == "wheel":
        subprocess.run([source_dir / "dev", "wheel"], check=True)
        wheels = source_dir.glob("dist/dtypekit-*-cp312-abi3-manylinux*.whl")
        requirement = max(wheels, key=os.path.getmtime)
    if way == "sdist":
        call([programs / "pip", "install", "--quiet", "build"])
        call([programs / "python", "-m", "build", "--sdist", "--outdir", tmp_path, source_dir])
        (requirement,) = tmp_path.glob("*.tar.gz")
    call([programs / "pip", "install", "--quiet", requirement])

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
    notices = [{path.name for path in folder.glob("notices/*")} for folder in (package, source_dir)]
    assert notices[0] == notices[1]
    schema = source_dir / "examples/runtime/rt.yaml"
    run(programs / "dtypekit", "generate", "--schema", schema, "--standalone", "--out", "layer")
    assert list(tmp_path.glob("layer/**/vector-inl.h"))
    for binary in [*package.glob("*.so"), *package.glob("bin/*")]:
        found = [word for word in run("/usr/bin/ldd", binary).split() if word.startswith("/")]
        assert all(path.startswith((str(package), "/lib", "/usr/lib")) for path in found), found
