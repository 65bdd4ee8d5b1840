"""What differs between the languages that a mirror can be written in."""

import keyword
from dataclasses import dataclass, field

from .. import macros

# With more, javac's code for a switch on strings passes the 64 KiB that a method may have.
JAVA_MAX_STRING_CASES = 1935


@dataclass(frozen=True)
class Language:
    suffix: str
    reserved: frozenset[str]
    """Words that can name neither the enum nor a member."""
    options: dict[str, str] = field(default_factory=dict)
    """Its own options, with their defaults."""
    type_names: dict[str, str] = field(default_factory=dict)
    """Its spelling of each value of the option `type`, where that differs."""
    has_strings: bool = False
    """Whether a code can be a string."""
    bad_enum: str = ""
    """A regular expression for further names that the enum cannot have."""
    bad_member: str = ""
    """The same for a member."""
    bad_name: str = ""
    """The same for both, and for a field and the parts of a namespace."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STORAGE = {
    **{f"int{bits}": range(-(1 << bits - 1), 1 << bits - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": range(1 << bits) for bits in (8, 16, 32, 64)},
}

# A C header is also included from C++.
_C = _words("""
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t
    char8_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq NULL""")
_JAVA = _words("""
    _ abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface
    long native new null package private protected public return short static strictfp super switch
    synchronized this throw throws transient true try void volatile while""")
_KOTLIN = _words("""
    as break class continue do else entries false for fun if in interface is name null object
    ordinal package return super this throw true try typealias typeof val var when while""")
_RUST = _words("""
    _ Self abstract as async await become box break const continue crate do dyn else enum extern
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return
    self static struct super trait true try type typeof unsafe unsized use virtual where while
    yield""")

# A member of an enum class cannot start with these.
_KOTLIN_MODIFIERS = (
    "abstract|actual|annotation|companion|const|constructor|crossinline|data|enum|expect|external"
    "|final|infix|init|inline|inner|internal|lateinit|noinline|open|operator|out|override|private"
    "|protected|public|reified|sealed|suspend|tailrec|value|vararg"
)
_GUARDS = r"DTYPEKIT_MIRROR_\w+_"

LANGUAGES = {
    "c": Language("h", _C, bad_name=f"{macros.OF_COMPILERS}|{_GUARDS}"),
    "cpp": Language(
        "hpp",
        _C,
        {"namespace": "", "scoped": "true", "type": "int32"},
        {name: f"std::{name}_t" for name in STORAGE},
        bad_name=f"{macros.OF_COMPILERS}|{macros.OF_CSTDINT}|{_GUARDS}",
    ),
    "java": Language(
        "java",
        _JAVA,
        {"package": "", "field": "code", "visibility": "public", "annotation": ""},
        has_strings=True,
        bad_enum="IllegalArgumentException|String|permits|record|sealed|var|yield",
    ),
    "kotlin": Language(
        "kt",
        _KOTLIN,
        {"package": "", "field": "code", "annotation": ""},
        has_strings=True,
        bad_enum="IllegalArgumentException|Int|JvmField|JvmStatic|String|suspend",
        bad_member=f"javaClass|{_KOTLIN_MODIFIERS}",
        bad_name="Companion|_+",
    ),
    "python": Language(
        "py",
        frozenset([*keyword.kwlist, "mro"]),
        has_strings=True,
        bad_name=r"_\w*",  # enum makes no member of these
    ),
    "rust": Language(
        "rs",
        _RUST,
        {"type": "int32"},
        {n: n.replace("uint", "u").replace("int", "i") for n in STORAGE},
        bad_enum="Option|[iu](8|16|32|64)",
        bad_member="from_code",
    ),
    "protobuf": Language("proto", _words("option reserved"), {"package": ""}),
    "flatbuffers": Language("fbs", frozenset(), {"namespace": "", "type": "int32"}),
}
