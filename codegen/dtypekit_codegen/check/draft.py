"""Drafts an ecosystem's entries from an existing enum."""

import json
from dataclasses import dataclass

from ..model import Ecosystem, Entry, Location, Model, Role
from ..readers import Enum, Member
from ..spelling import comment
from .naming import VAGUE, Names, Vocabulary, dtype_index, named_entries, sentinel_kind


@dataclass(frozen=True)
class Draft:
    name: str
    code: int | str | None
    """None if it could not be evaluated."""
    dtype: str | None
    role: str
    is_new: bool
    """False if the ecosystem has this entry already."""
    remark: str
    file: str
    line: int

    @property
    def key(self) -> str:
        return self.code if isinstance(self.code, str) else self.name

    @property
    def is_usable(self) -> bool:
        return self.code is not None and self.key.isascii() and self.key.isidentifier()


class _Drafter:
    def __init__(self, model: Model, ecosystem: str, enum: Enum) -> None:
        names = [member.name for member in enum.members]
        self._names = Names(names)
        self._dtypes = dtype_index(model)
        self._foreign = {other.name: named_entries(other) for other in model.ecosystems}
        self._known: dict[str, Entry] = {}
        self._taken: set[str] = set()
        if ecosystem in self._foreign:
            self._known = Vocabulary(model).match(model.ecosystem(ecosystem), names)
            self._taken = {d for e in model.ecosystem(ecosystem).entries for d in e.dtypes}
        self._dtype_of: dict[str | None, str | None] = {}

    def draft(self, member: Member) -> Draft:
        entry = self._known.get(member.name)
        dtype, role, remark = self._as_known(member, entry) if entry else self._as_new(member)
        self._dtype_of[member.name] = dtype
        # A sentinel may move to make room for new entries.
        is_new = not entry or (entry.role == "sentinel" and entry.code != member.value)
        remark, place = member.problem or remark, (str(member.file), member.line)
        return Draft(member.name, member.value, dtype, role, is_new, remark, *place)

    def _as_known(self, member: Member, entry: Entry) -> tuple[str | None, str, str]:
        if entry.code in (None, member.value):
            return entry.dtype, entry.role, "already in the schema"
        return entry.dtype, entry.role, f"the schema has {entry.name} = {entry.code}"

    def _as_new(self, member: Member) -> tuple[str | None, str, str]:
        original = self._dtype_of.get(member.alias_of)
        found = {original: ""} if original else self._meanings(member.name)
        if len(found) == 1:
            [(dtype, remark)] = found.items()
            role = "secondary" if dtype in self._taken else "primary"
            self._taken.add(dtype)
            return dtype, role, remark
        if sentinel_kind(member.name):
            return None, "sentinel", ""
        return None, "reserved", f"could be {' or '.join(found)}" if found else "matches no dtype"

    def _meanings(self, name: str) -> dict[str, str]:
        """Each dtype that the name may mean, and who says so."""
        keys = self._names.keys(name)
        found = dict.fromkeys(self._dtypes.candidates(keys), "")
        for ecosystem, entries in self._foreign.items():
            for entry in entries(keys):
                if entry.dtype:
                    found.setdefault(entry.dtype, f"as in {ecosystem}")
        return found


def as_ecosystem(vocabulary: Vocabulary, enum: Enum) -> Ecosystem:
    """A hand-written enum as the ecosystem that another is to be compared with."""
    names = [member.name for member in enum.members]
    own = Names(names)
    meanings = {n: m for n, m in vocabulary.meanings(names).items() if own.stem(n) not in VAGUE}
    is_named = enum.numbering == "none" or any(isinstance(m.value, str) for m in enum.members)
    entries, taken = [], set[str]()
    for member in enum.members:
        dtypes = tuple(meanings[member.name]) if len(meanings.get(member.name, ())) == 1 else ()
        role: Role = "secondary" if taken.intersection(dtypes) else "primary"
        if not dtypes:
            role = "sentinel" if sentinel_kind(member.name) else "reserved"
        taken.update(dtypes)
        name = member.value if isinstance(member.value, str) else member.name
        code = member.value if isinstance(member.value, int) and not is_named else None
        if is_named or code is not None:
            entries.append(
                Entry(name, code, dtypes, role, "", Location(str(member.file), member.line))
            )
    place = Location(str(enum.file), enum.line)
    name = f"{enum.name} ({place})"
    return Ecosystem(name, "", name, "name" if is_named else "code", tuple(entries), place)


def draft_entries(model: Model, ecosystem: str, enum: Enum) -> list[Draft]:
    """A name gets a dtype only if the schema's names, aliases and ecosystems all agree on it."""
    return list(map(_Drafter(model, ecosystem, enum).draft, enum.members))


def as_yaml(base: str, ecosystem: str, enum: Enum, drafts: list[Draft]) -> str:
    """A schema that extends `base`. What it could not load is commented out."""
    is_named = any(isinstance(draft.code, str) for draft in drafts)
    lines = [f"extends: {yaml_scalar(base)}", "ecosystems:", f"  {yaml_scalar(ecosystem)}:"]
    lines += [f"    source: {yaml_scalar(f'{enum.name} in {enum.file.name}')}"]
    lines += ["    keyed_by: name"] * is_named + ["    entries:"]
    keys = [yaml_scalar(draft.key) + ":" for draft in drafts]
    width = max(map(len, keys), default=0)
    for key, draft in zip(keys, drafts, strict=True):
        fields = [] if is_named else [f"code: {'?' if draft.code is None else draft.code}"]
        fields += [f"dtype: {draft.dtype}"] if draft.dtype else []
        fields += [f"role: {draft.role}"] if draft.role in ("secondary", "sentinel") else []
        remark = f"  # {comment(draft.remark)}" if draft.remark else ""
        off = "" if draft.is_new and draft.is_usable else "# "
        lines.append(f"      {off}{key:{width}} {{{', '.join(fields)}}}{remark}")
    return "\n".join(lines)


def yaml_scalar(text: str) -> str:
    words = ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
    is_plain = text.replace("-", "_").isidentifier() and text.lower() not in words
    return text if is_plain and text[0] != "-" else json.dumps(text, ensure_ascii=False)
