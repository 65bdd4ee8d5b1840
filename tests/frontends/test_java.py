"""The jar, copied out of the build tree and used by itself."""

import re
import shutil
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.manual import blocks

PROGRAMS = Path(__file__).parent / "programs"


def java(folder, *args):
    command = [shutil.which("java"), "-XX:TieredStopAtLevel=1", "-cp", "dtypekit.jar", *args]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True, timeout=300)


@pytest.fixture
def folder(jar, tmp_path):
    shutil.copy(jar, tmp_path)
    return tmp_path


def test_casts_under_the_jni_checker(folder):
    (folder / "tmp").mkdir()
    result = java(folder, "-Xcheck:jni", "-Djava.io.tmpdir=tmp", PROGRAMS / "CastsTest.java")
    assert (result.stdout, result.stderr) == ("passed\n", "")
    assert not list((folder / "tmp").iterdir())


def test_the_manual(folder):
    for program, printed in zip(blocks("java.md", "java"), blocks("java.md", "text"), strict=True):
        (folder / "Example.java").write_text(program)
        result = java(folder, "Example.java")
        assert result.stdout == printed, result.stderr


def test_a_library_from_another_schema_is_refused(jar, folder, source_dir):
    header = (source_dir / "generated/c/dtypekit/dtype.h").read_text()
    digest = re.search(r'SCHEMA_HASH "(\w+)"', header)[1].encode()
    with zipfile.ZipFile(jar) as archive:
        archive.extractall(folder)
    library = folder / "org/dtypekit/native/libdtypekit_jni.so"
    library.write_bytes(library.read_bytes().replace(digest, b"0" * len(digest)))
    (folder / "Example.java").write_text(blocks("java.md", "java")[0])
    result = java(folder, f"-Ddtypekit.library={library}", "Example.java")
    assert (
        f"jar is from schema {digest.decode()}, but its native library is from schema 000"
        in result.stderr
    )


def test_pom_and_javadoc_are_installed(jar, prefix):
    pom = ElementTree.parse(prefix / "share/java/dtypekit.pom")
    assert (pom.findtext("{*}groupId"), pom.findtext("{*}artifactId")) == (
        "org.dtypekit",
        "dtypekit",
    )
    with zipfile.ZipFile(prefix / "share/java/dtypekit-javadoc.jar") as archive:
        assert "org/dtypekit/Casts.html" in archive.namelist()
    assert (prefix / "share/java/dtypekit.jar").read_bytes() == jar.read_bytes()


def test_the_jar_has_the_notices(jar, source_dir):
    with zipfile.ZipFile(jar) as archive:
        for notice in (source_dir / "notices").iterdir():
            assert archive.read(f"META-INF/notices/{notice.name}") == notice.read_bytes()
