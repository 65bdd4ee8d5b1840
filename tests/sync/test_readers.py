"""Each reader on the shapes that real enums have. None stands for a value that must be refused."""

import pytest

from dtypekit_codegen.readers import ReadError, Request, read_enum

CASES = {
    "c anonymous typedef": (
        "a.c",
        "kind_t",
        """#include <stdint.h>
        #include "absent.h"
        #define BASE (1 << 4)
        typedef enum { K_A, K_B = BASE | 2, K_C, class = 'a', K_MAX = INT32_MAX } kind_t;""",
        {"K_A": 0, "K_B": 18, "K_C": 19, "class": 97, "K_MAX": 2**31 - 1},
    ),
    "c loose constants": (
        "a.h",
        "DT_*",
        "enum { OTHER = 7, DT_A }; enum { DT_B = DT_A * 2 };",
        {"DT_A": 8, "DT_B": 16},
    ),
    "c value from an absent header": (
        "a.c",
        "e",
        '#include "absent.h"\nenum e { A, B = FROM_ABSENT, C, D = 9, E = C + 1, F };',
        {"A": 0, "B": None, "C": None, "D": 9, "E": None, "F": None},
    ),
    "cpp x-macro, nested": (
        "a.hpp",
        "Tensor::Type",
        """#include <cstdint>
        #include <absent/macros.h>
        #define ALL(_) _(half, Half) _(lib::unknown<2>, Odd)
        namespace a { extern "C++" { struct Tensor { enum class Type : std::uint8_t {
        #define ONE(type, name) k##name,
          ALL(ONE) kOld [[deprecated]] = 200, kCount }; }; }
        enum class Type { kOther }; }""",
        {"kHalf": 0, "kOdd": 1, "kOld": 200, "kCount": 201},
    ),
    "cpp doubt spreads through other declarations": (
        "a.hpp",
        "E",
        """constexpr int kGood = 3, kBad = ABSENT;
        constexpr absent_t kWorse = 4;
        enum class Other { kX = ABSENT, kY };
        #define ITEM(name, value) name = value,
        enum E { A = kGood, B = kBad, C = int(Other::kY), D = kWorse, F = 1, ITEM(G, kWorse) };""",
        {"A": 3, "B": None, "C": None, "D": None, "F": 1, "G": None},
    ),
    "cpp underlying type from an absent header": (
        "a.hpp",
        "E",
        '#include "absent.h"\nenum class E : absent_u8 { A = 2, B };',
        {"A": 2, "B": 3},
    ),
    "cpp attribute macros from an absent header": (
        "a.h",
        "K::E",
        """#include "absent.h"
        BEGIN_DECLS
        typedef int other;
        class LIB_API K : public Absent { public: enum class LIB_API E : int { A = 2, B }; };""",
        {"A": 2, "B": 3},
    ),
    "c attribute chosen by an absent header": (
        "a.h",
        "E",
        """#include "absent.h"
        #ifdef WARN
        #define OLD __attribute__((deprecated))
        #else
        #define OLD
        #endif
        enum E { A OLD = 2, B };""",
        {"A": 2, "B": 3},
    ),
    "cpp function with an error": (
        "a.h",
        "E",
        "constexpr int f(int x) { x += ABSENT; return x; }\nenum E { A = f(2) };",
        {"A": None},
    ),
    "objc": (
        "a.h",
        "XType",
        """#import <Foundation/Foundation.h>
        NS_ASSUME_NONNULL_BEGIN
        @interface XTensor : NSObject
        @property(nonatomic) NSString *name;
        @end
        typedef NS_ENUM(uint8_t, XType) { XTypeByte, XTypeInt NS_SWIFT_NAME(int32) = 3, XTypeLong }
            NS_SWIFT_NAME(Type);""",
        {"XTypeByte": 0, "XTypeInt": 3, "XTypeLong": 4},
    ),
    "c guard that only stops the build": (
        "a.h",
        "E",
        '#include "absent.h"\n#if !STABLE\nenum E { A };\n#else\n#error "no"\n#endif',
        {"A": 0},
    ),
    "c macros": (
        "a.h",
        "DT_*",
        """#include "absent.h"
        #define BASE 0x10
        #define DT_A (BASE | 1) /* 3 */
        #define DT_B DT_A
        #define DT_C (DT_A + ABSENT)
        #define DT_D ((uint8_t)-1)
        #define DT_SIZE(type) 4
        #define DT_NAME "text"
        #if 0
        #define DT_E 5
        #endif""",
        {"DT_A": 17, "DT_B": 17, "DT_C": None, "DT_D": 255},
    ),
    "cpp limits": (
        "a.hpp",
        "E",
        """enum E : int { A = std::numeric_limits<int>::min(),
          B = std::numeric_limits<uint8_t>::max(), C = std::numeric_limits<int16_t>::max() };""",
        {"A": -(2**31), "B": 255, "C": 32767},
    ),
    "csharp constants": (
        "a.cs",
        "T",
        "class T { public const int A = -1, B = A + 3; static readonly long C = 4L; int d = 1; }",
        {"A": -1, "B": 2, "C": 4},
    ),
    "csharp": (
        "a.cs",
        "C.T",
        """namespace N.M;
        public static class C { const int Base = 010;
          public enum T : byte { [Obsolete] A, @string = Base << 1, D, E = Lib.X,
        #if X
            F = 3,
        #endif
            G, H = (byte)0x7F, I = A } }""",
        {"A": 0, "string": 20, "D": 21, "E": None, "F": 3, "G": None, "H": 127, "I": 0},
    ),
    "cython class": ("a.pyx", "T", "cdef int x\nclass T(IntEnum):\n  A = 2\ncdef f(): 0", {"A": 2}),
    "cython": (
        "a.pyx",
        "T",
        """cimport absent
cpdef enum class T(int):  # A = 9
    '''Text.'''
    A, B "c_name" = 1 << 2
    C

    D = absent.D
cdef int other = 1
""",
        {"A": 0, "B": 4, "C": 5, "D": None},
    ),
    "go": (
        "a.go",
        "T",
        """package p
        const base = 010
        const (
            A T = iota + base
            _
            B
            C = T(1 << iota)
            D
            E = A
            F T = C.ABSENT
            other = 5
        )
        const G T = 1 + 2<<1""",
        {"A": 8, "B": 10, "C": 8, "D": 16, "E": 8, "F": None, "G": 5},
    ),
    "java constructor arguments": (
        "A.java",
        "Outer.T",
        """class Outer { static final int BASE = 010; enum T {
          /** B(9) */ @Deprecated A("a", BASE), B("b", Outer.BASE << 1 | 1) { }, C("c", Lib.X);
          static final T DEFAULT = A; static final int HELPER = 99;
          T(String label, int code) { this.code = code; } final int code; } }""",
        {"A": 8, "B": 17, "C": None, "DEFAULT": 8},
    ),
    "java ordinals": ("A.java", "T", "enum T { A, B, }", {"A": 0, "B": 1}),
    "java constants": (
        "A.java",
        "T",
        """final class T { static final String TAG = "t"; int notStatic = 4;
          public static final int A = 0xFFFFFFFF, B = (byte) 200, C = 1 << 31, D = 1_0;
          static final T E = new T(5); }""",
        {"A": -1, "B": None, "C": None, "D": 10, "E": 5},
    ),
    "java constructor that changes the code": (
        "A.java",
        "T",
        "enum T { A(1); final int code; T(int c) { code = c + 1; } }",
        {"A": None},
    ),
    "kotlin": (
        "A.kt",
        "T",
        """private const val BASE = 0x10
        enum class T(val label: String, @JvmField val code: Int = 7) {
          A("a", BASE), `in`(code = 1 shl 2 or 1, label = "i"), C("c"), D("d", other());
          companion object { fun of(code: Int) = entries.first { it.code == code } }
        }""",
        {"A": 16, "in": 5, "C": 7, "D": None},
    ),
    "kotlin object": (
        "A.kt",
        "T",
        "object T {\n const val A: Byte = 1\n const val B = A.toInt() + 1\n var c = 3\n}",
        {"A": 1, "B": 2},
    ),
    "python": (
        "a.py",
        "T",
        """import enum, absent
raise SystemExit
BASE = 1 << 3
class T(enum.IntEnum):
    '''Text.'''
    _ignore_ = []
    A = enum.auto()
    B = C = BASE + 1
    D: int = 2
    E = enum.auto()
    F = absent.F
    if absent.flag:
        G = 4
    def method(self):
        local = 1
""",
        {"A": 1, "B": 9, "C": 9, "D": 2, "E": 10, "F": None, "G": None},
    ),
    "python tuples": (
        "a.py",
        "T",
        "class T(Enum):\n A = 'a', 4\n B = 'b', -5\n def __init__(self, label, code): ...",
        {"A": 4, "B": -5},
    ),
    "python functional": ("a.py", "T", "T = IntEnum('T', 'A, B', start=0)", {"A": 0, "B": 1}),
    "python reassigned": (
        "a.py",
        "DT_*",
        "DT_A = 1\nDT_B = 2\nDT_B += 1",
        {"DT_A": 1, "DT_B": None},
    ),
    "rust": (
        "a.rs",
        "T",
        """mod m { const BASE: u8 = 0b100_u8; #[repr(u8)] pub enum T {
          A, /* c */ B = BASE + 1, #[cfg(feature = "x")] C, D, E = 1 << 7, F = !0 }
          impl T { pub const HALF: T = T::B; const LEN: usize = 6; } }""",
        {"A": 0, "B": 5, "C": 6, "D": None, "E": 128, "F": None, "HALF": 5},
    ),
    "rust newtype": (
        "a.rs",
        "T",
        "struct T(i8); impl T { const A: Self = Self(-1); const B: T = T(2); }",
        {"A": -1, "B": 2},
    ),
    "swift": (
        "a.swift",
        "Tensor.T",
        """extension Tensor {
          @objc public enum T: Int32, CaseIterable {
            case a = -1, b
            case `default` = 0x10
            #if os(iOS)
            case c
            #endif
            case d = 010
            static let half: T = .b
            var size: Int { 4 }
          }
        }""",
        {"a": -1, "b": 0, "default": 16, "c": None, "d": 10, "half": 0},
    ),
    "swift constants": (
        "a.swift",
        "T",
        "struct T {\n static let a = (1 << 2) + 1\n static let b = 1 << 2 + 1\n}",
        {"a": 5, "b": None},
    ),
    "swift strings": ("a.swift", "T", 'enum T: String { case a, b = "B" }', {"a": "a", "b": "B"}),
    "typescript": (
        "a.ts",
        "T",
        """import { X } from "absent"; const BASE = 4;
        export namespace N { export const enum T { A, 'b' = BASE << 1, C, D = T.C | A, E = X } }""",
        {"A": 0, "b": 8, "C": 9, "D": 9, "E": None},
    ),
    "typescript object": (
        "a.ts",
        "T",
        "const a = 5; export const T = Object.freeze({ a: 1, b: a } as const);",
        {"a": 1, "b": 5},
    ),
    "protobuf": (
        "a.proto",
        "p.M.T",
        """syntax = "proto3"; package p; import "absent.proto";
        message M { absent.Type field = 1; // enum T { X = 1; }
          enum T { option allow_alias = true; option (absent.o) = { a: "}" }; reserved 3 to 4;
            A = 0; B = 0x10 [(absent.note) = "b"]; C = 16; D = -1; } }
        enum T { OTHER = 0; }""",
        {"A": 0, "B": 16, "C": 16, "D": -1},
    ),
    "flatbuffers": (
        "a.fbs",
        "T",
        """include "absent.fbs"; namespace a.b; table X { f: Absent; }
        enum T : byte (absent: "x") { A, B = 5, None (note), D = -1 } root_type X;""",
        {"A": 0, "B": 5, "None": 6, "D": -1},
    ),
    "flatbuffers flags": (
        "a.fbs",
        "T",
        "enum T : ubyte (bit_flags) { A, B = 3 }",
        {"A": 1, "B": 8},
    ),
}


