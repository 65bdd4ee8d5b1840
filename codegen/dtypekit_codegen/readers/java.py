"""Java: enums, with or without constructor arguments, and `static final` constants."""

import tree_sitter_java
from tree_sitter import Node

from .constants import Arguments, Cast, Expr, Op, Unknown, signed, unary, unsupported
from .enums import Declarations, Request, Scope
from .syntax import (
    Reader,
    descendants,
    integer,
    line,
    part,
    parts,
    reference,
    string,
    text,
    uses_ordinal,
    words,
)

_INTEGERS = {"byte": signed(8), "short": signed(16), "int": signed(32), "long": signed(64)}
_TYPES = ("class_declaration", "interface_declaration", "annotation_type_declaration")


def parse(request: Request, source: str) -> Declarations:
    return _Java(request, width_bits=32).read(tree_sitter_java.language(), source)


class _Java(Reader):
    def declare(self, body: Node | None, scope: Scope) -> None:
        constructors = parts(body, "constructor_declaration")
        for node in parts(body):
            name = text(node.child_by_field_name("name"))
            inner = node.child_by_field_name("body")
            if node.type in _TYPES:
                self.declare(inner, self.open(node, scope, name))
            elif node.type == "enum_declaration":
                self._enum(inner, self.open(node, scope, name))
            elif node.type == "constant_declaration" or (
                node.type == "field_declaration"
                and {"static", "final"} <= words(part(node, "modifiers"))
            ):
                self._field(node, scope, constructors)

    def _enum(self, body: Node | None, scope: Scope) -> None:
        rest = part(body, "enum_body_declarations")
        constructors = parts(rest, "constructor_declaration")
        variants = parts(body, "enum_constant")
        has_arguments = any(parts(node.child_by_field_name("arguments")) for node in variants)
        self.constants.set_numbering(
            scope, "codes" if has_arguments or uses_ordinal(body) else "positions"
        )
        for ordinal, node in enumerate(variants):
            name = node.child_by_field_name("name") or node
            value = _call(node, constructors) if has_arguments else ordinal
            self.constants.define(scope, text(name), line(name), value, variant=True)
        self.declare(rest, scope)

    def _field(self, node: Node, scope: Scope, constructors: list[Node]) -> None:
        type_name = text(node.child_by_field_name("type"))
        if type_name not in (*_INTEGERS, "Byte", "Short", "Integer", "Long", "String", *scope[-1:]):
            return
        for declarator in node.children_by_field_name("declarator"):
            value = declarator.child_by_field_name("value")
            if value is None:
                expr: Expr = Unknown("it is set in a static initializer")
            elif value.type == "object_creation_expression":
                expr = _call(value, constructors)
            else:
                expr = _expr(value)
            name = text(declarator.child_by_field_name("name"))
            self.constants.define(scope, name, line(declarator), expr)


def _call(node: Node, all_constructors: list[Node]) -> Expr:
    values = [_expr(value) for value in parts(node.child_by_field_name("arguments"))]
    constructors = [
        constructor
        for constructor in all_constructors
        if len(parts(constructor.child_by_field_name("parameters"))) == len(values)
    ]
    if len(constructors) != 1:  # made by an annotation, or overloaded by type
        return Arguments({str(index): value for index, value in enumerate(values)})
    parameters = parts(constructors[0].child_by_field_name("parameters"))
    names = [text(parameter.child_by_field_name("name")) for parameter in parameters]
    by_name = dict(zip(names, values, strict=True))
    for name in _computed_with(constructors[0]) & by_name.keys():
        by_name[name] = Unknown(f"the constructor computes with {name} before storing it")
    return Arguments(by_name)


def _computed_with(constructor: Node) -> set[str]:
    """Names that reach a field only through arithmetic, as in `this.code = code + 1`."""
    stored = [
        value
        for node in descendants(constructor)
        if node.type == "assignment_expression" and (value := node.child_by_field_name("right"))
    ]
    arithmetic = [v for v in stored if v.type in ("binary_expression", "unary_expression")]
    return {text(n) for value in arithmetic for n in descendants(value)} - set(map(text, stored))


def _expr(node: Node) -> Expr:
    operator = text(node.child_by_field_name("operator"))
    match node.type, parts(node):
        case kind, _ if kind.endswith("integer_literal"):
            digits = text(node).rstrip("lL")
            value = integer(node, "0o" + digits if kind == "octal_integer_literal" else digits)
            # 0xFFFFFFFF is -1, and 0xFFFFFFFFL is not.
            is_bit_pattern = digits == text(node) and kind != "decimal_integer_literal"
            wraps = is_bit_pattern and isinstance(value, int) and value >> 31 == 1
            return value - (1 << 32) if wraps and isinstance(value, int) else value
        case "string_literal", _:
            return string(node)
        case "identifier" | "field_access", _:
            return reference(node)
        case "parenthesized_expression", [inner]:
            return _expr(inner)
        case "unary_expression", [operand]:
            return unary(operator, _expr(operand))
        case "binary_expression", [left, right]:
            return Op(operator, _expr(left), _expr(right))
        case "cast_expression", [target, operand] if text(target) in _INTEGERS:
            return Cast(_expr(operand), _INTEGERS[text(target)])
    return unsupported(text(node))
