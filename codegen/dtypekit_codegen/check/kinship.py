"""Decides whether an enum mirrors another, or only happens to number some dtypes alike.

A mirror agrees with its original more than chance allows, and what differs takes an edit or two
to explain: a number changed, or a member put in or left out so that the rest moved.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from ..model import Entry, Model
from .compare import Comparison
from .discover import Found
from .naming import Names, key, sentinel_kind, words

# Evidence is counted in neighbours that nothing but copying would put side by side.
_NEEDED = 4.0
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
    num_matched: int
    num_edits: int
    num_lacking: int

    @property
    def rank(self) -> tuple[int, int, int]:
        return self.num_matched - self.num_edits, self.num_matched, -self.num_lacking


def claims(found: Found) -> str:
    """The comments by the enum that speak of keeping it the same as something."""
    return " ".join(_CLAIM.findall(found.context)).lower()


def kinship(
    model: Model, found: Found, comparison: Comparison, relatives: Collection[str]
) -> Kinship | None:
    """None unless `found` mirrors the ecosystem that it was compared with.

    `relatives` names the repository's enums that are known to be or to mirror it.
    """
    pairs = {
        (entry.code, member.value): entry
        for member, entry in comparison.pairs()
        if entry.code is not None and isinstance(member.value, int)
    }
    codes = sorted(pairs)
    num_types = len({m.value for m in found.enum.members if not sentinel_kind(m.name)})
    if not comparison.has_codes or len(codes) < 3 or 2 * len(codes) < num_types:
        return None
    shifts = [value - code for code, value in codes]
    likeness = _likeness(found, comparison, relatives)
    edits, unedited = _explain(shifts, partial(_may_move, likeness, found.is_table))
    allowed = 3 if len(codes) >= (12 if likeness >= _FOR_A_MENTION else 24) else 2
    if edits > allowed or (edits > 1 and shifts.count(0) < 2 and len(codes) < 4 * edits):
        return None
    if 5 * len(unedited) < 3 * len(codes) - 2 * (likeness >= _FOR_SAME_NAMES):
        return None
    evidence = likeness + bool(relatives)
    for before, after in pairwise(codes[index] for index in unedited):
        is_gap = after[0] - before[0] > 1
        evidence += 1 if is_gap or not _is_natural(model, pairs[before], pairs[after]) else 0.25
    # Lists that were written apart often agree up to a point. One slip or one swap is different.
    is_slip = sum(shifts) == 0 or shifts.count(0) == len(shifts) - 1
    is_doubtful = not is_slip and likeness < _FOR_SAME_NAMES
    if evidence < (_NEEDED_FOR_DRIFT + 2 * is_doubtful if edits else _NEEDED):
        return None
    types = {entry.code for entry in comparison.ecosystem.entries if entry.role != "sentinel"}
    if edits and len(unedited) < 3 and len(types) > 2 * len(codes):  # two codes agree by chance
        return None
    return Kinship(comparison, len(codes), edits, len(types - {code for code, _ in codes}))


def _explain(shifts: list[int], may_move: Callable[[int, int, int], bool]) -> tuple[int, list[int]]:
    """The fewest edits that explain how far each code is from the original's.

    An edit changes one code, or moves it and all that follow. Also returns the positions of the
    codes that were not changed singly.
    """
    # By the shift in force: the edits so far, how many of them were moves, and the positions.
    best: dict[int, tuple[int, int, list[int]]] = {0: (0, 0, [])}
    for index, shift in enumerate(shifts):
        ways = [
            (edits + (shift != old), moves + (shift != old), [*kept, index])
            for old, (edits, moves, kept) in best.items()
            if shift == old or may_move(shift - old, len(kept), moves)
        ]
        best = {old: (edits + 1, moves, kept) for old, (edits, moves, kept) in best.items()}
        if ways:
            best[shift] = min(ways)
    edits, _, kept = min(best.values())
    return edits, kept


def _may_move(
    likeness: float, is_table: bool, distance: int, num_before: int, num_moves: int
) -> bool:
    """Enums that start alike and then go their own ways are common, and are no mirrors."""
    if is_table or likeness >= _FOR_A_MENTION:
        return not is_table
    is_near = abs(distance) <= _MAX_SHIFT or likeness >= _FOR_SAME_NAMES
    return is_near and num_before > 0 and num_moves == 0


def _is_natural(model: Model, first: Entry, second: Entry) -> bool:
    """Whether anyone might list these two in a row, as int16 after int8."""
    if not (first.dtype and second.dtype):
        return False
    a, b = model.dtype(first.dtype), model.dtype(second.dtype)
    return a.kind == b.kind and b.width_bits in (a.width_bits // 2, a.width_bits, 2 * a.width_bits)


def _likeness(found: Found, comparison: Comparison, relatives: Collection[str]) -> float:
    """The evidence that lies in names, and in the comment above the enum."""
    ours, theirs = _bare(found.enum.name), _bare(comparison.ecosystem.name.split()[0])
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
    own_names = Names([member.name for member in found.enum.members])
    other_names = Names([entry.name for entry in comparison.ecosystem.entries])
    alike = [own_names.stem(m.name) == other_names.stem(e.name) for m, e in pairs]
    is_spelled_alike = sum(alike) >= 0.9 * len(alike)
    is_namesake = key(ours) in (key(_bare(name)) for name in relatives)
    return min(
        is_whole + is_spelled_alike * (is_whole + is_namesake) + is_namesake, _FOR_A_MENTION - 1
    )


def _bare(enum: str) -> str:
    return enum.rstrip("*").rpartition(".")[2]
