"""What the tree-sitter readers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Language, Node, Parser

from .constants import Constants, Expr, Ref, unsupported
from .enums import Request, Scope

# A grammar that lags behind its language stumbles in code, where no constant is declared.
_CODE = {"block", "function_body", "method_definition", "function_declaration", "computed_property"}


def text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node | None, *types: str) -> list[Node]:
    """The named children, without comments; only those of `types` if any are given."""
    children = node.named_children if node else []
    return [c for c in children if "comment" not in c.type and (not types or c.type in types)]


def part(node: Node | None, *types: str) -> Node | None:
    return next(iter(parts(node, *types)), None)


def after(node: Node, token: str) -> Node | None:
    """The child that follows `token`, such as the value after `=`."""
    children = [child for child in node.children if "comment" not in child.type]
    return next((b for a, b in pairwise(children) if a.type == token), None)


def words(node: Node | None) -> set[str]:
    """The text of each child, to look for modifiers."""
    return {text(child) for child in node.children} if node else set()


def descendants(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        yield child
        yield from descendants(child)


def integer(node: Node, digits: str) -> Expr:
    try:
        return int(digits.replace("_", ""), 0)
    except ValueError:
        return unsupported(text(node))


def string(node: Node) -> Expr:
    """A literal without escapes or interpolation."""
    source = text(node)
    return unsupported(source) if set(source[1:-1]) & set('\\$"') else source[1:-1]


def reference(node: Node, *own_scope: str) -> Ref:
    """A dotted name. A leading word in `own_scope`, such as `Self`, is dropped."""
    names = [name.strip().strip("`") for name in text(node).replace("::", ".").split(".")]
    return Ref(tuple(names[1:] if len(names) > 1 and names[0] in own_scope else names))


def uses_ordinal(body: Node | None) -> bool:
    """Whether a Java or Kotlin enum itself turns positions into numbers, or back."""
    return any(use in text(body) for use in ("ordinal", "values()[", "entries["))


def _error_line(node: Node) -> int | None:
    if node.is_error or node.is_missing:
        return line(node)
    if not node.has_error or node.type in _CODE:
        return None
    return next(filter(None, map(_error_line, node.children)), None)


class Reader(ABC):
    """Walks one file's declarations into `constants`."""

    def __init__(self, request: Request, width_bits: int) -> None:
        self.constants = Constants(request, width_bits)

    def read(self, grammar: object, source: str) -> Constants:
        # Grammars in which a line end closes a statement need one after the last.
        root = Parser(Language(grammar)).parse(source.encode() + b"\n").root_node
        error_line = _error_line(root)
        self.constants.open((), 1, error_line)
        if not root.is_error:
            self.declare(root, ())
        self.constants.hint = f" (syntax error on line {error_line})" if error_line else ""
        return self.constants

    def open(self, node: Node, outer: Scope, name: str) -> Scope:
        scope = (*outer, *name.strip("`").split("."))
        self.constants.open(scope, line(node), _error_line(node))
        return scope

    @abstractmethod
    def declare(self, body: Node | None, scope: Scope) -> None:
        """Defines the constants in `body`, and in the scopes within it."""
