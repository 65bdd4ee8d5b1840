"""Go: constants, with `iota`. Those of one named type make an enum of that name."""

import tree_sitter_go
from tree_sitter import Node

from .constants import Cast, Expr, Op, Ref, signed, unary, unsupported
from .enums import Declarations, Request, Scope
from .syntax import Reader, integer, line, parts, string, text

_WIDTHS = {"": 64, "8": 8, "16": 16, "32": 32, "64": 64}
_INTEGERS = {
    **{f"int{name}": signed(bits) for name, bits in _WIDTHS.items()},
    **{f"uint{name}": range(1 << bits) for name, bits in _WIDTHS.items()},
    "byte": range(256),
}


def parse(request: Request, source: str) -> Declarations:
    return _Go(request, width_bits=64).read(tree_sitter_go.language(), source)


class _Go(Reader):
    def declare(self, body: Node | None, scope: Scope) -> None:
        self._homes: dict[str, Scope] = {}  # all of a package's constants see each other
        declared = []
        for block in parts(body, "const_declaration"):
            type_name, values = "", list[Node]()
            for iota, spec in enumerate(parts(block, "const_spec")):
                if listed := spec.child_by_field_name("value"):  # or else the last ones repeat
                    type_name, values = text(spec.child_by_field_name("type")), parts(listed)
                for name, value in zip(parts(spec, "identifier"), values, strict=False):
                    own = type_name or self._type_of(value)
                    is_named = own.isidentifier() and own not in (*_INTEGERS, "string", "len")
                    if text(name) != "_":
                        self._homes[text(name)] = self.open(block, (), own) if is_named else ()
                        declared.append((name, value, iota))
        for name, value, iota in declared:
            home, expr = self._homes[text(name)], self._expr(value, iota)
            self.constants.define(home, text(name), line(name), expr, variant=bool(home))

    def _type_of(self, value: Node) -> str:
        """The type of `T(1)`, or of a constant that is another's second name."""
        home = self._homes.get(text(value))
        return home[0] if home else text(value.child_by_field_name("function"))

    def _expr(self, node: Node, iota: int) -> Expr:
        operator = text(node.child_by_field_name("operator"))
        match node.type, parts(node):
            case "iota", _:
                return iota
            case "int_literal", _:
                is_octal = text(node).startswith("0") and text(node).isdigit()
                return integer(node, "0o" * is_octal + text(node))
            case "interpreted_string_literal", _:
                return string(node)
            case "identifier", _:
                return Ref((*self._homes.get(text(node), ()), text(node)))
            case "parenthesized_expression", [inner]:
                return self._expr(inner, iota)
            case "unary_expression", [operand]:  # not `^`, whose result depends on the type
                return unary(operator, self._expr(operand, iota))
            case "binary_expression", [left, right]:
                return Op(operator, self._expr(left, iota), self._expr(right, iota))
            case "call_expression", [callee, arguments] if len(parts(arguments)) == 1:
                value = self._expr(parts(arguments)[0], iota)
                if text(callee) in _INTEGERS:
                    return Cast(value, _INTEGERS[text(callee)])
                if (text(callee),) in self._homes.values():
                    return value
        return unsupported(text(node))
