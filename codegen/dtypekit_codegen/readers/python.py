"""Python: enum classes, the functional API, and constants of classes and modules."""

import ast
import warnings
from collections.abc import Iterator

from .constants import Arguments, Constants, Expr, Op, Ref, Unknown, unary, unsupported
from .enums import Declarations, ReadError, Request, Scope

_BINARY: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "/",
    ast.Mod: "%",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
}
_UNARY: dict[type[ast.AST], str] = {ast.UAdd: "+", ast.USub: "-", ast.Invert: "~"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def parse(request: Request, source: str) -> Declarations:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except SyntaxError as error:
        raise ReadError(f"{request.file}:{error.lineno}: {error.msg}") from None
    except MemoryError:  # how the parser reports the overflow of its stack
        raise RecursionError from None
    constants = Constants(request, width_bits=64)
    declare(constants, module, ())
    return constants


def declare(constants: Constants, owner: ast.Module | ast.ClassDef, scope: Scope) -> None:
    numbering = _Numbering(owner)
    values = [statement.value for statement in owner.body if isinstance(statement, ast.Assign)]
    if values and all(map(_is_auto, values)):
        constants.set_numbering(scope, "positions")
    for statement in owner.body:
        match statement:
            case ast.Assign(targets, value) if all(isinstance(t, ast.Name) for t in targets):
                names = [ast.unparse(target) for target in targets]
            case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                names = [name]
            case ast.AnnAssign(value=None):
                continue
            case _:
                _declare_indirect(constants, statement, scope, numbering.is_enum)
                continue
        if isinstance(value, ast.Call) and _last_name(value.func) in ("Enum", "IntEnum"):
            _declare_functional(constants, value, (*scope, names[0]))
            continue
        is_auto = _is_auto(value)
        expr = numbering.auto(names[0]) if is_auto else _value(value, numbering.parameters)
        for name in names:
            if not (name.startswith("__") or (name.startswith("_") and name.endswith("_"))):
                constants.define(scope, name, statement.lineno, expr, variant=numbering.is_enum)
                numbering.add(name)
                expr = Ref((name,))


def _declare_indirect(constants: Constants, node: ast.AST, scope: Scope, is_enum: bool) -> None:
    """Only running the file tells what `x += 1`, or an assignment in an `if` or a loop, leaves."""
    if isinstance(node, ast.ClassDef):
        constants.open((*scope, node.name), node.lineno)
        declare(constants, node, (*scope, node.name))
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store | ast.Del):
        reason = Unknown(f"{node.id} is set by the statement on line {node.lineno}")
        constants.define(scope, node.id, node.lineno, reason, variant=is_enum)
    elif not isinstance(node, _FUNCTIONS):
        for child in ast.iter_child_nodes(node):
            _declare_indirect(constants, child, scope, is_enum)


def _declare_functional(constants: Constants, call: ast.Call, scope: Scope) -> None:
    constants.open(scope, call.lineno)
    start = next((expression(k.value) for k in call.keywords if k.arg == "start"), 1)
    for index, (name, value) in enumerate(
        _functional_members(call.args[-1] if call.args else call)
    ):
        expr = Op("+", start, index) if value is None else expression(value, lookup=scope[:-1])
        constants.define(scope, name, (value or call).lineno, expr, variant=True)


def _functional_members(node: ast.expr) -> Iterator[tuple[str, ast.expr | None]]:
    match node:
        case ast.Constant(str(names)):
            yield from ((name, None) for name in names.replace(",", " ").split())
        case ast.Tuple([ast.Constant(str(name)), value]) if not isinstance(expression(value), str):
            yield name, value
        case ast.List(items) | ast.Tuple(items):
            for item in items:
                yield from _functional_members(item)
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                yield str(key.value) if isinstance(key, ast.Constant) else "**", value
        case _:
            yield ast.unparse(node), node


class _Numbering:
    """How a class turns `auto()` and tuples into values."""

    def __init__(self, owner: ast.Module | ast.ClassDef) -> None:
        bases = [_last_name(base) for base in getattr(owner, "bases", [])]
        methods = {node.name: node for node in owner.body if isinstance(node, ast.FunctionDef)}
        constructor = methods.get("__new__") or methods.get("__init__")
        self.parameters = [a.arg for a in constructor.args.args[1:]] if constructor else []
        self.is_enum = any(base.endswith(("Enum", "Flag")) for base in bases)
        is_plain = set(bases[:-1]) <= {"int", "str"} and "_generate_next_value_" not in methods
        self._base = bases[-1] if bases and is_plain else ""
        self._pending: list[str] = []

    def add(self, name: str) -> None:
        self._pending.append(name)

    def auto(self, name: str) -> Expr:
        if self._base == "StrEnum":
            return name.lower()
        if self._base not in ("Enum", "IntEnum"):
            return Unknown("this class may number auto() in a way of its own")
        # One more than the highest value so far (Python 3.11 and later), which an auto() is.
        earlier, self._pending = self._pending, []
        if not earlier:
            return 1
        highest: Expr = Ref((earlier[0],))
        for other in earlier[1:]:
            highest = Op("max", highest, Ref((other,)))
        return Op("+", highest, 1)


def _is_auto(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and _last_name(node.func) == "auto"


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]


def _value(node: ast.expr, parameters: list[str]) -> Expr:
    if not isinstance(node, ast.Tuple):
        return expression(node)
    names = [*parameters, *map(str, range(len(parameters), len(node.elts)))]
    return Arguments({name: expression(item) for name, item in zip(names, node.elts, strict=False)})


def expression(node: ast.expr, lookup: Scope | None = None) -> Expr:
    match node:
        case ast.Constant(int() | str() as value) if not isinstance(value, bool):
            return value
        case ast.Name() | ast.Attribute():
            return Ref(tuple(ast.unparse(node).removesuffix(".value").split(".")), lookup)
        case ast.UnaryOp(op, operand) if type(op) in _UNARY:
            return unary(_UNARY[type(op)], expression(operand, lookup))
        case ast.BinOp(left, op, right) if type(op) in _BINARY:
            return Op(_BINARY[type(op)], expression(left, lookup), expression(right, lookup))
    return unsupported(ast.unparse(node))
