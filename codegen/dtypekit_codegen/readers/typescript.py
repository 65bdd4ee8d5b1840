"""TypeScript: enums, constant objects, and constants of modules, namespaces and classes."""

import tree_sitter_typescript
from tree_sitter import Node

from .constants import Expr, Op, Ref, Unknown, unary, unsupported
from .enums import Declarations, Request, Scope
from .syntax import Reader, integer, line, parts, reference, string, text, words

_WRAPPERS = ("export_statement", "ambient_declaration", "expression_statement", "statement_block")
_SCOPES = ("internal_module", "module", "class_declaration", "abstract_class_declaration")
_TRANSPARENT = ("parenthesized_expression", "as_expression", "satisfies_expression")


def parse(request: Request, source: str) -> Declarations:
    is_tsx = request.file.suffix == ".tsx"
    grammars = tree_sitter_typescript
    grammar = grammars.language_tsx() if is_tsx else grammars.language_typescript()
    return _TypeScript(request, width_bits=32).read(grammar, source)


class _TypeScript(Reader):
    def declare(self, body: Node | None, scope: Scope) -> None:
        for node in parts(body):
            name = _name(node.child_by_field_name("name"))
            if node.type in _WRAPPERS:
                self.declare(node, scope)
            elif node.type in _SCOPES:
                self.declare(node.child_by_field_name("body"), self.open(node, scope, name))
            elif node.type == "enum_declaration":
                self._enum(node, self.open(node, scope, name))
            elif node.type == "lexical_declaration" and node.children[0].type == "const":
                for declarator in parts(node, "variable_declarator"):
                    self._constant(declarator, scope)
            elif node.type == "public_field_definition" and {"static", "readonly"} <= words(node):
                self._constant(node, scope)

    def _enum(self, node: Node, scope: Scope) -> None:
        # `declare enum` says nothing about the members that it gives no value.
        is_ambient = node.parent and node.parent.type == "ambient_declaration"
        is_opaque = is_ambient and node.children[0].type != "const"
        following: Expr = 0
        for member in parts(node.child_by_field_name("body")):
            name = _name(member.child_by_field_name("name") or member)
            value = member.child_by_field_name("value")
            implicit = Unknown("an ambient enum does not number it") if is_opaque else following
            expr = _expr(value) if value else implicit
            self.constants.define(scope, name, line(member), expr, variant=True)
            following = Op("+", Ref((name,)), 1)

    def _constant(self, node: Node, scope: Scope) -> None:
        name, value = _name(node.child_by_field_name("name")), node.child_by_field_name("value")
        value = value and _unwrap(value)
        if value and value.type == "object":
            own = self.open(node, scope, name)
            for pair in parts(value):
                key, inner = pair.child_by_field_name("key"), pair.child_by_field_name("value")
                # An object's keys are not in scope in its values.
                expr = _expr(inner, scope) if inner else unsupported(text(pair))
                self.constants.define(own, _name(key or pair), line(pair), expr, variant=True)
        elif value:
            self.constants.define(scope, name, line(node), _expr(value))


def _name(node: Node | None) -> str:
    return text(node).strip("\"'")


def _unwrap(node: Node) -> Node:
    if node.type in _TRANSPARENT:
        return _unwrap(parts(node)[0])
    if text(node.child_by_field_name("function")) == "Object.freeze":
        return next(map(_unwrap, parts(node.child_by_field_name("arguments"))), node)
    return node


def _expr(node: Node, lookup: Scope | None = None) -> Expr:
    node = _unwrap(node)
    operator = text(node.child_by_field_name("operator"))
    match node.type, parts(node):
        case "number", _:
            return integer(node, text(node))
        case "string", _:
            return string(node)
        case "identifier" | "member_expression", _:
            return Ref(reference(node).path, lookup)
        case "unary_expression", [operand]:
            return unary(operator, _expr(operand, lookup))
        case "binary_expression", [left, right] if operator != "/":  # it makes fractions
            return Op(operator, _expr(left, lookup), _expr(right, lookup))
    return unsupported(text(node))
