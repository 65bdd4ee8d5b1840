import json
import shutil
from dataclasses import dataclass

import pytest

from dtypekit_codegen.__main__ import main
from dtypekit_codegen.load import load_model
from sync.programs import run


@dataclass
class Result:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def findings(self, key="findings"):
        return [(finding["kind"], finding["name"]) for finding in self.json[key]]


@pytest.fixture
def dtypekit(build_dir, tmp_path, monkeypatch, capsys):
    """dtypekit(*args, status=0) runs the generator's command line in tmp_path, in this process."""
    monkeypatch.setenv("DTYPEKIT_SCHEMA_TOOL", str(build_dir / "bin" / "dtypekit-schema"))
    monkeypatch.chdir(tmp_path)

    def command(*args, status=0):
        capsys.readouterr()
        actual = main([str(arg) for arg in args])
        result = Result(*capsys.readouterr())
        assert actual == status, result
        return result

    return command


@pytest.fixture
def model(dtypekit):
    return load_model()


@pytest.fixture(scope="session")
def conda_package(tmp_path_factory):
    """For long tests: the folder of one conda-forge package, without its dependencies."""

    def fetch(spec):
        conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), "micromamba")
        prefix = tmp_path_factory.mktemp("conda") / "prefix"
        channel = ("--override-channels", "--channel", "conda-forge")
        run(conda, "create", "--yes", "--quiet", "--no-deps", *channel, "--prefix", prefix, spec)
        return prefix

    return fetch
