"""C, C++ and Objective-C, through libclang.

Includes need not be at hand. Clang then recovers from errors by making values up, so each value is
traced back to its sources and refused if an error touched any of them.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from clang import cindex
from clang.cindex import Cursor, CursorKind, TranslationUnit

from .c_doubts import Doubts, constants_of
from .c_macros import kind_of
from .enums import Declarations, Enum, Listing, Member, ReadError, Request, Scope

_DIALECTS = {
    "c": ["-xc", "-std=gnu17"],
    "cpp": ["-xc++", "-std=gnu++20"],
    "objc": ["-xobjective-c++", "-std=gnu++20"],
}
_KEEP_GOING = 0x200  # CXTranslationUnit_KeepGoing: a missing include is not fatal
_NAMED = (CursorKind.NAMESPACE, CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL)
_TRANSPARENT = (CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL, CursorKind.OBJC_INTERFACE_DECL)
_PROBE = "dtypekit_probe_"


def parse(request: Request, source: str) -> Declarations:
    return _Unit(request, source)


class _Unit:
    def __init__(self, request: Request, source: str) -> None:
        self._request, self._source = request, source
        self._unit = _parse(request, source)
        self._doubts = Doubts(self._unit, request)
        self._enums: dict[Scope, list[Cursor]] = {}
        for scope, enum in _enums(self._unit.cursor, ()):
            if enum not in self._enums.setdefault(scope, []):
                self._enums[scope].append(enum)

    def listings(self) -> list[Listing]:
        own = [item for item in self._listed(once=True) if self._is_own(item.scope)]
        if not own and "enum" in self._source and self._undecorated:
            return self._undecorated.listings()
        return [*own, Listing((), list(self._macros), is_enum=False)]

    def enum(self, request: Request) -> Enum:
        try:
            return self._enum(request)
        except ReadError:
            if not self._undecorated:
                raise
        return self._undecorated._enum(request)

    @cached_property
    def _undecorated(self) -> "_Unit | None":
        """An export macro or the like, from a missing include, can hide a whole declaration."""
        blanks = tuple(f"{name}=" for name in sorted(self._doubts.macros.decorations()))
        if not blanks or set(blanks) <= set(self._request.defines):
            return None
        return _Unit(replace(self._request, defines=blanks + self._request.defines), self._source)

    @cached_property
    def _macros(self) -> dict[str, Cursor]:
        return self._doubts.macros.constants()

    def _is_own(self, scope: Scope) -> bool:
        return bool(self._enums[scope][0].location.file.name == self._unit.spelling)

    def _listed(self, once: bool) -> list[Listing]:
        """A tag and a typedef name the same constants. `once` keeps only the later name."""
        listed = [
            Listing(
                scope,
                [constant.spelling for enum in found for constant in constants_of(enum)],
                is_enum=bool(scope) and len(found) == 1,
            )
            for scope, found in self._enums.items()
        ]
        keys = (tuple(_place(enum) for enum in found) for found in self._enums.values())
        return list(dict(zip(keys, listed, strict=True)).values()) if once else listed

    def _enum(self, request: Request) -> Enum:
        listed, hint = self._listed(once=request.prefix is not None), self._doubts.hint()
        # Prefer the file's own enums to its macros, and those to the enums of its includes.
        own = [item for item in listed if self._is_own(item.scope)]
        if request.prefix is not None and len(request.path) == 1:
            macros = [name for name in self._macros if request.selects(name)]
            if len(macros) > sum(request.selects(name) for item in own for name in item.names):
                return self._macro_enum(request, macros)
        try:
            chosen = self._enums[request.choose(own, hint)]
        except ReadError:
            chosen = self._enums[request.choose(listed, hint)]
        members = []
        for enum in chosen:
            constants = [c for c in constants_of(enum) if request.selects(c.spelling)]
            if constants:
                self._doubts.require_complete(enum)
            members += [_member(self._unit, constant, self._doubts) for constant in constants]
        start = chosen[0].location
        return Enum(request.name, Path(start.file.name), start.line, tuple(members))

    def _macro_enum(self, request: Request, names: list[str]) -> Enum:
        """Has clang evaluate each macro, as the value of an enumerator after the file's end."""
        probes = "".join(f"\nenum {{ {_PROBE}{name} = ({name}) }};" for name in names)
        probed = _Unit(self._request, f"{self._source}\n{probes}\n")
        found = {c.spelling: c for enum in probed._enums.get((), []) for c in constants_of(enum)}
        members = []
        for name in names:
            macro, probe = self._macros[name], found.get(_PROBE + name)
            problem = probed._doubts.about(probe) if probe else "it is not an integer"
            value = _value(probe) if probe and not problem else None
            body = [token.spelling for token in macro.get_tokens()][1:]
            body = [word for word in body if word not in "()"]
            alias_of = body[0] if len(body) == 1 and body[0] in names else None
            line = macro.location.line
            members.append(Member(name, value, request.file, line, problem, alias_of))
        return Enum(request.name, request.file, members[0].line, tuple(members))


