"""Decides a mirror's names, codes and comments, so that its template only has to list them."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from string import Template

from ..errors import UsageError
from ..lookup import suggestion
from ..model import Ecosystem, Entry, Mirror, Model
from ..spelling import camel, snake
from .languages import JAVA_MAX_STRING_CASES, LANGUAGES, STORAGE, Language

_COMMON_OPTIONS = {
    "doc": "",
    "member_doc": "$doc",
    "strip_prefix": "",
    "prefix": "",
    "case": "keep",
}
_CHOICES = {
    "case": ("keep", "upper", "lower"),
    "scoped": ("true", "false"),
    "visibility": ("public", "package"),
    "type": tuple(STORAGE),
}


@dataclass(frozen=True)
class Constant:
    name: str
    code: int | str
    doc: str
    alias_of: str | None
    """The earlier constant with the same code."""


@dataclass(frozen=True)
class Plan:
    name: str
    path: str
    doc: str
    constants: tuple[Constant, ...]
    options: dict[str, str]
    storage: str
    """The underlying type, as the language spells it."""

    @property
    def distinct(self) -> list[Constant]:
        return [constant for constant in self.constants if not constant.alias_of]

    @property
    def aliases(self) -> list[Constant]:
        return [constant for constant in self.constants if constant.alias_of]

    @property
    def has_strings(self) -> bool:
        return isinstance(self.constants[0].code, str)

    @property
    def lookup(self) -> str:
        """The method that finds a constant: `fromJniCode` for the field `jniCode`."""
        field = self.options["field"]
        return f"from{field[0].upper()}{field[1:]}"


def plan_mirror(model: Model, mirror: Mirror) -> Plan:
    """Raises UsageError, without a place, for anything that would not compile."""
    if mirror.lang not in LANGUAGES:
        raise UsageError(f"no mirror in {mirror.lang}; {suggestion(mirror.lang, LANGUAGES)}")
    language = LANGUAGES[mirror.lang]
    ecosystem = model.ecosystem(mirror.ecosystem)
    if ecosystem.keyed_by == "name" and not language.has_strings:
        able = ", ".join(name for name, other in LANGUAGES.items() if other.has_strings)
        raise UsageError(f"{ecosystem.name} has strings for codes, so its mirror must be in {able}")
    options = _options(mirror, language)
    name, path = _name_and_path(mirror, language)
    storage = options.get("type", "int32")
    plan = Plan(
        name=name,
        path=path,
        doc=options["doc"] or ecosystem.doc or f"The dtype codes of {ecosystem.name}.",
        constants=_constants(ecosystem, mirror, options),
        options=options,
        storage=language.type_names.get(storage, storage),
    )
    _validate(plan, mirror.lang, storage)
    return plan


def _options(mirror: Mirror, language: Language) -> dict[str, str]:
    options = _COMMON_OPTIONS | language.options
    for key, value in mirror.options:
        if key not in options:
            raise UsageError(f"unknown {mirror.lang} option {key}; {suggestion(key, options)}")
        if key in _CHOICES and value not in _CHOICES[key]:
            raise UsageError(f"{key} cannot be {value}; {suggestion(value, _CHOICES[key])}")
        options[key] = value
    return options


def _name_and_path(mirror: Mirror, language: Language) -> tuple[str, str]:
    stem = f"{snake(mirror.ecosystem)}_dtype"
    name = mirror.enum or (stem if mirror.lang == "c" else f"{camel(mirror.ecosystem)}DType")
    if mirror.lang == "java" and mirror.output:
        file_stem = PurePosixPath(mirror.output).stem
        if mirror.enum not in (None, file_stem):
            raise UsageError(f"Java needs the enum {name} in a file named {name}.java")
        name = file_stem
    stem = name if mirror.lang in ("java", "kotlin") else stem
    return name, mirror.output or f"{stem}.{language.suffix}"


def _constants(
    ecosystem: Ecosystem, mirror: Mirror, options: dict[str, str]
) -> tuple[Constant, ...]:
    spellings = dict(mirror.names)
    entries = ecosystem.entries
    if mirror.subset is not None:
        chosen = set(mirror.subset)
        entries = tuple(entry for entry in entries if entry.name in chosen)
    constants = []
    first: dict[int | str, str] = {}
    for entry in entries:
        name = spellings.get(entry.name) or _spell(entry.name, options)
        if name == entry.name and name in LANGUAGES[mirror.lang].reserved:
            name += "_"  # The user did not choose it: OpenVINO has a `boolean`.
        code = entry.name if entry.code is None else entry.code
        doc = _doc(entry, options["member_doc"])
        constants.append(Constant(name, code, doc, first.get(code)))
        first.setdefault(code, name)
    # protobuf takes the first value as the default, and FlatBuffers wants them rising.
    if mirror.lang == "protobuf":
        constants.sort(key=lambda constant: constant.code != 0)
    elif mirror.lang == "flatbuffers":
        constants.sort(key=lambda constant: int(constant.code))
    return tuple(constants)


def _spell(name: str, options: dict[str, str]) -> str:
    name = name.removeprefix(options["strip_prefix"])
    cased = {"keep": name, "upper": name.upper(), "lower": name.lower()}
    return options["prefix"] + cased[options["case"]]


def _doc(entry: Entry, pattern: str) -> str:
    dtypes = ", ".join(entry.dtypes)
    meaning = dtypes or ("not a type" if entry.role == "sentinel" else "reserved")
    fields = {
        "name": entry.name,
        "code": entry.name if entry.code is None else entry.code,
        "dtype": dtypes,
        "doc": f"{meaning} ({entry.note})" if entry.note else meaning,
    }
    try:
        return Template(pattern).substitute(fields)
    except (KeyError, ValueError):
        raise UsageError(f"member_doc may use ${', $'.join(fields)}, and $$ for $") from None


def _validate(plan: Plan, lang: str, storage: str) -> None:
    if not plan.constants:
        raise UsageError("the mirror would have no members")
    language, options = LANGUAGES[lang], plan.options
    own = [plan.name, *([options["field"]] if "field" in options else [])]
    members = [constant.name for constant in plan.constants]
    separator = "::" if lang == "cpp" else "."
    qualified = (options.get(key) for key in ("package", "namespace", "annotation"))
    for name in [*own, *members, *(p for q in qualified if q for p in q.split(separator))]:
        if not (name.isascii() and name.isidentifier()) or re.fullmatch(language.bad_name, name):
            raise UsageError(f"{name!r} is not a name that {lang} can use; choose another")
        if name in language.reserved:
            raise UsageError(f"{name} is a reserved word in {lang}; choose another spelling")
    for pattern, names in ((language.bad_enum, [plan.name]), (language.bad_member, members)):
        for name in names:
            if re.fullmatch(pattern, name):
                raise UsageError(f"{name} has another meaning in {lang}; choose another spelling")
    seen = set(own)
    for name in members:
        if name in seen:
            raise UsageError(f"the name {name} is used twice; choose another spelling")
        seen.add(name)
    for constant in plan.constants:
        if isinstance(constant.code, int) and constant.code not in STORAGE[storage]:
            raise UsageError(f"{constant.name} = {constant.code} does not fit {storage}")
    if lang == "java" and plan.has_strings and len(members) > JAVA_MAX_STRING_CASES:
        raise UsageError(f"Java takes {JAVA_MAX_STRING_CASES} members; choose some with subset")
    if lang == "cpp":
        _check_cpp_scopes(plan)
    if lang == "protobuf":
        _check_protobuf_spellings(plan)


def _check_cpp_scopes(plan: Plan) -> None:
    """The header includes <cstdint>, and names a type in `std`."""
    namespaces = [part for part in plan.options["namespace"].split("::") if part]
    names = [plan.name]
    if plan.options["scoped"] == "false":
        names += [constant.name for constant in plan.constants]
    for name in namespaces[:1] or names:  # those in the global namespace
        if re.fullmatch(r"u?int((_least|_fast)?(8|16|32|64)|max|ptr)_t", name):
            raise UsageError(f"{name} is a type of <cstdint>; choose another spelling")
    if "std" in ([*namespaces[1:], plan.name] if namespaces else names):
        raise UsageError("std would hide the standard library; choose another spelling")


def _check_protobuf_spellings(plan: Plan) -> None:
    """protoc compares members in CamelCase, without the enum's name at their start."""
    prefix = "_*" + "_*".join(plan.name.replace("_", "")) + "_*(?=[^_])"
    first: dict[str, Constant] = {}
    for constant in plan.constants:
        stripped = re.sub(f"^{prefix}", "", constant.name, flags=re.IGNORECASE)
        other = first.setdefault(camel(stripped), constant)
        if other.code != constant.code:
            raise UsageError(
                f"protoc takes {other.name} and {constant.name} for one name; "
                "choose another spelling"
            )
