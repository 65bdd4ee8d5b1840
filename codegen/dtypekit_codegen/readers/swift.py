"""Swift: enums with or without raw values, and `let` constants of files and types."""

import tree_sitter_swift
from tree_sitter import Node

from .constants import Expr, Op, Ref, Unknown, unary, unsupported
from .enums import Declarations, Request, Scope
from .syntax import Reader, integer, line, part, parts, reference, string, text, words

_BINARY = ("additive_expression", "multiplicative_expression", "bitwise_operation")


def parse(request: Request, source: str) -> Declarations:
    return _Swift(request, width_bits=64).read(tree_sitter_swift.language(), source)


class _Swift(Reader):
    def declare(self, body: Node | None, scope: Scope) -> None:
        for node in parts(body):
            if node.type == "class_declaration":  # also enum, struct and extension
                own = self.open(node, scope, text(node.child_by_field_name("name")))
                self._cases(node, own)
                self.declare(node.child_by_field_name("body"), own)
            elif node.type == "property_declaration":
                is_static = not scope or "static" in words(part(node, "modifiers"))
                if is_static and text(part(node, "value_binding_pattern")) == "let":
                    for name, value in _bindings(node, "value"):
                        if value:
                            self.constants.define(scope, _name(name), line(name), _expr(value))

    def _cases(self, declaration: Node, scope: Scope) -> None:
        raw_type = text(part(declaration, "inheritance_specifier"))
        is_string = raw_type == "String"
        body = declaration.child_by_field_name("body")
        if parts(body, "enum_entry") and not (is_string or "Int" in raw_type):
            self.constants.set_numbering(scope, "positions")
        following: Expr = 0
        for entry in parts(body):
            if entry.type == "directive":
                following = Unknown(
                    f"it depends on the {text(entry).strip()} of line {line(entry)}"
                )
            elif entry.type == "enum_entry":
                for node, value in _bindings(entry, "raw_value"):
                    name = _name(node)
                    expr = _expr(value) if value else name if is_string else following
                    self.constants.define(scope, name, line(node), expr, variant=True)
                    following = Op("+", Ref((name,)), 1)


def _name(node: Node) -> str:
    return text(node).strip("`")


def _bindings(node: Node, value_field: str) -> list[tuple[Node, Node | None]]:
    """The names in `a = 1, b, c = 2`, each with its value."""
    found: list[tuple[Node, Node | None]] = []
    for index, child in enumerate(node.children):
        field = node.field_name_for_child(index)
        if field == "name":
            found.append((child, None))
        elif field == value_field and found:
            found[-1] = (found[-1][0], child)
    return found


def _expr(node: Node) -> Expr:
    match node.type, parts(node):
        case "integer_literal", _:
            return integer(node, text(node).lstrip("0") or "0")
        case "hex_literal" | "oct_literal" | "bin_literal", _:
            return integer(node, text(node))
        case "line_string_literal", _:
            return string(node)
        case "simple_identifier" | "navigation_expression", _:
            return reference(node, "Self")
        case "tuple_expression", [inner]:
            return _expr(inner)
        case "prefix_expression", [operand] if operand.type not in _BINARY:
            symbol = node.children[0].type
            if symbol == ".":
                return _expr(operand)
            if symbol != "~":  # its result depends on the type
                return unary(symbol, _expr(operand))
        # The grammar gives operators C's precedence, which is not Swift's: ask for parentheses.
        case kind, [left, right] if kind in _BINARY and not {left.type, right.type} & set(_BINARY):
            return Op(text(node.child_by_field_name("op")), _expr(left), _expr(right))
        case "call_expression", [_, suffix]:
            arguments = [parts(argument) for argument in parts(part(suffix, "value_arguments"))]
            if len(arguments) == 1 and text(arguments[0][0]) == "rawValue":
                return _expr(arguments[0][-1])
    return unsupported(text(node))
