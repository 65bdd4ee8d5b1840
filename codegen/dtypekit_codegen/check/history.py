"""Finds the drift that only a file's past shows: a member or an arm that was lost or altered.

Drift is a change made in one place and not in the others. So a change passes if it was carried
through, or if its author wrote the name down, as in a comment that says why.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from ..readers import Enum, Member, ReadError, Request, language_of, read_enum, read_text
from ..readers.tables import Arm, Table
from .discover import Survey, survey
from .families import Family, sort_into_families
from .findings import Finding
from .maps import Maps
from .naming import Vocabulary
from .revisions import Pair, all_tables, arm_changes, successors
from .scan import check_tables


class _Edit:
    """What became of one file's lines. Those that merely moved do not count."""

    def __init__(self, old: str, new: str) -> None:
        self.text = new
        self._rows = [row.strip() for row in old.split("\n")]
        rows = [row.strip() for row in new.split("\n")]
        before, after = Counter(self._rows), Counter(rows)
        self._removed, added = before - after, after - before
        self._new_rows = [row if row in added else "" for row in rows]
        self._written = set(re.findall(r"[^\W\d]\w*", " ".join(added)))

    def has_dropped(self, line: int, *names: str) -> bool:
        """Whether the line that had the names is gone, and no new one has any of them."""
        return self._rows[line - 1] in self._removed and self._written.isdisjoint(names)

    def has_gained(self, arm: Arm) -> bool:
        """Whether a new line, or two in a row, spell both sides of the arm."""
        words = _words(*(f"{term.qualifier} {term.name}" for term in (arm.key, arm.value)))
        pairs = pairwise([*self._new_rows, ""])
        return any(arm.key.name in "".join(two) and words <= _words(*two) for two in pairs)


def _words(*rows: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(rows)))


@dataclass(frozen=True)
class _Change:
    finding: Finding
    place: tuple[Path, int]  # in the former text
    dtypes: frozenset[str]  # and the name as written, which may be all that is known of it
    is_explained: bool
    is_left_behind: bool = False  # whether another enum of the repository is still as this one was
    lost_arm: Arm | None = None


def regressions(
    vocabulary: Vocabulary, now: Survey, former: Mapping[Path, str], known: Sequence[Finding]
) -> list[Finding]:
    """`former` has the earlier text of each changed file. `known` findings are not repeated."""
    changes = list(_changes(vocabulary, now, {file: old for file, old in former.items() if old}))
    faults = [finding for finding in known if finding.kind != "note"]
    suspects = []
    for change in changes:
        is_carried_through = not change.is_left_behind and any(
            other.place != change.place and other.dtypes & change.dtypes for other in changes
        )
        if not (change.is_explained or is_carried_through or _repeats(change, faults)):
            suspects.append(change)
    moved = _moved({change.lost_arm for change in suspects if change.lost_arm}, former)
    return list(dict.fromkeys(_with_remedy(c.finding) for c in suspects if c.lost_arm not in moved))


def _with_remedy(finding: Finding) -> Finding:
    if finding.kind == "wrong":  # no comment makes two codes agree
        return finding
    remedy = f"if that is meant, name {finding.name} in a comment there"
    return replace(finding, message=f"{finding.message}; {remedy}")


def _moved(arms: set[Arm], former: Mapping[Path, str]) -> set[Arm]:
    """Those that some changed or new file has gained."""
    moved = set[Arm]()
    for file, old in former.items() if arms else ():
        with suppress(ReadError):
            text = read_text(file)
            if named := [arm for arm in arms if arm.key.name in text]:
                moved.update(filter(_Edit(old, text).has_gained, named))
    return moved


def _repeats(change: _Change, faults: Sequence[Finding]) -> bool:
    finding = change.finding
    return any(
        (fault.file, fault.line) == (finding.file, finding.line)
        and (fault.name in change.dtypes or fault.expected == finding.expected)
        for fault in faults
    )


def _changes(vocabulary: Vocabulary, now: Survey, former: Mapping[Path, str]) -> Iterator[_Change]:
    texts = {}
    for file, old in former.items():
        with suppress(ReadError):  # the scan has reported it
            if (text := read_text(file)) != old:  # a checkout may only have changed the line ends
                texts[file] = text
    past = survey(vocabulary, list(texts), former)
    files = {found.file for found in past.enums} | {table.file for table in past.tables}
    edits = {file: _Edit(former[file], texts[file]) for file in sorted(files)}
    enums = [found for found in now.enums if found.file not in texts] + past.enums
    enums.sort(key=lambda found: found.file)
    if past.enums:
        tables = [table for table in now.tables if table.file not in texts] + past.tables
        present = {(found.file, found.enum.name): found.enum for found in now.enums}
        for found in past.enums:
            if (place := (found.file, found.enum.name)) not in present:
                with suppress(ReadError):  # it may be gone, or only have too few dtypes left
                    present[place] = read_enum(Request(*place))
        families = sort_into_families(vocabulary, Survey(enums, tables))
        for family in families:
            yield from _member_changes(family, present, edits)
        mirrors = {found.enum for family in families for found in family.enums}
        for found in past.enums:
            if found.enum not in mirrors and (enum := present.get((found.file, found.enum.name))):
                yield from _lone_losses(vocabulary, found.enum, enum)
    every_enum = [found.enum for found in enums]
    faults, checked = check_tables(vocabulary, every_enum, past.tables)
    faulty = {(fault.file, fault.line) for fault in faults if fault.actual is not None}
    maps = Maps(vocabulary, every_enum)
    for file, edit in edits.items():
        olds = [table for table in checked if table.file == file]
        news = all_tables(file, language_of(file) or "", edit.text) if olds else []
        for index, new in successors(list(map(_spellings, olds)), news, _spellings).items():
            # To change a stand-in or a mistake is no drift.
            right = [a for a in maps.right_arms(olds[index]) if (str(file), a.line) not in faulty]
            yield from _arm_changes(vocabulary, olds[index], right, new, edit)


