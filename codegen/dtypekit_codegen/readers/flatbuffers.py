"""FlatBuffers schemas. An enum's values there are plain integers, so no compiler is needed."""

import re

from .constants import Constants, signed
from .enums import Declarations, ReadError, Request, Scope
from .outline import outline

_SIGNED = {"byte": 8, "short": 16, "int": 32, "long": 64} | {f"int{n}": n for n in (8, 16, 32, 64)}
_TYPES = {name: signed(bits) for name, bits in _SIGNED.items()}
_TYPES |= {f"u{name}": range(1 << bits) for name, bits in _SIGNED.items()}

# An outline has one space between tokens, and no comments.
_DECLARATION = re.compile(
    r"\bnamespace\s+(?P<namespace>[\w.]*)\s*;"
    r"|\benum\s+(?P<name>\w+)(?P<head>[^{]*)\{(?P<body>[^}]*)\}"
)
_MEMBER = re.compile(r"\s*([A-Za-z_]\w*)\s*(?:=\s*([+-]?)(?:0[xX]([0-9a-fA-F]+)|([0-9]+))\s*)?")


def parse(request: Request, source: str) -> Declarations:
    reduced = outline(request.file, source)
    constants = Constants(request, width_bits=64)
    namespace: Scope = ()
    for found in _DECLARATION.finditer(reduced.source):
        if found["name"] is None:
            namespace = tuple(filter(None, found["namespace"].split(".")))
            continue
        scope = (*namespace, found["name"])
        line = reduced.source.count("\n", 0, found.start()) + 1
        constants.open(scope, line)
        head = found["head"].split()
        if head[:1] != [":"] or not _TYPES.keys() & head[1:2]:
            raise ReadError(f"{request.file}:{line}: an enum needs an integer type, as in ': byte'")
        line += found["head"].count("\n")
        items = found["body"].split(",")
        number = -1
        for item in items if items[-1].strip() else items[:-1]:
            own_line = line + item[: len(item) - len(item.lstrip())].count("\n")
            line += item.count("\n")
            if not (member := _MEMBER.fullmatch(item)):
                raise ReadError(f"{request.file}:{own_line}: syntax error")
            name, sign, hexadecimal, decimal = member.groups()
            if digits := hexadecimal or decimal:
                number = int(sign + digits.lstrip("0")[:24].zfill(1), 16 if hexadecimal else 10)
            else:
                number += 1
            is_flag = "(bit_flags)" in head
            value = 1 << (number if number in range(64) else 64) if is_flag else number
            if value not in _TYPES[head[1]]:
                raise ReadError(f"{request.file}:{own_line}: {name} does not fit {head[1]}")
            constants.define(scope, name, own_line, value, variant=True)
    return constants
