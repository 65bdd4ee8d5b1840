"""Cuts a .proto or .fbs file down to its enums.

protoc refuses a file whose imports are not at hand, although no enum's values can depend on one.
So fields, imports and annotations are dropped first. Every token keeps its line.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .enums import ReadError, Scope

_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*.*?(?:\*/|\Z))|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w.+-]+|.""",
    re.DOTALL,
)
_OPTIONS = ("allow_alias", "features.enum_type")  # those that say which values are allowed
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


@dataclass
class _Token:
    text: str
    line: int
    inner: list["_Token"] = field(default_factory=list)  # a bracket's contents, then its closer


@dataclass
class Outline:
    source: str = ""
    lines: dict[Scope, int] = field(default_factory=dict)  # of each enum and member, qualified


def outline(file: Path, source: str) -> Outline:
    result = Outline()
    kept: list[_Token] = []
    _keep_enums(_nest(file, source), (), kept, result.lines)
    rows: list[list[str]] = [[] for _ in range(source.count("\n") + 1)]
    for token in kept:
        rows[token.line - 1].append(token.text)
    result.source = "\n".join(map(" ".join, rows)) + "\n"
    return result


def _nest(file: Path, source: str) -> list[_Token]:
    stack = [_Token("", 1)]
    line = 1
    for match in _TOKEN.finditer(source):
        if not match["skip"]:
            token = _Token(match[0], line)
            stack[-1].inner.append(token)
            if token.text in _CLOSERS:
                stack.append(token)
            elif token.text in _CLOSERS.values() and _CLOSERS.get(stack.pop().text) != token.text:
                raise ReadError(f"{file}:{line}: unexpected {token.text}")
        line += match[0].count("\n")
    if len(stack) > 1:
        raise ReadError(f"{file}:{stack[-1].line}: this {stack[-1].text} is never closed")
    return stack[0].inner


def _statements(tokens: list[_Token]) -> list[list[_Token]]:
    statements: list[list[_Token]] = [[]]
    for token in tokens:
        statements[-1].append(token)
        if token.text in (";", "{"):
            statements.append([])
    return statements[:-1] if not statements[-1] else statements


def _keep_enums(
    tokens: list[_Token], scope: Scope, kept: list[_Token], lines: dict[Scope, int]
) -> None:
    for statement in _statements(tokens):
        if statement[0].text in ("export", "local"):  # visibility, from edition 2024 on
            statement = statement[1:]
        if len(statement) < 3:
            continue
        keyword, name, last = statement[0].text, statement[1].text, statement[-1]
        is_header = keyword in ("syntax", "edition", "package", "namespace") or name in _OPTIONS
        if is_header and not last.inner:
            kept += statement
            scope = tuple(name.split(".")) if keyword == "namespace" else scope
        elif keyword == "message" and last.inner:
            kept += statement
            _keep_enums(last.inner[:-1], (*scope, name), kept, lines)
            kept.append(last.inner[-1])
        elif keyword == "enum" and last.inner:
            lines[*scope, name] = statement[0].line
            kept += _without_annotations(statement)
            for part in _statements(last.inner):
                if part[0].text != "option" or part[1].text in _OPTIONS:
                    kept += _without_annotations(part)
                    for token in part:
                        lines.setdefault((*scope, name, token.text), token.line)


def _without_annotations(tokens: list[_Token]) -> list[_Token]:
    kept = []
    for token in tokens:
        if any(inner.text == "bit_flags" for inner in token.inner) and token.text == "(":
            kept.append(_Token("(bit_flags)", token.line))
        elif token.text not in ("(", "["):
            kept.append(token)
    return kept