def _spellings(table: Table) -> frozenset[Pair]:
    """With qualifiers, which may be all that tells a map from its inverse."""
    return frozenset((str(arm.key), str(arm.value)) for arm in table.arms)


def _arm_changes(
    vocabulary: Vocabulary, old: Table, right: Sequence[Arm], new: Table, edit: _Edit
) -> Iterator[_Change]:
    arms = {arm.key.name: arm for arm in right}
    keys = vocabulary.meanings(arms)
    values = vocabulary.meanings([arm.value.name for arm in right])
    later = {arm.key.name: arm for arm in new.arms}
    targets = vocabulary.meanings([arm.value.name for arm in new.arms])
    before = frozenset((arm.key.name, arm.value.name) for arm in old.arms)
    # The lines tell more surely than `other_keys` whether an arm is still there.
    for finding in arm_changes(vocabulary, before, replace(new, other_keys=frozenset())):
        if not (arm := arms.get(finding.name or "")):
            continue
        dtypes = keys.get(arm.key.name) or values.get(arm.value.name, frozenset())
        if successor := later.get(arm.key.name):
            is_another = (
                successor.value.number is not None
                or any(successor.value.name == value for _, value in before)
                or dtypes.isdisjoint(targets.get(successor.value.name) or dtypes)
            )
            is_explained = not is_another or successor.comment not in ("", arm.comment)
        else:
            is_explained = not edit.has_dropped(arm.line, arm.key.name, arm.value.name)
        names = dtypes | {arm.key.name}
        lost_arm = None if successor else arm
        yield _Change(finding, (old.file, arm.line), names, is_explained, lost_arm=lost_arm)


def _lone_losses(vocabulary: Vocabulary, old: Enum, new: Enum) -> Iterator[_Change]:
    """An enum that mirrors nothing is free to lose a member, and its maps then lose the arm."""
    meanings = vocabulary.meanings([member.name for member in old.members])
    names = {member.name for member in new.members}
    for lost in (member for member in old.members if member.name not in names):
        dtypes = meanings.get(lost.name, frozenset()) | {lost.name}
        finding = _member_finding(new, lost, None)
        yield _Change(finding, (lost.file, lost.line), dtypes, is_explained=True)


def _member_changes(
    family: Family, present: Mapping[tuple[Path, str], Enum], edits: Mapping[Path, _Edit]
) -> Iterator[_Change]:
    """`family` is as it was. Only members that had the right code count."""
    sides = [(found, comparison.entries) for found, comparison in family.mirrors]
    if family.original:
        sides.append((family.original, {entry.name: entry for entry in family.ecosystem.entries}))
    kept, changed = set(), []
    for found, entries in sides:
        if enum := present.get((found.file, found.enum.name)):
            members = {member.name: member for member in enum.members}
            names = {member.name for member in found.enum.members}
            renamed = {member.value for member in enum.members if member.name not in names}
            for old in found.enum.members:
                entry, new = entries.get(old.name), members.get(old.name)
                if not entry or entry.role == "sentinel" or entry.code != old.value or old.alias_of:
                    continue
                if new.value in (old.value, None) if new else old.value in renamed:
                    kept.add(entry.code)
                elif found.file in edits:
                    changed.append((found.file, enum, old, new, entry))
    moved = set()
    for file, enum, old, new, entry in changed:
        if new and enum in moved:  # one edit may move all that follow
            continue
        is_behind = entry.code in kept
        is_dropped = old.file != file or edits[file].has_dropped(old.line, old.name)
        is_explained = not (new or is_dropped) or bool(family.original and not is_behind)
        if not is_explained:
            moved.add(enum)
        dtypes = frozenset((*entry.dtypes, old.name))
        finding = _member_finding(enum, old, new)
        yield _Change(finding, (old.file, old.line), dtypes, is_explained, is_behind)


def _member_finding(enum: Enum, old: Member, new: Member | None) -> Finding:
    if new:
        message = f"{old.name} is {new.value!r}, but was {old.value!r}"
        return Finding("wrong", str(new.file), new.line, message, old.name, new.value, old.value)
    message = f"{enum.name} has lost {old.name} = {old.value!r}"
    return Finding("missing", str(enum.file), enum.line, message, old.name, None, old.value)
