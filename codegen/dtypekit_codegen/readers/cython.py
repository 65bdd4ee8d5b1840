"""Cython: `cdef`, `cpdef` and `ctypedef` enums, and Python's enum classes among them."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from . import python
from .constants import Constants, Expr, Op, Ref, unsupported
from .enums import Declarations, Request

_TEXT = re.compile(r'""".*?"""|\'\'\'.*?\'\'\'|"(?:[^"\\\n]|\\.)*"|\'[^\'\n]*\'|#[^\n]*', re.DOTALL)
_ENUM = re.compile(
    r"\s*(?:(?:cp?def|ctypedef|public|api|extern)\s+)*enum\b(?:\s+(?:class|struct)\b)?"
    r"\s*(?P<name>\w*)[^:]*:(?P<rest>.*)"
)
_CLASS = re.compile(r"class \w+\(.*(?:Enum|Flag)\):")
_MEMBER = re.compile(r"(\w+)\s*(?:=(.+))?")


def parse(request: Request, source: str) -> Declarations:
    # The strings in an enum are its doc and its members' names in C.
    rows = _TEXT.sub(lambda text: "\n" * text[0].count("\n"), source).split("\n")
    rows = [row.removesuffix("\\") for row in rows]
    constants = Constants(request, width_bits=64)
    is_extern = False
    for start, row in enumerate(rows):
        if row[:1].strip():
            is_extern = row.startswith("cdef extern")
        if head := _ENUM.fullmatch(row):
            body = [(start + 1, head["rest"]), *_block(rows, start)]
            _declare(constants, head["name"], body, is_extern)
        elif _CLASS.match(row):
            stop = max((number for number, _ in _block(rows, start)), default=start + 1)
            with suppress(SyntaxError):  # it has statements of Cython's own
                text = "\n" * start + "\n".join(source.split("\n")[start:stop])
                python.declare(constants, ast.parse(text), ())
    return constants


def _block(rows: list[str], start: int) -> Iterator[tuple[int, str]]:
    """The lines that are indented under `rows[start]`, with their numbers."""
    indent = len(rows[start]) - len(rows[start].lstrip())
    for index in range(start + 1, len(rows)):
        if rows[index][: indent + 1].strip():
            return
        yield index + 1, rows[index]


def _declare(constants: Constants, name: str, body: list[tuple[int, str]], is_extern: bool) -> None:
    scope = (name,) if name else ()
    constants.open(scope, body[0][0])
    following: Expr = 0
    for line, row in body:
        for item in filter(None, map(str.strip, row.split(","))):
            if not (member := _MEMBER.fullmatch(item)):
                constants.open(scope, line, error_line=line)
                continue
            if member[1] == "pass":
                continue
            if is_extern and not member[2]:  # the C header has the numbers
                constants.set_numbering(scope, "none")
            expr = _expr(member[2]) if member[2] else following
            constants.define(scope, member[1], line, expr, variant=bool(name))
            following = Op("+", Ref((member[1],)), 1)


def _expr(source: str) -> Expr:
    try:
        return python.expression(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, MemoryError):
        return unsupported(source)
