"""Kotlin: enum classes, and `val` constants of files, objects and companions."""

import re

import tree_sitter_kotlin
from tree_sitter import Node

from .constants import Arguments, Cast, Expr, Op, signed, unary, unsupported
from .enums import Declarations, Request, Scope
from .syntax import Reader, after, integer, line, part, parts, reference, string, text, uses_ordinal

_INFIX = {"shl": "<<", "shr": ">>", "and": "&", "or": "|", "xor": "^"}
_CONVERSIONS = {
    **{f"to{name}": signed(8 << i) for i, name in enumerate(("Byte", "Short", "Int", "Long"))},
    **{f"toU{name}": range(256 ** (1 << i)) for i, name in enumerate(("Byte", "Short", "Int"))},
}


def parse(request: Request, source: str) -> Declarations:
    # Grammar 1.1 wants a line break between a class's last member and its brace. It takes a
    # carriage return for one, which moves no line number.
    source = source.replace(" }", "\r}")
    # It also takes this soft keyword for a hard one.
    source = re.sub(r"(?<![\w`])dynamic\b", "`dynamic`", source)
    return _Kotlin(request, width_bits=32).read(tree_sitter_kotlin.language(), source)


class _Kotlin(Reader):
    def declare(self, body: Node | None, scope: Scope, is_static: bool = True) -> None:
        for node in parts(body):
            inner = part(node, "class_body", "enum_class_body")
            if node.type in ("class_declaration", "object_declaration"):
                own = self.open(node, scope, text(node.child_by_field_name("name")))
                self._entries(node, inner, own)
                self.declare(inner, own, is_static=node.type == "object_declaration")
            elif node.type == "companion_object":
                self.declare(inner, scope)
            elif node.type == "property_declaration" and is_static:
                name, value = part(after(node, "val"), "identifier"), after(node, "=")
                if name and value:
                    self.constants.define(scope, text(name).strip("`"), line(name), _expr(value))

    def _entries(self, declaration: Node, body: Node | None, scope: Scope) -> None:
        listed = part(part(declaration, "primary_constructor"), "class_parameters")
        defaults = {text(part(node, "identifier")): after(node, "=") for node in parts(listed)}
        if not defaults and parts(body, "enum_entry") and not uses_ordinal(body):
            self.constants.set_numbering(scope, "positions")
        for ordinal, entry in enumerate(parts(body, "enum_entry")):
            by_name = {name: _expr(value) for name, value in defaults.items() if value}
            names = list(defaults)
            for index, argument in enumerate(parts(part(entry, "value_arguments"))):
                *label, value = parts(argument)
                position = names[index] if index < len(names) else str(index)
                by_name[text(label[0]) if label else position] = _expr(value)
            name = part(entry, "identifier") or entry
            expr = Arguments(by_name) if by_name or defaults else ordinal
            self.constants.define(scope, text(name).strip("`"), line(name), expr, variant=True)


def _expr(node: Node) -> Expr:
    operator = text(node.child_by_field_name("operator"))
    match node.type, parts(node):
        case "number_literal", _:
            return integer(node, text(node).rstrip("uUL"))
        case "string_literal", _:
            return string(node)
        case "identifier" | "navigation_expression", _:
            return reference(node)
        case "parenthesized_expression", [inner]:
            return _expr(inner)
        case "unary_expression", [operand]:
            return unary(operator, _expr(operand))
        case "binary_expression", [left, right]:
            return Op(operator, _expr(left), _expr(right))
        case "infix_expression", [left, function, right] if text(function) in _INFIX:
            return Op(_INFIX[text(function)], _expr(left), _expr(right))
        case "call_expression", [callee, _] if len(halves := parts(callee)) == 2:
            if text(halves[1]) in _CONVERSIONS:
                return Cast(_expr(halves[0]), _CONVERSIONS[text(halves[1])])
    return unsupported(text(node))