def _place(cursor: Cursor) -> tuple[str, int]:
    return cursor.location.file.name, cursor.location.offset


def _parse(request: Request, source: str) -> TranslationUnit:
    # An installed header finds its siblings from the `include` folder above it.
    roots = [folder for folder in request.file.absolute().parents if folder.name == "include"]
    roots = [] if request.is_quick else roots
    arguments = [
        *_DIALECTS[request.lang or "objc"],
        *("-nostdinc", "-ferror-limit=0", "-fno-spell-checking", "-w"),
        *("-include", str(Path(__file__).with_name("prelude.h"))),
        *(f"-I{folder}" for folder in (*request.include_dirs, *roots[:1])),
        *(f"-U{name[1:]}" if name.startswith("!") else f"-D{name}" for name in request.defines),
    ]
    options = (
        _KEEP_GOING
        | TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
        | TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
    )
    # A leading dash would make the name an option.
    name = f"./{request.file}" if str(request.file).startswith("-") else str(request.file)
    try:
        return cindex.Index.create().parse(name, arguments, [(name, source)], options)
    except (cindex.TranslationUnitLoadError, cindex.LibclangError) as error:
        raise ReadError(f"{request.file}: libclang failed: {error}") from None


def _enums(parent: Cursor, scope: Scope) -> Iterator[tuple[Scope, Cursor]]:
    """Each enum under every name it has. One without a name goes by the scope that holds it."""
    for cursor in parent.get_children():
        kind = kind_of(cursor)
        if kind == CursorKind.ENUM_DECL and cursor.is_definition():
            yield (scope if cursor.is_anonymous() else (*scope, cursor.spelling)), cursor
        elif kind in (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL):
            target = cursor.underlying_typedef_type.get_canonical().get_declaration()
            if kind_of(target) == CursorKind.ENUM_DECL and (definition := target.get_definition()):
                yield (*scope, cursor.spelling), definition
        elif kind in _NAMED:
            yield from _enums(cursor, scope if cursor.is_anonymous() else (*scope, cursor.spelling))
        elif kind in _TRANSPARENT:
            yield from _enums(cursor, scope)


def _member(unit: TranslationUnit, constant: Cursor, doubts: Doubts) -> Member:
    # Tokens lie where they are spelled: for an X-macro, in the list rather than in the enum.
    here = cindex.SourceRange.from_locations(constant.location, constant.location)
    spelled = [token.location for token in unit.get_tokens(extent=here)]
    place = spelled[0] if spelled and spelled[0].file else constant.location
    file = Path(place.file.name)
    if problem := doubts.about(constant):
        return Member(constant.spelling, None, file, place.line, problem=problem)
    alias_of = _alias_target(constant)
    return Member(constant.spelling, _value(constant), file, place.line, alias_of=alias_of)


def _value(constant: Cursor) -> int:
    """`Cursor.enum_value` takes a typedef such as `uint8_t` for signed."""
    storage = constant.semantic_parent.enum_type.get_canonical()
    is_unsigned = storage.kind.name.startswith(("U", "CHAR_U", "BOOL"))
    return int(
        constant.enum_value % (1 << 8 * storage.get_size()) if is_unsigned else constant.enum_value
    )


def _alias_target(constant: Cursor) -> str | None:
    wrappers = (CursorKind.UNEXPOSED_EXPR, CursorKind.PAREN_EXPR, CursorKind.ENUM_CONSTANT_DECL)
    node: Cursor | None = constant
    while node is not None and kind_of(node) in wrappers:
        node = next(reversed(list(node.get_children())), None)
    if node is None or kind_of(node) != CursorKind.DECL_REF_EXPR:
        return None
    is_sibling = node.referenced.semantic_parent == constant.semantic_parent
    return str(node.spelling) if is_sibling else None
