"""Decides whether an enum mirrors another, or only happens to number some dtypes alike.

A mirror agrees with its original more than chance allows, and what differs takes an edit or two
to explain: a number changed, or a member put in or left out so that the rest moved.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from ..model import Entry, Model
from .compare import Comparison
from .discover import Found
from .naming import key, sentinel_kind, words

# Evidence is counted in neighbours that nothing but copying would put side by side.
_NEEDED = 3.0
_NEEDED_FOR_DRIFT = 4.5
_FOR_SAME_NAMES = 2.0
_FOR_A_MENTION = 4.0
_MAX_SHIFT = 2
_GENERIC = {"data", "type", "types", "dtype", "t", "e", "tensor", "element", "scalar", "kind", "id"}
_CLAIM = re.compile(
    r"(?://|#|\*).*\b(?:sync|match|mirror|same as|identical|pinned|copy of|copied|ThenChange).*"
    r"(?:\n\s*(?://|#|\*).*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Kinship:
    comparison: Comparison
    num_agreeing: int
    num_matched: int
    num_lacking: int

    @property
    def rank(self) -> tuple[int, int, int]:
        return self.num_agreeing, self.num_matched, -self.num_lacking


def claims(found: Found) -> str:
    """The comments by the enum that speak of keeping it the same as something."""
    return " ".join(_CLAIM.findall(found.context)).lower()


def kinship(model: Model, found: Found, comparison: Comparison, is_local: bool) -> Kinship | None:
    """None unless `found` mirrors the ecosystem that it was compared with.

    An enum of the same repository, which `is_local` says, is the likelier original.
    """
    pairs = {
        (entry.code, member.value): entry
        for member, entry in comparison.pairs()
        if entry.code is not None and isinstance(member.value, int)
    }
    codes = sorted(pairs)
    shifts = [value - code for code, value in codes]
    num_types = len({m.value for m in found.enum.members if not sentinel_kind(m.name)})
    if not comparison.has_codes or len(codes) < 3 or 2 * len(codes) < num_types:
        return None
    num_agreeing = shifts.count(0)
    bonus = _likeness(found, comparison)
    evidence = bonus + is_local
    for (before, shift), (after, next_shift) in pairwise(zip(codes, shifts, strict=True)):
        if shift == next_shift:
            is_gap = after[0] - before[0] > 1
            evidence += 1 if is_gap or not _is_natural(model, pairs[before], pairs[after]) else 0.25
    if num_agreeing < len(codes):
        edits = _edits(shifts, is_claimed=bonus >= _FOR_A_MENTION)
        if edits is None or edits > max(2, len(codes) // 8):
            return None
        evidence -= _NEEDED_FOR_DRIFT - _NEEDED
    if evidence < _NEEDED:
        return None
    types = {entry.code for entry in comparison.ecosystem.entries if entry.role != "sentinel"}
    return Kinship(comparison, num_agreeing, len(codes), len(types - {code for code, _ in codes}))


def _edits(shifts: list[int], is_claimed: bool) -> int | None:
    """The fewest edits that explain how far each code is from the original's."""
    explanations = []
    if 5 * shifts.count(0) >= 3 * len(shifts):
        explanations.append(len(shifts) - shifts.count(0))
    steps = [after - before for before, after in pairwise([0, *shifts]) if after != before]
    if len(steps) == 1 and (is_claimed or (abs(steps[0]) <= _MAX_SHIFT and not shifts[0])):
        explanations.append(1)
    return min(explanations, default=None)


def _is_natural(model: Model, first: Entry, second: Entry) -> bool:
    """Whether anyone might list these two in a row, as int16 after int8."""
    if not (first.dtype and second.dtype):
        return False
    a, b = model.dtype(first.dtype), model.dtype(second.dtype)
    return a.kind == b.kind and b.width_bits in (a.width_bits // 2, a.width_bits, 2 * a.width_bits)


def _likeness(found: Found, comparison: Comparison) -> float:
    """The evidence that lies in names, and in the comment above the enum."""
    ours = found.enum.name.rstrip("*").rpartition(".")[2]
    theirs = comparison.ecosystem.name.split()[0].rstrip("*").rpartition(".")[2]
    original = comparison.ecosystem.location.file.rpartition("/")[2]
    own_words = {word for word in words(theirs.partition("-")[0]) if word not in _GENERIC}
    spelled = [word for member in found.enum.members[:1] for word in words(member.name)[:-1]]
    cited = claims(found)
    is_cited = original.lower() in cited or not own_words.isdisjoint(re.findall(r"\w+", cited))
    if is_cited or (own_words and own_words <= {*words(ours), *spelled}):
        return _FOR_A_MENTION
    pairs = comparison.pairs()
    types = [entry for entry in comparison.ecosystem.entries if entry.role != "sentinel"]
    is_whole = len(pairs) + 1 >= max(len(types), len(found.enum.members) - 2)
    is_spelled_alike = all(member.name == entry.name for member, entry in pairs)
    return _FOR_SAME_NAMES * is_whole * (0.5 + 0.5 * is_spelled_alike + (key(ours) == key(theirs)))
