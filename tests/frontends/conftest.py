"""The tests here use the Python package and the jar of the build tree."""

import importlib
import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def package_dir(build_dir):
    if not list(build_dir.glob("python/dtypekit/_native*")):
        pytest.fail("the build has no Python package", pytrace=False)
    return build_dir / "python"


@pytest.fixture(scope="session")
def dk(package_dir):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(package_dir)
        return importlib.import_module("dtypekit")


@pytest.fixture(scope="session")
def python(package_dir):
    """python(*args) runs an interpreter that finds the package, and returns its output."""

    def run(*args, program=sys.executable, **options):
        environment = os.environ | {"PYTHONPATH": str(package_dir)}
        result = subprocess.run(
            [program, *args],
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
            **options,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def jar(build_dir):
    path = build_dir / "share/java/dtypekit.jar"
    if not path.exists():
        pytest.fail("the build has no jar; install a JDK", pytrace=False)
    return path
