"""In a git work tree, `scan` reports what a change lost, and lets a deliberate change pass."""

import shutil
from pathlib import Path

import pytest

from sync.programs import commit, run
from sync.test_pins import ARMS, ENUM, MAP

I8 = "case A::I8: return B::INT8;"
LOST_ARM = [("map", "I8")]


def change(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new, 1))


@pytest.fixture
def scan(dtypekit):
    Path("src").mkdir()
    Path("src/m.cc").write_text(MAP)
    Path("src/t.py").write_text(ENUM)
    commit()

    def findings(*args, status=0):
        return dtypekit("scan", *(args or ["."]), "--json", status=status).findings()

    return findings


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("src/m.cc", I8, "", ("map", "I8")),
        ("src/m.cc", "B::INT64", "B::INT32", ("map", "I64")),
        ("src/t.py", "    INT32 = 6\n", "", ("missing", "INT32")),
    ],
)
def test_a_change_fails_until_it_is_committed(scan, file, old, new, expected):
    change(file, old, new)
    for path in (".", "src", file, Path("src").absolute()):
        assert scan(path, status=1) == [expected]
    scan(".", "--no-history")
    commit()
    scan()
    assert scan(".", "--since", "HEAD~", status=1) == [expected]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("src/m.cc", I8, "// The device has no I8."),
        ("src/m.cc", I8, "case A::I8: return pick(a);"),
        ("src/m.cc", "B::INT64;", "B::INT32;  // all that the device has"),
        ("src/m.cc", "B::INT64", "index_type"),
        ("src/m.cc", "A::I8", "A::S8"),
        ("src/m.cc", I8, "case A::Int8: return B::S8;"),
        ("src/m.cc", ARMS, "".join(reversed(ARMS.splitlines(keepends=True)))),
        ("src/m.cc", MAP, ""),
        ("src/t.py", "INT32 = 6", "# INT32 is no longer served."),
        ("src/t.py", "DOUBLE", "FLOAT64"),
        ("src/t.py", "    POSIT = 90\n", ""),
        ("src/t.py", "class", "class ("),
    ],
)
def test_deliberate_changes(scan, file, old, new):
    change(file, old, new)
    scan()


def test_a_stand_in_may_go(scan):
    stand_in = "case A::F64: return B::FLOAT;\n"
    change("src/m.cc", "default", stand_in + "default")
    commit()
    change("src/m.cc", stand_in, "")
    scan()


@pytest.mark.parametrize("helper", ["new.cc", "old.cc"])
def test_an_arm_may_move_to_another_file(scan, helper):
    Path("old.cc").write_text("bool is_small(A a) { return a == A::I8; }\n")
    commit()
    change("src/m.cc", I8, "")
    with Path(helper).open("a") as stream:
        stream.write("A smallest() { return A::I8; }\n")
    assert scan(status=1) == LOST_ARM
    with Path(helper).open("a") as stream:
        stream.write("B rest(A a) {\n  if (a == A::I8)\n    return B::INT8;\n}\n")
    scan()


def test_a_submodule_does_not_hide_a_loss(scan):
    shutil.copytree("src", "vendor")
    commit("vendor")
    commit()
    change("src/m.cc", I8, "")
    assert scan(status=1) == LOST_ARM


def test_an_arm_goes_with_its_member(scan):
    Path("a.hpp").write_text("enum class A {\n  I64,\n  U16,\n  F32,\n  I8,\n};\n")
    commit()
    change("src/m.cc", I8, "")
    assert scan(status=1) == LOST_ARM
    change("a.hpp", "  I8,\n", "")
    scan()


def test_a_file_that_is_named_twice_is_one_place(scan):
    change("src/m.cc", I8, "")
    assert scan(".", Path("src").absolute(), status=1) == LOST_ARM


