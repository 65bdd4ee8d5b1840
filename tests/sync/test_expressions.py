"""Random constant expressions: whatever a reader evaluates, the language evaluates the same."""

import random
import sys
from pathlib import Path

import pytest

from dtypekit_codegen.readers import Request, read_enum
from sync.programs import run

COUNT = 200
OPERATORS = ["+", "-", "*", "<<", ">>", "&", "|", "^", "%", "/"]
KOTLIN = {"<<": "shl", ">>": "shr", "&": "and", "|": "or", "^": "xor"}


def expression(rng, spellings, depth=3):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(["{}", "{}", "0x{:x}", "0b{:b}", "-{}"]).format(rng.randrange(1, 12))
    left, right = (expression(rng, spellings, depth - 1) for _ in range(2))
    symbol = rng.choice(OPERATORS)
    text = f"{left} {spellings.get(symbol, symbol)} {right}"
    return rng.choice(["{}", "{}", "({})", "-({})"]).format(text)


@pytest.fixture
def evaluated(tmp_path, monkeypatch):
    """Writes the constants that the reader evaluates, and returns their names and values."""
    monkeypatch.chdir(tmp_path)

    def write(file, frame, declaration, spellings=()):
        rng = random.Random(5)
        lines = {f"K{i}": expression(rng, dict(spellings)) for i in range(COUNT)}

        def save(names):
            body = "\n".join(declaration.format(name, lines[name]) for name in names)
            Path(file).write_text(frame.replace("BODY", body))

        save(lines)
        members = read_enum(Request(Path(file), "K*")).members
        values = {member.name: member.value for member in members if member.value is not None}
        assert len(values) > COUNT // 3
        save(values)
        return list(values), [str(value) for value in values.values()]

    return write


def test_java(evaluated):
    main = """class T { BODY public static void main(String[] a) throws Exception {
        for (String name : a) System.out.println(T.class.getDeclaredField(name).get(null)); } }"""
    names, values = evaluated("T.java", main, "static final int {} = {};")
    assert run("java", "T.java", *names).split() == values


def test_python(evaluated):
    names, values = evaluated("t.py", "BODY\n", "{} = {}", {"/": "//"})
    assert (
        run(sys.executable, "-c", f"from t import *; print({', '.join(names)})").split() == values
    )


def test_rust(evaluated):
    names, values = evaluated("t.rs", "BODY\n", "const {}: i64 = {};")
    main = (
        f'include!("t.rs"); fn main() {{ for k in [{", ".join(names)}] {{ println!("{{k}}") }} }}'
    )
    Path("main.rs").write_text(main)
    run("rustc", "--edition=2021", "-Awarnings", "main.rs")
    assert run("./main").split() == values


def test_typescript(evaluated):
    names, values = evaluated("t.ts", "BODY\n", "const {} = {};")
    script = f"{Path('t.ts').read_text()} console.log([{', '.join(names)}].join(' '))"
    assert run("node", "-e", script).split() == values


@pytest.mark.long
def test_kotlin(evaluated, conda_package):
    names, values = evaluated("t.kt", "BODY\n", "const val {} = {}", KOTLIN)
    Path("main.kt").write_text(f"fun main() = listOf({', '.join(names)}).forEach(::println)")
    kotlinc = conda_package("kotlin") / "libexec/kotlin/bin" / "kotlinc"
    run(kotlinc, "t.kt", "main.kt", "-include-runtime", "-d", "a.jar")
    assert run("java", "-jar", "a.jar").split() == values


@pytest.mark.long
def test_go(evaluated, conda_package):
    names, values = evaluated("t.go", "package main\nBODY\n", "const {} = {}")
    main = f'package main\nimport "fmt"\nfunc main() {{ fmt.Println({", ".join(names)}) }}'
    Path("main.go").write_text(main)
    go = conda_package("go") / "go/bin/go"
    assert run("env", "CGO_ENABLED=0", go, "run", "t.go", "main.go").split() == values
