"""Evaluates the constants that a syntax-only parser found.

Readers translate their language into the small `Expr` below. Wherever languages differ (overflow,
narrowing, negative division) the value is refused, so a value that comes out is the compiler's.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from .enums import Enum, Listing, Member, Numbering, ReadError, Request, Scope


@dataclass(frozen=True)
class Ref:
    path: Scope
    lookup: Scope | None = None  # where the search starts, if not in the scope that holds it


@dataclass(frozen=True)
class Op:
    symbol: str
    left: "Expr"
    right: "Expr"


@dataclass(frozen=True)
class Cast:
    operand: "Expr"
    values: range


@dataclass(frozen=True)
class Arguments:
    """A constructor call, by parameter name or else by position."""

    by_name: dict[str, "Expr"]


@dataclass(frozen=True)
class Unknown:
    reason: str


Expr = int | str | Ref | Op | Cast | Arguments | Unknown

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "max": max,
}

_WIDTH = re.compile(r"size|bytes|bits|width", re.IGNORECASE)


def names_a_width(parameter: str) -> bool:
    return bool(_WIDTH.search(parameter))


def signed(bits: int) -> range:
    return range(-(1 << bits - 1), 1 << bits - 1)


def unsupported(source: str) -> Unknown:
    text = " ".join(source.split())
    return Unknown(f"`{text[:60]}` is not a constant that can be evaluated")


def unary(symbol: str, operand: Expr) -> Expr:
    if symbol == "~":
        return Op("-", -1, operand)
    return Op(symbol, 0, operand) if symbol in ("+", "-") else unsupported(symbol)


class _UnevaluatedError(Exception):
    pass


@dataclass(eq=False)
class _Constant:
    scope: Scope
    name: str
    line: int
    expr: Expr
    is_variant: bool
    result: int | str | Unknown | None = None
    arguments: tuple[tuple[str, int], ...] = ()


@dataclass
class _Namespace:
    line: int = 1
    error_line: int | None = None
    numbering: Numbering = "codes"
    constants: dict[str, _Constant] = field(default_factory=dict)

    def variants(self) -> list[_Constant]:
        return [constant for constant in self.constants.values() if constant.is_variant]


class Constants:
    """The constants of one file, by scope. Arithmetic is trusted within `width_bits`."""

    def __init__(self, request: Request, width_bits: int) -> None:
        self.hint = ""  # why an enum may not have been found
        self._file = request.file
        self._width_bits = width_bits
        self._scopes: dict[Scope, _Namespace] = {(): _Namespace()}

    def open(self, scope: Scope, line: int, error_line: int | None = None) -> None:
        namespace = self._scopes.setdefault(scope, _Namespace(line))
        namespace.error_line = namespace.error_line or error_line

    def define(self, scope: Scope, name: str, line: int, expr: Expr, variant: bool = False) -> None:
        constants = self._scopes[scope].constants
        if earlier := constants.get(name):
            earlier.expr = Unknown(f"{name} is defined again on line {line}")
        else:
            constants[name] = _Constant(scope, name, line, expr, variant)

    def set_numbering(self, scope: Scope, numbering: Numbering) -> None:
        self._scopes[scope].numbering = numbering

    def listings(self) -> list[Listing]:
        return [Listing(s, list(n.constants), bool(n.variants())) for s, n in self._scopes.items()]

    def enum(self, request: Request) -> Enum:
        namespace = self._scopes[request.choose(self.listings(), self.hint)]
        if namespace.error_line:
            raise ReadError(f"{request.file}:{namespace.error_line}: syntax error")
        self._pick_field(namespace, request.field)
        has_variants = bool(namespace.variants())
        # An enum's other constants are helpers, unless they give a variant a second name.
        members = [
            self._member(constant)
            for constant in namespace.constants.values()
            if request.selects(constant.name)
            and (not has_variants or constant.is_variant or self._names_variant(constant))
        ]
        if not has_variants and any(isinstance(member.value, int) for member in members):
            members = [member for member in members if not isinstance(member.value, str)]
        return Enum(request.name, request.file, namespace.line, tuple(members), namespace.numbering)

    def _pick_field(self, namespace: _Namespace, wanted: str | None) -> None:
        """Replaces each constructor call with the argument that holds the code."""
        calls = {
            constant: constant.expr.by_name
            for constant in namespace.constants.values()
            if isinstance(constant.expr, Arguments)
        }
        if not calls and not wanted:
            return
        integers: dict[str, dict[_Constant, int]] = {}
        for constant, call in calls.items():
            for name, expr in call.items():
                value = self._try(expr, constant.scope)
                integers.setdefault(name, {}).update(
                    {constant: value} if type(value) is int else {}
                )
        chosen = wanted or _code_field(integers)
        if chosen is None or (chosen != "ordinal" and chosen not in integers):
            raise ReadError(
                f"{self._file}:{namespace.line}: say which constructor argument holds the "
                f"code: set field to one of {', '.join([*integers, 'ordinal'])}"
            )
        for constant, call in calls.items():
            constant.expr = call.get(chosen, Unknown(f"it passes no argument for {chosen}"))
            others = (name for name in call if name != chosen and constant in integers[name])
            constant.arguments = tuple((name, integers[name][constant]) for name in others)
        if chosen == "ordinal":
            namespace.numbering = "codes" if wanted else "positions"
            for ordinal, variant in enumerate(namespace.variants()):
                variant.expr = ordinal
        for constant in namespace.constants.values():
            constant.result = None

    def _member(self, constant: _Constant) -> Member:
        name, result = constant.name, self._result(constant)
        if isinstance(result, Unknown):
            return Member(name, None, self._file, constant.line, problem=result.reason)
        target = self._alias_target(constant)
        alias_of = target.name if target else None
        return Member(name, result, self._file, constant.line, "", alias_of, constant.arguments)

    def _alias_target(self, constant: _Constant) -> _Constant | None:
        expr = constant.expr
        while isinstance(expr, Cast):
            expr = expr.operand
        target = self._find(expr, constant.scope) if isinstance(expr, Ref) else None
        return target if target and target.scope == constant.scope else None

    def _names_variant(self, constant: _Constant) -> bool:
        target = self._alias_target(constant)
        return target is not None and target.is_variant

    def _find(self, ref: Ref, scope: Scope) -> _Constant | None:
        scope = scope if ref.lookup is None else ref.lookup
        for depth in range(len(scope), -1, -1):
            namespace = self._scopes.get(scope[:depth] + ref.path[:-1])
            if namespace and ref.path[-1] in namespace.constants:
                return namespace.constants[ref.path[-1]]
        return None

    def _result(self, constant: _Constant) -> int | str | Unknown:
        if constant.result is None:
            constant.result = Unknown(f"{constant.name} is defined in terms of itself")
            constant.result = self._try(constant.expr, constant.scope)
        return constant.result

    def _try(self, expr: Expr, scope: Scope) -> int | str | Unknown:
        try:
            return self._evaluate(expr, scope)
        except _UnevaluatedError as error:
            return Unknown(str(error))

    def _evaluate(self, expr: Expr, scope: Scope) -> int | str:
        match expr:
            case int() | str():
                return expr
            case Ref(path):
                target = self._find(expr, scope)
                if target is None:
                    raise _UnevaluatedError(f"{'.'.join(path)} is not defined in this file")
                return self._evaluate(self._result(target), scope)
            case Cast(operand, values):
                value = self._integer(operand, scope)
                if value not in values:
                    raise _UnevaluatedError(f"{value} does not fit its type")
                return value
            case Op(symbol, left, right):
                return self._apply(symbol, self._integer(left, scope), self._integer(right, scope))
            case Arguments():
                raise _UnevaluatedError("it depends on a constructor call")
            case Unknown(reason):
                raise _UnevaluatedError(reason)

    def _integer(self, expr: Expr, scope: Scope) -> int:
        value = self._evaluate(expr, scope)
        if isinstance(value, str):
            raise _UnevaluatedError(f"{value!r} is not an integer")
        return value

    def _apply(self, symbol: str, left: int, right: int) -> int:
        if symbol not in _OPERATORS:
            raise _UnevaluatedError(f"the operator {symbol} is not supported")
        trusted = signed(self._width_bits)
        bad_shift = symbol in ("<<", ">>") and right not in range(self._width_bits)
        bad_division = symbol in ("/", "%") and (left < 0 or right <= 0)
        if not (bad_shift or bad_division) and left in trusted and right in trusted:
            result = _OPERATORS[symbol](left, right)
            if result in trusted:
                return result
        raise _UnevaluatedError(f"{left} {symbol} {right} is outside the range that is evaluated")


def _code_field(integers: dict[str, dict[_Constant, int]]) -> str | None:
    """The parameter that holds the code, given the integers that each one is passed."""
    fields = [name for name in integers if not names_a_width(name)]
    if len(fields) > 1:
        fields = [name for name in fields if integers[name]]
    fields = [name for name in fields if name.lower() in ("code", "id", "value")] or fields
    if len(fields) > 1:  # codes seldom repeat, and anything else does
        variety = {name: len(set(integers[name].values())) for name in fields}
        fields = [name for name in fields if variety[name] == max(variety.values())]
    if not fields and integers:
        return "ordinal"
    return fields[0] if len(fields) == 1 else None
