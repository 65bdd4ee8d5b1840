"""Compiles what `generate` wrote for the namespace `own`."""

import sys

from support.schemas import run


def compile_headers(source_dir, out, lang, *options):
    compiler, suffix = {"c": (["cc", "-xc"], "h"), "cpp": (["c++", "-xc++"], "hpp")}[lang]
    headers = [f"dtypekit/dtypekit.{suffix}", *sorted(out.glob(f"{lang}/own/*"))]
    roots = [out / lang, source_dir / "generated" / lang, source_dir / "runtime/include"]
    text = "".join(f'#include "{header}"\n' for header in headers)
    return run(*compiler, "-Werror", *options, *(f"-I{root}" for root in roots), "-", input=text)


def javac(out):
    run("javac", "-J-XX:TieredStopAtLevel=1", "-d", out / "classes", *out.rglob("*.java"))


def compile_all(source_dir, out):
    for lang in ("c", "cpp"):
        compile_headers(source_dir, out, lang, "-fsyntax-only")
    javac(out)
    run(sys.executable, "-Sc", "import own.foreign_codes", cwd=out / "python")
