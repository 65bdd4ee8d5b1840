"""Names that C and C++ compilers or their standard headers take, as regular expressions."""

# Beside the keywords: predefined macros, and the types and qualifiers of extensions and of C.
OF_COMPILERS = (
    r"linux|unix|i386|__\w+__|__(cplusplus|bf16|fp16|float80|float128|int128|restrict|inline|asm)"
    r"|_(Alignas|Alignof|Atomic|BitInt|Bool|Complex|Generic|Imaginary|Noreturn|Pragma)"
    r"|_(Static_assert|Thread_local|Float(16|32|64|128)x?|Decimal(32|64|128))"
)

OF_CSTDINT = (
    r"(U?INT(_LEAST|_FAST)?(8|16|32|64)|U?INT(MAX|PTR)|PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)"
    r"_(MAX|MIN|WIDTH)"
)

# What the scalar classes' headers bring in with glibc, by family. It covers more names than exist,
# but none that a class is likely to have.
OF_HEADERS = (
    r"\w+_(MAX|MIN|WIDTH|BIT|ENDIAN|FILENO|OK|SETSIZE|H_|HPP_)|E[A-Z]{2,}|E2BIG|EL[23][A-Z]+"
    r"|(ADJ|ATOMIC|CLOCKS?|CLONE|CLOSE|DTK|DTYPEKIT|EXIT|F|HUGE|L|LC|M|MATH|MAX|MOD|P|PIPE|PTHREAD"
    r"|RENAME|SCHED|SEEK|STA|SYS|TIMER?)_\w+|FP_(ILOGB|INFINITE|INT_|LLOGB|N|SUBNORMAL|ZERO|FAST)\w*"
    r"|BUFSIZ|BYTE_ORDER|CSIGNAL|MAXFLOAT|NFDBITS|NL_[A-Z]+MAX|NZERO|SNAN[FL]?(\d+X?)?|WEOF"
    r"|W(CONTINUED|EXITED|NOHANG|NOWAIT|STOPPED|UNTRACED)|math_errhandling|sched_priority"
)
