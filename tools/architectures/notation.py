"""Writes sets of names in the short form of schema/architectures.yaml: a.#.{b,old>new}."""

from collections import defaultdict
from collections.abc import Iterable

from derive import Rename

# For each place in a name, what may stand there.
_Line = tuple[tuple[str, ...], ...]


def _renamed(stored: list[str], loaded: list[str]) -> list[str]:
    if len(stored) == len(loaded):
        return [a if a == b else f"{a}>{b}" for a, b in zip(stored, loaded, strict=True)]
    if len(stored) > 1 and len(loaded) > 1 and stored[0] == loaded[0]:
        return [stored[0], *_renamed(stored[1:], loaded[1:])]
    if len(stored) > 1 and len(loaded) > 1 and stored[-1] == loaded[-1]:
        return [*_renamed(stored[:-1], loaded[:-1]), stored[-1]]
    if len(stored) > 1 and len(loaded) > 1 and "#" in stored[1:-1] and "#" in loaded[1:-1]:
        a, b = stored.index("#"), loaded.index("#")
        if a and b:
            return [
                *_renamed(stored[:a], loaded[:b]),
                "#",
                *_renamed(stored[a + 1 :], loaded[b + 1 :]),
            ]
    return [f"{'.'.join(stored)}>{'.'.join(loaded)}"]


def _merge_at(lines: list[_Line], place: int) -> list[_Line]:
    """Joins the lines that differ only there. Places count from the end."""
    groups: dict[tuple[_Line, _Line], list[str]] = defaultdict(list)
    for line in lines:
        if len(line) >= place:
            index = len(line) - place
            groups[line[:index], line[index + 1 :]] += line[index]
    merged = [(*head, tuple(sorted(options)), *tail) for (head, tail), options in groups.items()]
    return merged + [line for line in lines if len(line) < place]


def shorten(renames: Iterable[Rename]) -> list[str]:
    lines: list[_Line] = [
        tuple((part,) for part in _renamed(stored.split("."), loaded.split(".")))
        for stored, loaded in sorted(renames)
    ]
    for place in range(1, max(map(len, lines), default=0) + 1):
        lines = _merge_at(lines, place)

    def spell(options: tuple[str, ...]) -> str:
        is_bare = len(options) == 1 and ">" not in options[0]
        return options[0] if is_bare else "{" + ",".join(options) + "}"

    return sorted(".".join(map(spell, line)) for line in lines)
