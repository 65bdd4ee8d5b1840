"""Sorts a repository's enums by what they mirror, and finds where they have drifted from it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from ..model import Ecosystem
from ..readers import Member, language_of
from .compare import Allowances, Comparison
from .discover import Found, Survey
from .draft import as_ecosystem
from .findings import Finding
from .kinship import Kinship, claims, kinship
from .naming import Names, Vocabulary, sentinel_kind

# Other languages' enums are more often copies of these than the other way round.
_ORIGINALS = ("protobuf", "flatbuffers", "objc", "cpp", "c")
_MIN_FOR_GAPS = 5  # a smaller enum that lacks a member says little


@dataclass
class Family:
    """An ecosystem, or an enum of the repository that stands for one, and its mirrors."""

    ecosystem: Ecosystem
    original: Found | None = None
    mirrors: list[tuple[Found, Comparison]] = field(default_factory=list)

    @property
    def enums(self) -> list[Found]:
        return [*filter(None, [self.original]), *(found for found, _ in self.mirrors)]


def sort_into_families(vocabulary: Vocabulary, survey: Survey) -> list[Family]:
    tables = defaultdict(list)
    for table in survey.tables:
        tables[table.file].append(table)

    def relate(found: Found, family: Family) -> Kinship | None:
        comparison = Comparison(
            vocabulary, family.ecosystem, found.enum, Allowances(), tables[found.file]
        )
        relatives = [family.original] if family.original else [f for f, _ in family.mirrors]
        return kinship(vocabulary.model, found, comparison, {f.enum.name for f in relatives})

    def join(found: Found, families: list[Family]) -> bool:
        related = [(kin, family) for family in families if (kin := relate(found, family))]
        if related:
            kin, family = max(related, key=lambda pair: pair[0].rank)
            family.mirrors.append((found, kin.comparison))
        return bool(related)

    known = [Family(e) for e in vocabulary.model.ecosystems if e.keyed_by != "name"]
    others = [found for found in filter(_has_codes, survey.enums) if not join(found, known)]
    # Those that joined are evidence for the rest.
    others = [found for found in others if not join(found, [f for f in known if f.mirrors])]
    # Where mirrors disagree, the most widely shared numbering is taken as the original.
    votes = Counter(vote for found in others for vote in _votes(found))
    others.sort(
        key=lambda found: (
            found.enum.numbering != "codes",
            -sum(votes[vote] for vote in _votes(found)),
            language_of(found.file) not in _ORIGINALS,
        )
    )
    own: list[Family] = []
    for found in others:
        if not join(found, own) and found.enum.numbering == "codes":
            own.append(Family(as_ecosystem(vocabulary, found.enum), found))
    return [family for family in (*known, *own) if family.mirrors]


def _has_codes(found: Found) -> bool:
    """Constants that state sizes or features repeat their values, as codes seldom do."""
    values = [m.value for m in found.enum.members if isinstance(m.value, int) and not m.alias_of]
    return found.enum.numbering != "none" and 2 * len(set(values)) > len(values)


def _types(found: Found) -> dict[str, Member]:
    """The members that are types and have a code, by stem."""
    names = Names([member.name for member in found.enum.members])
    return {
        names.stem(member.name): member
        for member in found.enum.members
        if isinstance(member.value, int) and not sentinel_kind(member.name)
    }


def _votes(found: Found) -> set[tuple[str, int | str | None]]:
    return {(stem, member.value) for stem, member in _types(found).items()}


def drift(family: Family) -> Iterator[Finding]:
    for found, comparison in family.mirrors:
        findings = comparison.findings()
        types = {member.name for member, _ in comparison.pairs()}
        yield from (f for f in findings if f.kind in ("wrong", "clash") and f.name in types)
        yield from _gaps(family, found, comparison, [f for f in findings if f.kind == "missing"])
        unknown = [finding for finding in findings if finding.kind == "unknown"]
        misnamed = list(_misnamed(found, comparison, unknown))
        yield from misnamed
        newer = [f.name or "" for f in unknown if f.name not in (m.name for m in misnamed)]
        if newer:
            message = f"{found.enum.name} also has {_listed(newer)}, unlike {family.ecosystem.name}"
            yield Finding("note", str(found.file), found.enum.line, message)
    yield from _disagreements_on_new_members(family)


def _misnamed(found: Found, comparison: Comparison, unknown: list[Finding]) -> Iterator[Finding]:
    """Members in the place of an entry whose name has other digits: `F8E5M3` for `f8e5m2`."""
    ours = Names([member.name for member in found.enum.members])
    theirs = Names([entry.name for entry in comparison.ecosystem.entries])
    absent = set(comparison.ecosystem.entries) - set(comparison.entries.values())
    for finding, entry in product(unknown, absent):
        stems = ours.stem(finding.name or ""), theirs.stem(entry.name)
        if finding.actual == entry.code and len({re.sub(r"\d+", "0", s) for s in stems}) == 1:
            message = f"{finding.name} has the code of {entry.name} in {comparison.ecosystem.name}"
            yield replace(finding, message=message)


def _gaps(
    family: Family, found: Found, comparison: Comparison, missing: list[Finding]
) -> Iterator[Finding]:
    """A mirror may be a subset, or of an older release. One that is nearly whole has slipped."""
    held = {entry.code or 0 for _, entry in comparison.pairs()}
    # What the repository itself has is not too new, unless in another release of the same header.
    local = {
        entry.code
        for other, compared in family.mirrors
        for _, entry in compared.pairs()
        if not _is_copy(other, found)
    }
    if family.original:
        is_copy = _is_copy(family.original, found)
        local |= {entry.code for entry in family.ecosystem.entries if entry.dtypes or not is_copy}
    in_use = {
        member.value for member in found.enum.members if member.name not in comparison.entries
    }
    due = older = [
        finding
        for finding in missing
        if isinstance(code := finding.expected, int) and (code in local or code < max(held))
    ]
    limit = 2 if claims(found) else 1
    if len(due) > limit:  # it may end early, and still have a hole
        end = max(held) if len(held) >= 2 * _MIN_FOR_GAPS else 0
        due = [f for f in due if isinstance(f.expected, int) and f.expected < end]
    is_renamed = all(finding.expected in in_use for finding in due) and all(
        member.value == entry.code for member, entry in comparison.pairs()
    )
    # What is no dtype tends to be left out as a small group.
    reserved = {entry.name for entry in comparison.ecosystem.entries if not entry.dtypes}
    if 1 < sum(finding.name in reserved for finding in older) < _MIN_FOR_GAPS:
        due = [finding for finding in due if finding.name not in reserved]
    # What follows an enum's end marker is a constant, such as the length of the longest name.
    ends = [
        entry.code or 0
        for entry in comparison.ecosystem.entries
        if sentinel_kind(entry.name) == "bound" and (entry.code or 0) > max(held)
    ]
    past = {e.name for e in comparison.ecosystem.entries if ends and (e.code or 0) > min(ends)}
    due = [finding for finding in due if finding.name not in past & reserved]
    # A member that is commented out was not forgotten.
    commented = set(re.findall(r"(?://|#)[ \t]*(\w+)[ \t]*[=,]", found.context))
    due = [finding for finding in due if finding.name not in commented]
    # A wrapper whose members are defined as the original's has picked the ones it wants.
    picked = [m.name != e.name and f"= {e.name}" in found.context for m, e in comparison.pairs()]
    if 0 < len(due) <= limit and len(held) >= _MIN_FOR_GAPS and not (is_renamed or all(picked)):
        yield from due
    elif missing:
        names = _listed([finding.name or "" for finding in missing])
        message = f"{found.enum.name} is a subset of {family.ecosystem.name}, without {names}"
        yield replace(missing[0], kind="note", message=message, name=None, expected=None)


def _is_copy(first: Found, second: Found) -> bool:
    is_namesake = first.enum.name == second.enum.name
    return is_namesake and language_of(first.file) == language_of(second.file)


def _disagreements_on_new_members(family: Family) -> Iterator[Finding]:
    """Mirrors that are ahead of their ecosystem must still agree with one another."""
    first: dict[str, Member] = {}
    for found, comparison in family.mirrors:
        for stem, member in _types(found).items():
            if member.name in comparison.entries or member.alias_of:
                continue
            if (other := first.setdefault(stem, member)).value != member.value:
                message = (
                    f"{member.name} is {member.value}, but {other.file}:{other.line} has "
                    f"{other.name} = {other.value}"
                )
                place = str(member.file), member.line
                yield Finding("wrong", *place, message, member.name, member.value, other.value)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
