import pytest

from checkpoint.files import snapshot
from cli.spy import spy  # noqa: F401
from frontends.conftest import dk, package_dir  # noqa: F401


@pytest.fixture
def convert(cli, tmp_path):
    """convert(source, format, *options) returns the output's path."""

    def run(source, to, *options, name="out"):
        out = tmp_path / (name + source.suffix)
        cli("convert", source, out, "--to", to, *options)
        return out

    return run


@pytest.fixture
def refusal(cli, tmp_path):
    """The message of a conversion that must fail and leave every file as it was."""

    def run(source, to="bfloat16", *options, out=None, status=2, **settings):
        before = snapshot(tmp_path)
        out = out or tmp_path / "out"
        result = cli("convert", source, out, "--to", to, *options, status=status, **settings)
        assert snapshot(tmp_path) == before
        return result.stderr

    return run
