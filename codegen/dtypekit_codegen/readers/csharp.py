"""C#: enums, and `const` and `static readonly` integers."""

import tree_sitter_c_sharp
from tree_sitter import Node

from .constants import Cast, Expr, Op, Ref, Unknown, signed, unary, unsupported
from .enums import Declarations, Request, Scope
from .syntax import Reader, after, integer, line, part, parts, reference, string, text, words

_INTEGERS = {
    **{name: signed(8 << i) for i, name in enumerate(("sbyte", "short", "int", "long"))},
    **{name: range(256 ** (1 << i)) for i, name in enumerate(("byte", "ushort", "uint", "ulong"))},
}
_SCOPES = tuple(f"{kind}_declaration" for kind in ("namespace", "class", "struct", "interface"))


def parse(request: Request, source: str) -> Declarations:
    return _CSharp(request, width_bits=32).read(tree_sitter_c_sharp.language(), source)


class _CSharp(Reader):
    def declare(self, body: Node | None, scope: Scope) -> None:
        for node in parts(body):
            name, inner = text(node.child_by_field_name("name")), node.child_by_field_name("body")
            if node.type in _SCOPES:
                self.declare(inner, self.open(node, scope, name))
            elif node.type == "file_scoped_namespace_declaration":
                self.declare(node, self.open(node, scope, name))
            elif node.type == "enum_declaration":
                self._members(inner, self.open(node, scope, name))
            elif node.type == "field_declaration":
                self._field(node, scope)

    def _members(self, body: Node | None, scope: Scope) -> None:
        following: Expr = 0
        for node in parts(body):
            if node.type in ("preproc_elif", "preproc_else", "preproc_endif"):
                # A member that may be absent keeps a code of its own, but shifts those that follow.
                following = Unknown(f"it depends on the directive of line {line(node)}")
            elif node.type == "enum_member_declaration":
                name, value = node.child_by_field_name("name") or node, after(node, "=")
                expr = _expr(value) if value else following
                self.constants.define(scope, _name(name), line(name), expr, variant=True)
                following = Op("+", Ref((_name(name),)), 1)

    def _field(self, node: Node, scope: Scope) -> None:
        declaration = part(node, "variable_declaration")
        is_constant = "const" in words(node) or {"static", "readonly"} <= words(node)
        if is_constant and text(part(declaration)) in (*_INTEGERS, "string"):
            for declarator in parts(declaration, "variable_declarator"):
                name, value = part(declarator, "identifier"), after(declarator, "=")
                if name and value:
                    self.constants.define(scope, _name(name), line(name), _expr(value))


def _name(node: Node) -> str:
    return text(node).removeprefix("@")


def _expr(node: Node) -> Expr:
    match node.type, parts(node):
        case "integer_literal", _:
            digits = text(node).rstrip("uUlL")
            return integer(node, digits.lstrip("0").zfill(1) if digits.isdigit() else digits)
        case "string_literal", _:
            return string(node)
        case "identifier" | "member_access_expression", _:
            return Ref(tuple(name.removeprefix("@") for name in reference(node).path))
        case "parenthesized_expression", [inner]:
            return _expr(inner)
        case "prefix_unary_expression", [operand]:
            return unary(node.children[0].type, _expr(operand))
        case "binary_expression", [left, right]:
            return Op(text(node.child_by_field_name("operator")), _expr(left), _expr(right))
        case "cast_expression", [target, operand] if text(target) in _INTEGERS:
            return Cast(_expr(operand), _INTEGERS[text(target)])
    return unsupported(text(node))
