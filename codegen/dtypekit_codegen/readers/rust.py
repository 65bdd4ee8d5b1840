"""Rust: enums, and constants of modules and `impl` blocks."""

import tree_sitter_rust
from tree_sitter import Node

from .constants import Cast, Expr, Op, Ref, Unknown, signed, unary, unsupported
from .enums import Declarations, Request, Scope
from .syntax import Reader, descendants, integer, line, part, parts, reference, string, text

_WIDTHS = {"8": 8, "16": 16, "32": 32, "64": 64, "128": 128, "size": 64}
_INTEGERS = {
    **{f"i{name}": signed(bits) for name, bits in _WIDTHS.items()},
    **{f"u{name}": range(1 << bits) for name, bits in _WIDTHS.items()},
}


def parse(request: Request, source: str) -> Declarations:
    return _Rust(request, width_bits=64).read(tree_sitter_rust.language(), source)


class _Rust(Reader):
    def declare(self, body: Node | None, scope: Scope) -> None:
        for node in parts(body):
            name, inner = _name(node), node.child_by_field_name("body")
            if node.type == "mod_item":
                self.declare(inner, self.open(node, scope, name))
            elif node.type == "impl_item" and not node.child_by_field_name("trait"):
                self.declare(inner, self.open(node, scope, text(node.child_by_field_name("type"))))
            elif node.type == "enum_item":
                self._enum(node, self.open(node, scope, name))
            elif node.type == "const_item" and (value := node.child_by_field_name("value")):
                expr = _typed(_expr(value, scope), text(node.child_by_field_name("type")))
                self.constants.define(scope, name, line(node), _condition(node) or expr)

    def _enum(self, node: Node, scope: Scope) -> None:
        hints = [text(n) for a in _attributes(node, "repr") for n in descendants(a)]
        storage = next((hint for hint in hints if hint in _INTEGERS), "isize")
        following: Expr = 0
        variants = parts(node.child_by_field_name("body"), "enum_variant")
        if not hints and not any(variant.child_by_field_name("value") for variant in variants):
            self.constants.set_numbering(scope, "positions")
        for variant in variants:
            value = variant.child_by_field_name("value")
            expr = _typed(_expr(value, scope), storage) if value else following
            name = _name(variant)
            # A variant that may be absent keeps a code of its own, but shifts those that follow.
            condition = _condition(variant)
            self.constants.define(scope, name, line(variant), expr, variant=True)
            following = condition or Op("+", Ref((name,)), 1)


def _name(node: Node) -> str:
    return text(node.child_by_field_name("name")).removeprefix("r#")


def _attributes(node: Node, name: str) -> list[Node]:
    found = []
    sibling = node.prev_named_sibling
    while sibling and (sibling.type == "attribute_item" or "comment" in sibling.type):
        if text(part(part(sibling, "attribute"), "identifier")) == name:
            found.append(sibling)
        sibling = sibling.prev_named_sibling
    return found


def _condition(node: Node) -> Unknown | None:
    conditions = _attributes(node, "cfg")
    return Unknown(f"it depends on {text(conditions[0])}") if conditions else None


def _typed(expr: Expr, type_name: str) -> Expr:
    return Cast(expr, _INTEGERS[type_name]) if type_name in _INTEGERS else expr


def _expr(node: Node, scope: Scope) -> Expr:
    match node.type, parts(node):
        case "integer_literal", _:
            suffix = next((name for name in _INTEGERS if text(node).endswith(name)), "")
            return integer(node, text(node).removesuffix(suffix))
        case "string_literal", _:
            return string(node)
        case "identifier" | "scoped_identifier", _:
            return reference(node, "Self", "self")
        case "parenthesized_expression", [inner]:
            return _expr(inner, scope)
        case "unary_expression", [operand]:
            return unary(node.children[0].type, _expr(operand, scope))
        case "binary_expression", [left, right]:
            symbol = text(node.child_by_field_name("operator"))
            return Op(symbol, _expr(left, scope), _expr(right, scope))
        case "type_cast_expression", [operand, target] if text(target) in _INTEGERS:
            return _typed(_expr(operand, scope), text(target))
        case "call_expression", [callee, arguments] if text(callee) in ("Self", *scope[-1:]):
            if len(values := parts(arguments)) == 1:  # a newtype: `Self(3)`
                return _expr(values[0], scope)
    return unsupported(text(node))
