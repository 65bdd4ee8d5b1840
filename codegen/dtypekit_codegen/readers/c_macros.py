"""What the macros of a missing include could change in a C-family file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from clang.cindex import Cursor, CursorKind, SourceRange, Token, TokenKind, TranslationUnit

_OPENERS = ("if", "ifdef", "ifndef")
_BRANCHES = ("else", "elif", "elifdef", "elifndef")
_ATTRIBUTES = {"__attribute__", "__declspec", "deprecated"}
_DECLARATIONS = ("typedef", "enum", "namespace", "class", "struct")


def kind_of(cursor: Cursor) -> CursorKind | None:
    try:
        return cursor.kind
    except ValueError:  # the bindings lack some of the library's kinds
        return None


@dataclass
class Conditional:
    """From an `#if` to its `#endif`."""

    line: int
    start: int
    stop: float = math.inf
    has_branches: bool = False
    has_attributes: bool = False
    undefined: str = ""
    """A macro that it tests and that nothing at hand defines."""


class Macros:
    def __init__(self, unit: TranslationUnit, defines: tuple[str, ...]) -> None:
        self._unit = unit
        self._settled = {name.removeprefix("!") for name in defines} | {"defined"}
        self._conditionals: dict[str, list[Conditional]] = {}

    def decorations(self) -> set[str]:
        """Undefined macros that can only be attributes, as in `class API T {` or `BEGIN enum`."""
        tokens = self._tokens(self._unit.spelling)
        names = [*(token.spelling for token in tokens), "", ""]  # also what index -1 finds
        directives = {token.location.line for token in tokens if token.spelling == "#"}
        found = set()
        for index, token in enumerate(tokens):
            before, (name, after, then) = names[index - 1], names[index : index + 3]
            if name.isupper() and name.isidentifier() and token.location.line not in directives:
                is_in_head = before in _DECLARATIONS and then in ("{", ":", "final")
                if after in _DECLARATIONS or (
                    is_in_head and after.isidentifier() and after != "final"
                ):
                    found.add(name)
        return found - self._definitions.keys()

    def constants(self) -> dict[str, Cursor]:
        """The file's own macros that take no arguments and may stand for an integer."""
        found = {}
        for name, (*_, macro) in self._definitions.items():
            if macro.location.file and macro.location.file.name == self._unit.spelling:
                head, *body = macro.get_tokens()
                has_parameters = body and body[0].extent.start.offset == head.extent.end.offset
                if body and not has_parameters and body[0].spelling[0] != '"':
                    found[name] = macro
        return found

    def deciding(self, declaration: Cursor) -> Conditional | None:
        """An undecided conditional that picks the declaration, a part of it or a macro it uses."""
        pending, seen = [declaration], set[str]()
        while pending:
            cursor = pending.pop()
            start, end = cursor.extent.start, cursor.extent.end
            if not start.file:
                continue
            names = {token.spelling for token in cursor.get_tokens()}
            # A macro with no number in it, among attributes, is one whichever branch is taken.
            may_be_attribute = cursor != declaration and not any(n[0].isdigit() for n in names)
            for block in self._undecided(start.file.name):
                if may_be_attribute and block.has_attributes:
                    continue
                is_inside = start.offset <= block.start <= end.offset
                if is_inside or (block.has_branches and block.start < start.offset < block.stop):
                    return block
            names -= seen
            seen |= names
            pending += [
                macro for name in sorted(names) for macro in self._definitions.get(name, [])
            ]
        return None

    @cached_property
    def _definitions(self) -> dict[str, list[Cursor]]:
        found: dict[str, list[Cursor]] = {}
        for cursor in self._unit.cursor.get_children():
            if kind_of(cursor) == CursorKind.MACRO_DEFINITION:
                found.setdefault(cursor.spelling, []).append(cursor)
        return found

    def _tokens(self, file: str) -> list[Token]:
        # Clang moves a line past the end of the file back to the end.
        ends = (self._unit.get_location(file, place) for place in ((1, 1), (2**31 - 1, 1)))
        tokens = self._unit.get_tokens(extent=SourceRange.from_locations(*ends))
        return [token for token in tokens if token.kind != TokenKind.COMMENT]

    def _undecided(self, file: str) -> list[Conditional]:
        if file not in self._conditionals:
            self._conditionals[file] = [block for block in self._scan(file) if block.undefined]
        return self._conditionals[file]

    def _scan(self, file: str) -> Iterator[Conditional]:
        stack: list[Conditional] = []
        tokens = self._tokens(file)
        names = [token.spelling for token in tokens]
        for index, name in enumerate(names):
            if name in _ATTRIBUTES:
                for block in stack:
                    block.has_attributes = True
            if index == 0 or names[index - 1] != "#":
                continue
            place = tokens[index].location
            if name in _OPENERS:
                stack.append(Conditional(place.line, place.offset))
            elif stack and name in _BRANCHES:
                # A branch that only stops the build is no other way to declare anything.
                stack[-1].has_branches |= names[index + 1 : index + 3] != ["#", "error"]
            else:
                if stack and name == "endif":
                    stack[-1].stop = place.offset
                    yield stack.pop()
                continue
            for token in map(tokens.__getitem__, range(index + 1, len(tokens))):
                if stack[-1].undefined or token.location.line != place.line:
                    break
                if token.kind == TokenKind.IDENTIFIER and self._is_open(token.spelling):
                    stack[-1].undefined = token.spelling

    def _is_open(self, name: str) -> bool:
        # A name with a leading underscore is the compiler's to define.
        return not (name in self._settled or name in self._definitions or name.startswith("_"))
