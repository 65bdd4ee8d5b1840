"""Compares the maps of a file with what they were, by its pins or by its history."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path

from ..readers.tables import Table, read_tables
from .findings import Finding
from .maps import IGNORE_MARK
from .naming import Vocabulary

Pair = tuple[str, str]


def all_tables(file: Path, lang: str, text: str) -> list[Table]:
    """A map may have shrunk to what no longer looks like one."""
    return read_tables(file, lang, text, bool, min_arms=2)


def _names(table: Table) -> frozenset[Pair]:
    return frozenset((arm.key.name, arm.value.name) for arm in table.arms)


def successors(
    former: Sequence[frozenset[Pair]],
    tables: Sequence[Table],
    pairs_of: Callable[[Table], frozenset[Pair]] = _names,
) -> dict[int, Table]:
    """The table that each former map has become. The most alike are paired first."""
    unclaimed = defaultdict(list)
    for new, table in enumerate(tables):
        unclaimed[pairs_of(table)].append(new)
    found = {
        old: tables[unclaimed[pairs].pop(0)] for old, pairs in enumerate(former) if unclaimed[pairs]
    }
    olds = [(old, pairs) for old, pairs in enumerate(former) if old not in found]
    news = [(new, pairs) for pairs, indexes in unclaimed.items() for new in indexes]
    ranked = []
    for (old, before), (new, after) in product(olds, news):
        keys, values = ({p[side] for p in before} & {p[side] for p in after} for side in (0, 1))
        if values and 2 * len(keys) > len(before):
            ranked.append((len(before ^ after), -len(before & after), old, new))
    taken = set[int]()
    for *_, old, new in sorted(ranked):
        if old not in found and new not in taken:
            found[old] = tables[new]
            taken.add(new)
    return found


def arm_changes(vocabulary: Vocabulary, before: frozenset[Pair], table: Table) -> Iterator[Finding]:
    after = _names(table)
    keys, values = (vocabulary.meanings({p[side] for p in before | after}) for side in (0, 1))
    old_keys, old_values = ({pair[side] for pair in before} for side in (0, 1))
    added = [arm for arm in table.arms if (arm.key.name, arm.value.name) not in before]
    fresh = [arm for arm in added if arm.key.name not in old_keys]
    # A renamed key still has its value, or still names its dtype.
    renamed = {arm.value.name for arm in fresh}
    respelt = {keys[arm.key.name] for arm in fresh if keys.get(arm.key.name)}
    for key, value in sorted(before - after):
        if arm := next((arm for arm in added if arm.key.name == key), None):
            now = arm.value.name
            # The value may have a new name, or be the key's own dtype in place of a stand-in.
            fitting = keys.get(key, frozenset()) | values.get(value, frozenset())
            is_fitting = now not in old_values and not fitting.isdisjoint(values.get(now, ()))
            if not (is_fitting or IGNORE_MARK in arm.comment):
                message = f"{key} maps to {now}, but mapped to {value}"
                yield Finding("map", str(table.file), arm.line, message, key, now, value)
        elif key not in table.other_keys and value not in renamed and keys.get(key) not in respelt:
            message = f"this map has lost {key}, which mapped to {value}"
            yield Finding("map", str(table.file), table.line, message, key, None, value)
