"""Matches names across prefix, case and underscores. Codes play no part in it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import takewhile
from typing import Generic, Literal, TypeVar

from ..model import Ecosystem, Entry, Model

T = TypeVar("T")

MIN_DTYPES = 3

# One capital is no word of its own: `kUInt8` is k and UInt8, and `MLFloat` is ML and Float.
_WORD_START = re.compile(r"(?<=_)(?!_)|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])")
# Words that change the type, and so are never cut off as a prefix: U_INT_8 is not INT_8.
_QUALIFIERS = {"u", "s", "q", "b", "c", "r", "unsigned", "signed", "complex", "quantized", "long"}
# Languages and libraries disagree on the width or the sign of these.
VAGUE = {"byte", "char", "long"}
_FILLERS = {"t", "ty", "type", "dtype", "data", "id"}
_NO_TYPE = {"undefined", "undef", "unknown", "unspecified", "invalid", "none", "notset"}
_BOUNDS = {"count", "max", "min", "first", "last", "begin", "end", "sentinel"}


@cache
def words(name: str) -> tuple[str, ...]:
    return tuple(key(word) for word in _WORD_START.split(name) if key(word))


def key(name: str) -> str:
    return name.replace("_", "").lower()


def sentinel_kind(name: str) -> Literal["no type", "bound"] | None:
    """What the name marks, if it reads as a marker rather than a type."""
    parts = words(name) or ("",)
    if parts[-1] in _NO_TYPE or parts[0] in _NO_TYPE or parts[-2:] == ("no", "type"):
        return "no type"
    is_bound = (
        parts[-1] in _BOUNDS
        or {"num", "force", "force32", "sentinel"} & set(parts[:-1])
        or "max" in parts[-2:]
    )
    return "bound" if is_bound else None


class Names:
    """The names of one enum, with the prefixes and the last word that half of them share."""

    def __init__(self, names: Collection[str]) -> None:
        counts = Counter(prefix for name in names for prefix in prefixes(name))
        self._prefixes = sorted((p for p, n in counts.items() if 2 * n >= len(names)), key=len)
        endings = Counter(word for name in names for word in words(name)[1:][-1:])
        self._suffixes = [w for w, n in endings.items() if 2 * n > len(names) and w in _FILLERS]

    def stem(self, name: str) -> str:
        return self.keys(name)[-1]

    def prefix(self, name: str) -> str:
        return max((p for p in self._prefixes if name.startswith(p)), key=len, default="")

    def keys(self, name: str) -> list[str]:
        """What `name` may be compared by, the most complete first."""
        prefixes = [prefix for prefix in self._prefixes if name.startswith(prefix)]
        keys = [key(name.removeprefix(prefix)) for prefix in ("", *prefixes)]
        return keys + [k.removesuffix(suffix) for suffix in self._suffixes for k in keys]


@cache
def prefixes(name: str) -> tuple[str, ...]:
    found = [name[: boundary.start()] for boundary in _WORD_START.finditer(name)]
    return tuple(takewhile(lambda prefix: _QUALIFIERS.isdisjoint(words(prefix)[-1:]), found))


class Index(Generic[T]):
    """Values by key. A key with two values matches nothing."""

    def __init__(self, items: Iterable[tuple[str, T]]) -> None:
        self._values: dict[str, list[T]] = {}
        for name, value in items:
            if value not in self._values.setdefault(name, []):
                self._values[name].append(value)

    def candidates(self, keys: Iterable[str]) -> list[T]:
        return next((self._values[name] for name in keys if name in self._values), [])


def named_entries(ecosystem: Ecosystem) -> Callable[[Iterable[str]], list[Entry]]:
    """Looks up the entries for the first of some keys that has any."""
    index = _name_index(tuple(entry.name for entry in ecosystem.entries))
    return lambda keys: [ecosystem.entries[position] for position in index.candidates(keys)]


@cache
def _name_index(names: tuple[str, ...]) -> Index[int]:
    own = Names(names)
    return Index((k, position) for position, name in enumerate(names) for k in own.keys(name))


def dtype_index(model: Model) -> Index[str]:
    return Index((key(name), d.name) for d in model.dtypes for name in (d.name, *d.aliases))


class Vocabulary:
    """What names mean, by the schema's dtypes and by the names that its ecosystems give them."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._dtypes = dtype_index(model)
        self._meanings: dict[str, set[str]] = {
            key(name): {d.name} for d in model.dtypes for name in (d.name, *d.aliases)
        }
        for ecosystem in model.ecosystems:
            names = Names([entry.name for entry in ecosystem.entries])
            for entry in ecosystem.entries:
                if entry.role != "sentinel" and len(entry.dtypes) < 2:
                    self._meanings.setdefault(names.stem(entry.name), set()).update(entry.dtypes)

    def meanings(self, names: Collection[str]) -> dict[str, frozenset[str]]:
        """The dtypes that each known name may stand for: none for a type such as `STRING`."""
        own = Names(names)
        found = {name: [k for k in own.keys(name) if k in self._meanings] for name in names}
        return {
            name: frozenset(dtype for k in keys for dtype in self._meanings[k])
            for name, keys in found.items()
            if keys
        }

    def names_dtypes(self, names: Collection[str]) -> bool:
        """Whether enough of the names are dtypes for that to be no accident."""
        return len(set(filter(None, self.meanings(names).values()))) >= MIN_DTYPES

    def match(self, ecosystem: Ecosystem, names: Collection[str]) -> dict[str, Entry]:
        """The entry for each name that has one: by the ecosystem's name, or else by the dtype's."""
        exact = {entry.name: entry for entry in ecosystem.entries}
        entries, own = named_entries(ecosystem), Names(names)
        meanings = self.meanings(names)
        matches = {}
        for name in names:
            keys = own.keys(name)
            found = (
                ([exact[name]] if name in exact else entries(keys))
                or _primaries(ecosystem, self._dtypes.candidates(keys))
                or _primaries(ecosystem, () if keys[-1] in VAGUE else meanings.get(name, ()))
            )
            if not found and name not in meanings:
                # One more word before a reserved name, as in `tfString`, changes no dtype.
                tail = "".join(words(name.removeprefix(own.prefix(name)))[1:])
                found = [e for e in entries([tail]) if e.role == "reserved"]
                if found and any(entries(own.keys(other)) == found for other in names):
                    continue
            if len(found) == 1:
                matches[name] = found[0]
        return matches


def _primaries(ecosystem: Ecosystem, dtypes: Iterable[str]) -> list[Entry]:
    return [entry for entry in map(ecosystem.primary, dtypes) if entry and entry.dtype]
