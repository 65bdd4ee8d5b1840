"""What needs CUDA's compiler or a GPU is skipped without it."""

import ctypes
import re

import pytest

from frontends.conftest import dk, package_dir, python  # noqa: F401

GPU_KIND = 2


@pytest.fixture(scope="session")
def nvcc(build_dir):
    cache = (build_dir / "CMakeCache.txt").read_text()
    if not re.search(r"^DTYPEKIT_CUDA:\w+=(ON|TRUE|1)$", cache, re.MULTILINE | re.IGNORECASE):
        pytest.skip("the build has no CUDA component")
    return re.search(r"^CMAKE_CUDA_COMPILER:\w+=(.*)", cache, re.MULTILINE)[1]


@pytest.fixture(scope="session")
def simulator(build_dir, nvcc):
    return build_dir / "simulator/libdtypekit_cuda.so"


@pytest.fixture(scope="session")
def has_gpu(build_dir):
    return ctypes.CDLL(str(build_dir / "lib/libdtypekit.so")).dtk_engine_count(GPU_KIND) > 0


@pytest.fixture(scope="session")
def gpu(has_gpu):
    if not has_gpu:
        pytest.skip("there is no GPU")
