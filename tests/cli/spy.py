"""Watches the command's system calls, and acts in the middle of a run without any timing."""

import os
import subprocess
from pathlib import Path

import pytest


class Spy:
    def __init__(self, library):
        self.library = library
        self.log = library.with_name("log")

    def env(self, meanwhile=None):
        """For a run that stops before its first write, until the shell has run `meanwhile`."""
        self.log.write_text("")
        env = {**os.environ, "LD_PRELOAD": str(self.library), "SPY_LOG": str(self.log)}
        return env | ({"SPY_RUN": meanwhile} if meanwhile else {})

    def assert_durable(self, out):
        """All of `out` was on the disk before it took its name, and its name is there now."""
        synced, unsynced_folders = set(), set()
        for line in self.log.read_text().splitlines():
            call, *paths = line.split("\t")
            first, second = map(Path, paths)
            if call == "fsync":
                synced.add(first)
                unsynced_folders.discard(first)
            else:
                assert first in synced - unsynced_folders, f"{second} came before its content"
                moved = {path for path in synced if path.is_relative_to(first)}
                synced |= {second / path.relative_to(first) for path in moved}
                unsynced_folders.add(second.parent)
        assert not unsynced_folders
        assert {out, *out.rglob("*")} <= synced


@pytest.fixture(scope="session")
def spy(tmp_path_factory):
    library = tmp_path_factory.mktemp("spy") / "spy.so"
    source = Path(__file__).with_name("spy.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return Spy(library)
