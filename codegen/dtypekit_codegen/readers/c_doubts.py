"""Finds the enumerators whose values clang made up while recovering from an error."""

import math
from bisect import bisect_left

from clang.cindex import Cursor, CursorKind, Diagnostic, TranslationUnit, TypeKind

from .c_macros import Macros, kind_of
from .enums import ReadError, Request

# Standard headers define no macro that configures a user's enum. C++'s have no suffix.
_STANDARD = {
    *("assert.h", "ctype.h", "errno.h", "float.h", "inttypes.h", "limits.h", "math.h", "stdarg.h"),
    *("stdbool.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h", "time.h"),
    "Foundation/Foundation.h",
}
# An error in one of these need not touch the member that is used.
_CONTAINERS = (CursorKind.ENUM_DECL, CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL)
_MISSING_TYPE = ("unknown type name", "no type named")


def constants_of(enum: Cursor) -> list[Cursor]:
    return [c for c in enum.get_children() if kind_of(c) == CursorKind.ENUM_CONSTANT_DECL]


class Doubts:
    def __init__(self, unit: TranslationUnit, request: Request) -> None:
        self._unit = unit
        self.macros = Macros(unit, request.defines)
        self._errors: dict[str, list[Diagnostic]] = {}
        self._missing: list[str] = []
        self._verdicts: dict[tuple[str, int], str] = {}
        for error in unit.diagnostics:
            if error.severity < Diagnostic.Error:
                continue
            if not error.location.file:
                if error.category_name == "Parse Issue":  # a sequel to another error
                    continue
                raise ReadError(f"{request.file}: {error.spelling}")
            self._errors.setdefault(error.location.file.name, []).append(error)
            if error.spelling.endswith("' file not found"):
                header = error.spelling.split("'")[1]
                if "." in header and header not in _STANDARD:
                    self._missing.append(header)
        for errors in self._errors.values():
            errors.sort(key=_offset)

    def hint(self) -> str:
        """What to try when something was not understood."""
        if self._missing:
            return (
                f" ({self._missing[0]} was not found: add its folder with -I, or a macro with -D)"
            )
        errors = [e for e in self._errors.get(self._unit.spelling, []) if e.severity < e.Fatal]
        errors = [error for error in errors if "file not found" not in error.spelling]
        return f" (line {errors[0].location.line}: {errors[0].spelling})" if errors else ""

    def about(self, constant: Cursor) -> str:
        """Why the constant's value cannot be trusted, or nothing if it can."""
        if _key(constant) not in self._verdicts:
            self._judge_enum(constant.semantic_parent)
        return self._verdicts[_key(constant)]

    def require_complete(self, enum: Cursor) -> None:
        """Raises ReadError if the enum may have members that clang did not see."""
        if reason := self._incompleteness(enum):
            raise ReadError(reason)

    def _incompleteness(self, enum: Cursor) -> str:
        constants = constants_of(enum)
        home = enum.location.file.name
        errors = self._within(home, enum.extent.start.offset, enum.extent.end.offset + 1)
        if [token.spelling for token in enum.get_tokens()][-1:] != ["}"]:  # cut short
            errors += self._within(home, enum.extent.end.offset, math.inf)[:1]
        for included in {c.location.file.name for c in constants} - {home}:
            errors += self._errors.get(included, [])
        for error in errors:
            # A semantic error in a value spoils only that value. Any other may lose members.
            is_local = error.category_name == "Semantic Issue" and "redef" not in error.spelling
            if not is_local and not error.spelling.startswith(_MISSING_TYPE):
                place = error.location
                hint = self.hint() if self._missing else ""
                return f"{place.file.name}:{place.line}: {error.spelling}{hint}"
        return self._undecided(enum)

    def _undecided(self, declaration: Cursor) -> str:
        block = self.macros.deciding(declaration) if self._missing else None
        if block is None:
            return ""
        place, name = declaration.location, block.undefined
        return (
            f"{place.file.name}:{place.line}: {declaration.spelling} depends on {name}, which the "
            f"missing {self._missing[0]} may define; pass -I, -D {name} or -U {name}"
        )

    def _within(self, file: str, start: float, stop: float) -> list[Diagnostic]:
        errors = self._errors.get(file, [])
        first, last = (bisect_left(errors, bound, key=_offset) for bound in (start, stop))
        return errors[first:last]

    def _judge_enum(self, enum: Cursor) -> None:
        constants = constants_of(enum)
        incomplete = self._incompleteness(enum)
        self._verdicts.update((_key(constant), incomplete) for constant in constants)
        doubt = ""
        for constant, following in zip(constants, [*constants[1:], None], strict=True):
            file, start = constant.location.file.name, constant.location.offset
            # Clang may drop a bad initializer, so look at all the text up to the next member.
            stop = enum.extent.end if following is None else following.location
            end = max(stop.offset, start + 1) if stop.file.name == file else math.inf
            values = [c for c in constant.get_children() if not _is_attribute(c)]
            if errors := self._within(file, start, end):
                doubt = errors[0].spelling + (self.hint() if self._missing else "")
            elif values:
                doubt = self._in_expression(values[-1])
            self._verdicts[_key(constant)] = incomplete or doubt

    def _in_expression(self, cursor: Cursor) -> str:
        kind = kind_of(cursor)
        if kind and kind.is_expression() and cursor.type.kind == TypeKind.DEPENDENT:
            return "it depends on a declaration that has an error" + self.hint()
        is_reference = kind in (CursorKind.DECL_REF_EXPR, CursorKind.TYPE_REF)
        if (
            is_reference
            and cursor.referenced
            and (doubt := self._in_declaration(cursor.referenced))
        ):
            return doubt
        return next(filter(None, map(self._in_expression, cursor.get_children())), "")

    def _in_declaration(self, cursor: Cursor) -> str:
        if kind_of(cursor) == CursorKind.ENUM_CONSTANT_DECL:
            return self.about(cursor)
        if kind_of(cursor) in _CONTAINERS or not cursor.location.file:
            return ""
        if _key(cursor) not in self._verdicts:
            self._verdicts[_key(cursor)] = ""
            start, end = cursor.extent.start, cursor.extent.end
            errors = self._within(start.file.name, start.offset, end.offset + 1)
            doubt = errors[0].spelling if errors else self._in_expression(cursor)
            self._verdicts[_key(cursor)] = doubt or self._undecided(cursor)
        return self._verdicts[_key(cursor)]


def _is_attribute(cursor: Cursor) -> bool:
    kind = kind_of(cursor)
    return kind is None or bool(kind.is_attribute())


def _offset(error: Diagnostic) -> int:
    return int(error.location.offset)


def _key(cursor: Cursor) -> tuple[str, int]:
    """Cursors cannot be hashed."""
    return cursor.get_usr(), cursor.location.offset