def test_a_removal_must_reach_every_mirror(scan):
    shutil.copy("src/t.py", "u.py")
    commit()
    change("src/m.cc", I8, "")
    change("src/t.py", "    INT8 = 3\n", "")
    assert scan(status=1) == [("missing", "INT8")]
    change("u.py", "    INT8 = 3\n", "")
    scan()


def test_a_map_is_told_from_its_inverse(dtypekit):
    names = "int8", "int32", "float32", "bool"
    tables = ("".join(f"{a}.{n}: {b}.{n},\n" for n in names) for a, b in ("xy", "yx"))
    Path("m.py").write_text("TO = {{\n{}}}\nFROM = {{\n{}}}".format(*tables))
    commit()
    change("m.py", "x.int8: y.int8,", "")
    assert dtypekit("scan", ".", status=1).out.startswith("m.py:3: map: this map has lost int8")


def test_drift_that_the_files_show_is_reported_once(scan):
    change("src/t.py", "BOOL = 9", "BOOL = 8")
    assert scan(status=1) == [("wrong", "BOOL")]
    commit()
    change("src/t.py", "BOOL = 8", "BOOL = 9")
    scan()


def test_since_takes_the_merge_base(scan):
    run("git", "branch", "feature")
    change("src/m.cc", "default", "case A::U8: return B::UINT8;\ndefault")
    commit()
    run("git", "tag", "upstream")
    run("git", "checkout", "--quiet", "feature")
    scan(".", "--since", "upstream")


def test_a_moved_file_with_other_line_ends(scan):
    Path("src/m.cc").write_text(MAP, encoding="utf-8-sig", newline="\r\n")
    commit()
    Path("src/m.cc").unlink()
    Path("m.cc").write_text(MAP)
    scan()
    change("m.cc", I8, "")
    assert scan(status=1) == LOST_ARM


def test_inside_a_hook(scan, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(Path(".git").absolute()))
    change("src/m.cc", I8, "")
    assert scan("src", status=1) == LOST_ARM


def test_the_repositorys_programs_do_not_run(scan):
    Path(".gitattributes").write_text("* filter=own diff=own\n")
    for setting in ("filter.own.clean", "diff.own.textconv", "core.fsmonitor"):
        run("git", "config", setting, "touch ran; cat")
    change("src/m.cc", I8, "")
    assert scan(status=1) == LOST_ARM
    assert not Path("ran").exists()


def test_a_partial_clone_fetches_nothing(dtypekit, scan):
    change("src/m.cc", I8, "")
    commit()
    run("git", "config", "uploadpack.allowFilter", "true")
    run("git", "clone", "--quiet", "--filter=blob:none", Path.cwd().as_uri(), "clone")
    run("git", "-C", "clone", "config", "remote.origin.uploadpack", "touch ran; git-upload-pack")
    assert "partial clone" in dtypekit("scan", "clone", "--since", "HEAD~", status=2).err
    assert not Path("clone/ran").exists()


def test_an_ignored_file_hides_no_longer_name(scan):
    Path(".gitignore").write_text("m\n")
    Path("src/m").touch()
    change("src/m.cc", I8, "")
    assert scan(status=1) == LOST_ARM


def test_ignored_files_are_skipped_unless_they_are_all(scan):
    Path("src/out").mkdir()
    Path("src/out/t.py").write_text(ENUM.replace("BOOL = 9", "BOOL = 8"))
    for pattern in ("out/", "**/out/*.py"):
        Path(".gitignore").write_text(pattern)
        Path("src/out/README").touch()
        scan("src")
        assert scan("src/out", status=1) == [("wrong", "BOOL")]


def test_history_is_needed_only_if_asked_for(dtypekit, scan):
    for revision in ("absent", "--all", ""):
        assert "--since" in dtypekit("scan", ".", f"--since={revision}", status=2).err
    shutil.rmtree(".git")
    assert "note: no history: " in dtypekit("scan", ".", "-v").out
    dtypekit("scan", ".", "--since", "HEAD", status=2)