@pytest.fixture
def read(tmp_path):
    def run(file, name, source, **options):
        (tmp_path / file).write_bytes(source if isinstance(source, bytes) else source.encode())
        return read_enum(Request(tmp_path / file, name, **options))

    return run


def values(enum):
    return {member.name: member.value for member in enum.members}


@pytest.mark.parametrize("case", CASES)
def test_values_and_lines(read, case):
    file, name, source, expected = CASES[case]
    enum = read(file, name, source)
    assert values(enum) == expected
    for member in enum.members:
        assert bool(member.problem) == (member.value is None)
        if "x-macro" not in case:
            assert member.name in source.splitlines()[member.line - 1]


@pytest.mark.parametrize("case", {case[0].lower(): name for name, case in CASES.items()}.values())
def test_windows_files_read_the_same(read, case):
    file, name, source, _ = CASES[case]
    comment = b"# caf\xe9" if ".py" in file else b"// caf\xe9"
    saved = b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode() + b"\r\n" + comment
    assert read(file, name, saved) == read(file, name, source)


@pytest.mark.parametrize(
    ("file", "source", "message"),
    [
        ("a.h", "enum T {\n ALL(ONE)\n};", r"a\.h:2: "),
        ("a.h", 'enum T { A,\n#include "absent.def"\n};', r"a\.h:2: 'absent.def' file not found"),
        ("a.h", "enum T { A,\n A };", r"a\.h:2: redefinition"),
        ("a.h", "enum T { A,\n B", r"a\.h:2: "),
        (
            "a.h",
            '#include "c.h"\nenum T { A,\n#ifdef X\nB,\n#endif\n};',
            r"a\.h:2: .* -D X or -U X",
        ),
        ("a.h", "namespace a { enum T { A }; } namespace b { enum T { B }; }", "one of a.T, b.T"),
        ("a.h", '#include "c.h"\n#if X\nenum T { A };\n#else\nenum T { B };\n#endif', "-U X"),
        (
            "a.h",
            '#include "c.h"\n#if X\n#define N 1\n#else\n#define N 2\n#endif\n'
            "#define M N\nenum T { A = M };",
            "-U X",
        ),
        ("a.h", "enum U { A };", "no enum named T; it has U"),
        ("A.java", "enum T { A(1),\n B(2 }", "syntax error"),
        ("A.java", "enum T { A(1, 4); T(int jni, int rank) {} }", "one of jni, rank, ordinal"),
        ("a.kt", "enum class T { A B }", "syntax error"),
        ("a.rs", "enum T { A,\n B C }", r"a\.rs:2: syntax error"),
        ("a.ts", "enum T { A,\n B = }", "syntax error"),
        ("a.py", "class T:\n A = (", r"a\.py:2: "),
        ("a.py", "class T:\n A = " + "-" * 100_000 + "1", "nested too deeply"),
        ("a.proto", 'syntax = "proto3";\nenum T { A = 0;\n B = 0; }', r"a\.proto:3:"),
        ("a.proto", "enum T {\n A = 0;", r"a\.proto:1: this \{ is never closed"),
        ("a.fbs", "enum T : byte { A,\n B = 300 }", r"a\.fbs:2:.*does not fit"),
        ("a.txt", "", "suffix names no language"),
        ("a.rs", "enum T { A }".encode("utf-16"), "save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_unusable_input_is_refused(read, file, source, message):
    with pytest.raises(ReadError, match=message):
        read(file, "T", source)


def test_includes_and_macros(read, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/types.def").write_text("ITEM(A)\n#ifdef WITH_B\nITEM(B)\n#endif\nITEM(C)\n")
    source = "#define ITEM(name) name,\nenum T {\n#include <types.def>\n};"
    enum = read("a.h", "T", source, include_dirs=(tmp_path / "inc",), defines=("WITH_B",))
    assert values(enum) == {"A": 0, "B": 1, "C": 2}
    assert (enum.members[2].file.name, enum.members[2].line) == ("types.def", 5)


def test_an_installed_header_finds_its_siblings(read, tmp_path):
    (tmp_path / "include/lib").mkdir(parents=True)
    (tmp_path / "include/lib/base.h").write_text("enum T { A = 3 };")
    assert values(read("include/lib/a.h", "T", "#include <lib/base.h>")) == {"A": 3}


def test_undefining_settles_a_condition(read):
    source = '#include "absent.h"\nenum T { A,\n#if defined(X)\nB,\n#endif\nC };'
    assert values(read("a.h", "T", source, defines=("!X",))) == {"A": 0, "C": 1}


def test_x_macro_members_point_at_the_list(read):
    enum = read("a.h", "T", "#define ALL(_) \\\n _(A) \\\n _(B)\n#define X(n) n,\nenum T {ALL(X)};")
    assert [member.line for member in enum.members] == [2, 3]


@pytest.mark.parametrize(("field", "expected"), [("size", [4, 2]), ("ordinal", [0, 1])])
def test_field_picks_the_argument(read, field, expected):
    enum = read("A.java", "T", "enum T { A(7, 4), B(8, 2); T(int code, int size) {} }", field=field)
    assert list(values(enum).values()) == expected


@pytest.mark.parametrize(
    ("file", "source", "numbering"),
    [
        ("a.rs", "enum T { A, B }", "positions"),
        ("T.java", "enum T { A, B }", "positions"),
        ("T.java", "enum T { A, B; int code() { return ordinal(); } }", "codes"),
        ("a.rs", "#[repr(u8)] enum T { A, B }", "codes"),
        ("a.swift", "enum T: Equatable { case a, b }", "positions"),
        ("a.swift", "enum T: Int { case a, b }", "codes"),
        ("a.kt", "enum class T(val bytes: Int) { A(4), B(2) }", "positions"),
        ("a.py", "class T(Enum):\n A = auto()", "positions"),
        ("a.pxd", 'cdef extern from "a.h":\n  ctypedef enum T:\n    A\n    B', "none"),
    ],
)
def test_numbering(read, file, source, numbering):
    assert read(file, "T", source).numbering == numbering
