"""Each section of docs/compatibility.md, against the system that it describes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from compat.page import SECTIONS

HERE = Path(__file__).parent
BESIDE_US = ["NumPy", "ml_dtypes"]
AMONG_PEERS = ["PyTorch", "ONNX reference evaluator", "ONNX Runtime"]
DEBIAN_KEYS = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}")


@pytest.fixture
def check(build_dir):
    if not list(build_dir.glob("python/dtypekit/_native*")):
        pytest.fail("the build has no Python package", pytrace=False)

    def run(system, *command, python=sys.executable):
        result = subprocess.run(
            [python, "-m", "compat.check", system, *command],
            env=os.environ | {"PYTHONPATH": f"{build_dir / 'python'}:{HERE.parent}"},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert result.returncode == 0, result.stderr

    return run


def test_every_section_has_a_test():
    assert list(SECTIONS) == [*BESIDE_US, *AMONG_PEERS, "CUDA", "Arm Compute Library"]


@pytest.mark.parametrize("system", BESIDE_US)
def test_astype(check, system):
    check(system)


@pytest.mark.long
@pytest.mark.parametrize("system", AMONG_PEERS)
def test_peer(check, peers_python, system):
    check(system, python=peers_python)


@pytest.mark.long
def test_cuda_on_the_host(check, tmp_path):
    need("nvcc")
    program = tmp_path / "cuda_cast"
    subprocess.run(["nvcc", "-std=c++20", "-O1", HERE / "cuda_cast.cu", "-o", program], check=True)
    check("CUDA", program)


@pytest.fixture
def arm_root(build_dir, tmp_path):
    """Debian 13's library for arm64 and what it runs on, unpacked into the build directory."""
    need("apt-get", "dpkg-deb", "aarch64-linux-gnu-g++", "qemu-aarch64")
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    sources = subprocess.check_output(listing, text=True).split()
    mirror = next((source for source in sources if source.endswith("/debian/")), None)
    if not mirror or not DEBIAN_KEYS.exists():
        pytest.skip("needs a Debian mirror among apt's sources, and debian-archive-keyring")
    root = build_dir / "arm-compute"
    if root.exists():
        return root
    # apt keeps all its state in this folder, so the system's packages stay as they are.
    (tmp_path / "lists/partial").mkdir(parents=True)
    (tmp_path / "status").touch()
    (tmp_path / "sources.list").write_text(f"deb [signed-by={DEBIAN_KEYS}] {mirror} trixie main\n")
    settings = {
        "Dir::Etc::SourceList": tmp_path / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": tmp_path / "lists",
        "Dir::State::status": tmp_path / "status",
        "Dir::Cache": tmp_path,
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
    }
    apt = ["apt-get", "-q", *(f"-o{key}={value}" for key, value in settings.items())]
    packages = ["libarm-compute-dev", "libarm-compute43", "libc6", "libgcc-s1", "libstdc++6"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "download", *packages], cwd=tmp_path, check=True)
    unpacked = root.with_suffix(".partial")
    for package in tmp_path.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, unpacked], check=True)
    return unpacked.rename(root)


@pytest.mark.long
def test_arm_compute_library(check, arm_root, tmp_path):
    program, libraries = tmp_path / "acl_cast", arm_root / "usr/lib/aarch64-linux-gnu"
    compiler = ["aarch64-linux-gnu-g++", "-std=c++20", "-Wl,--allow-shlib-undefined"]
    headers = ["-idirafter", arm_root / "usr/include/aarch64-linux-gnu"]
    inputs = [HERE / "acl_cast.cc", libraries / "libarm_compute.so"]
    subprocess.run([*compiler, *headers, *inputs, "-o", program], check=True)
    loader = [libraries / "ld-linux-aarch64.so.1", "--library-path", libraries]
    check("Arm Compute Library", "qemu-aarch64", *loader, program)
