"""What makes a generated folder whole: its build, its tests, and the headers that it includes."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UsageError
from ..load import load_model
from ..render import Output, Renderer
from . import c, cpp, scalars
from .common import schema_hash

_HEADERS = Path(__file__).parents[1] / "include"
_COPIES = "include"
_INCLUDE = re.compile(r'^#include ["<](dtypekit/[^">]+)[">]', re.MULTILINE)
# For the user's own code. No generated file includes them.
_OPT_IN_HEADERS = (
    "block_layouts.hpp",
    "block_matrix-inl.h",
    "block_packing-inl.h",
    "cuda_types.hpp",
    "eigen.hpp",
    "fmt.hpp",
    "packed_span.hpp",
    "vector-inl.h",
)


def is_in(folder: Path) -> bool:
    """Whether `folder` holds a standalone layer."""
    return (folder / _COPIES / "dtypekit/kernels/standalone.hpp").is_file()


def _included(texts: Iterable[str]) -> Iterator[Output]:
    """The library's headers that `texts` reach, word for word."""
    library = Renderer(load_model())
    generated = {
        output.path.split("/", 1)[1]: output.text
        for backend in (cpp, scalars, c)
        for output in backend.generate(library)
    }
    pending = {name for text in texts for name in _INCLUDE.findall(text)}
    pending |= {f"dtypekit/{name}" for name in _OPT_IN_HEADERS}
    headers: dict[str, str] = {}
    while pending:
        name = pending.pop()
        if name not in generated and not (_HEADERS / name).is_file():
            raise UsageError(f"{_HEADERS / name} is missing; install dtypekit again")
        headers[name] = generated.get(name) or (_HEADERS / name).read_text(encoding="utf-8")
        pending |= set(_INCLUDE.findall(headers[name])) - headers.keys()
    return (Output(f"{_COPIES}/{name}", text) for name, text in sorted(headers.items()))


def generate(renderer: Renderer, others: list[Output]) -> list[Output]:
    """`others` is the output of the other back ends."""
    model, project = renderer.model, renderer.project
    files = {name: name for name in ("CMakeLists.txt", "README.md")}
    files |= {name: f"tests/{name}" for name in ("cast_test.cc", "vector_test.cc", "inputs.hpp")}
    has_java = any(output.path.startswith("java/") for output in others)
    if has_java:
        files["jni.cc"] = f"kernels/{project.prefix}_jni.cc"
    variables = {
        "kernels": [kernel for kernel in model.kernels if not kernel.is_builtin],
        "has_java": has_java,
        "schema_hash": schema_hash(model),
        # As the JNI specification spells a class in a function's name.
        "jni_class": f"{project.java_package}.Casts".replace("_", "_1").replace(".", "_"),
    }
    outputs = [
        renderer.render(f"standalone/{template}.jinja", path, **variables)
        for template, path in files.items()
    ]
    return [*outputs, *_included(output.text for output in (*others, *outputs))]
