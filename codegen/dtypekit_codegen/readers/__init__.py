"""Reads an enum from a source file without running it. Each parser is imported on first use."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from .enums import Declarations, Enum, Listing, Member, MissingParserError, ReadError, Request

__all__ = [
    "LANGUAGES",
    "Enum",
    "Listing",
    "Member",
    "MissingParserError",
    "ReadError",
    "Request",
    "language_of",
    "parse",
    "read_enum",
    "read_text",
]

MAX_FILE_BYTES = 16 << 20

# Language: its reader, the PyPI packages that reader needs, and its file suffixes.
LANGUAGES = {
    "c": ("c_family", "libclang", ".c"),
    "cpp": ("c_family", "libclang", ".cc .cpp .cxx .hh .hpp .hxx .cu .cuh .inl .inc"),
    # Objective-C++ takes in the other three, any of which a .h file may hold.
    "objc": ("c_family", "libclang", ".h .m .mm"),
    "csharp": ("csharp", "tree-sitter tree-sitter-c-sharp", ".cs"),
    "cython": ("cython", "", ".pyx .pxd .pxi"),
    "go": ("go", "tree-sitter tree-sitter-go", ".go"),
    "java": ("java", "tree-sitter tree-sitter-java", ".java"),
    "kotlin": ("kotlin", "tree-sitter tree-sitter-kotlin", ".kt .kts"),
    "python": ("python", "", ".py .pyi"),
    "rust": ("rust", "tree-sitter tree-sitter-rust", ".rs"),
    "swift": ("swift", "tree-sitter tree-sitter-swift", ".swift"),
    "typescript": ("typescript", "tree-sitter tree-sitter-typescript", ".ts .mts .cts .tsx"),
    "protobuf": ("protobuf", "grpcio-tools", ".proto .proto3"),
    "flatbuffers": ("flatbuffers", "", ".fbs"),
}
_BY_SUFFIX = {suffix: lang for lang, row in LANGUAGES.items() for suffix in row[2].split()}


def read_enum(request: Request, text: str | None = None) -> Enum:
    """Raises ReadError if the file is unusable or does not hold the enum."""
    with _shallow(request):
        return parse(request, text).enum(request)


def parse(request: Request, text: str | None = None) -> Declarations:
    """Parses the file, or `text` in its place. Raises ReadError."""
    lang = language_of(request.file, request.lang)
    if lang is None:
        choices = ", ".join(LANGUAGES)
        problem = f"cannot read {request.lang}" if request.lang else "the suffix names no language"
        raise ReadError(f"{request.file}: {problem}; set lang to one of {choices}")
    module, packages, _ = LANGUAGES[lang]
    text = read_text(request.file) if text is None else text
    try:
        reader = importlib.import_module(f".{module}", __name__)
    except ModuleNotFoundError as error:
        raise MissingParserError(
            f"{request.file}: reading {lang} needs the module {error.name}: pip install {packages}"
        ) from None
    with _shallow(request):
        declarations: Declarations = reader.parse(replace(request, lang=lang), text)
    return declarations


def language_of(file: Path, lang: str | None = None) -> str | None:
    """`lang` if it is known, and without one the language of the file's suffix."""
    if lang:
        return lang if lang in LANGUAGES else None
    return _BY_SUFFIX.get(file.suffix.lower())


@contextmanager
def _shallow(request: Request) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise ReadError(f"{request.file}: the source is nested too deeply") from None


def read_text(file: Path) -> str:
    try:
        # Bytes that are not UTF-8 are harmless in a comment, and a syntax error anywhere else.
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ReadError(f"{file}: {error.strerror}") from None
    if len(text) > MAX_FILE_BYTES:
        raise ReadError(f"{file}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    if "\0" in text:
        raise ReadError(f"{file}: holds NUL bytes (is it UTF-16?); save it as UTF-8")
    return text
