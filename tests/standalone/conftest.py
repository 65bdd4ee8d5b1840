import pytest

from cli.spy import spy  # noqa: F401


@pytest.fixture(autouse=True)
def schema_tool(build_dir, monkeypatch):
    monkeypatch.setenv("DTYPEKIT_SCHEMA_TOOL", str(build_dir / "bin" / "dtypekit-schema"))
