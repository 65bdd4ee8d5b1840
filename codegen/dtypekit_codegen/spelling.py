"""How schema names and users' text are written in generated code. All are template filters."""

import json

from .model import DType


def camel(name: str) -> str:
    """float8_e4m3fn gives Float8E4m3fn."""
    return "".join(word.capitalize() for word in snake(name).split("_"))


def constant(name: str) -> str:
    """float8_e4m3fn gives kFloat8E4m3fn."""
    return "k" + camel(name)


def snake(name: str) -> str:
    """executorch-kotlin gives executorch_kotlin."""
    return name.replace("-", "_")


def plural(name: str) -> str:
    return name + ("es" if name.endswith("s") else "s")


def shout(name: str) -> str:
    """float8_e4m3fn gives FLOAT8_E4M3FN."""
    return snake(name).upper()


def comment(text: str) -> str:
    """One line that ends no comment or docstring, in any language, and joins no next line."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    # A backslash continues a line in C, and starts an escape even in a Java comment.
    text = text.replace("\\", "/").replace('"', "'")
    return text.replace("*/", "* /").replace("/*", "/ *").replace("??/", "?? /")


def javadoc(text: str) -> str:
    """A comment whose text is neither HTML nor a tag, in ASCII for any source encoding."""
    return "".join(c if c.isascii() and c not in "<>&@" else f"&#{ord(c)};" for c in comment(text))


def markdown(text: str) -> str:
    """Text for a table cell."""
    return "".join("\\" + c if c in "`*[]<>|&!" else c for c in comment(text))


def c_string(text: str) -> str:
    """A C or C++ literal of the UTF-8 bytes. Escaping `?` rules out trigraphs."""
    escapes = {ord("\n"): "\\n", ord('"'): '\\"', ord("\\"): "\\\\", ord("?"): "\\?"}
    body = (escapes.get(b, chr(b) if 32 <= b < 127 else f"\\{b:03o}") for b in text.encode())
    return f'"{"".join(body)}"'


def java_string(text: str) -> str:
    """A Java literal, in ASCII. JSON's escapes are a subset of Java's."""
    return json.dumps(text)


def python_string(text: str) -> str:
    """A Python literal."""
    return json.dumps(text, ensure_ascii=False)


def cpp_bool(value: bool) -> str:
    return "true" if value else "false"


def cpp_format(dtype: DType, scope: str = "") -> str:
    """What initialises a `dtypekit::Format`. `scope` goes before the library's names."""
    f = dtype.format
    if f.encoding == "fixed":
        return f"{scope}FixedFormat({f.width_bits}, {cpp_bool(f.is_signed)}, {f.fraction_bits})"
    if f.encoding == "codebook":
        return f"{scope}CodebookFormat({f.width_bits}, detail::kCodebookOf{camel(dtype.name)})"
    fields = [f"{scope}Encoding::{constant(f.encoding)}", str(f.width_bits), cpp_bool(f.is_signed)]
    if f.encoding == "float":
        fields += [str(f.exponent_bits), str(f.mantissa_bits), str(f.bias)]
        fields += [f"{scope}NanEncoding::{constant(f.nan)}"]
        fields += [cpp_bool(f.has_infinity), cpp_bool(f.has_zero)]
    return "{" + ", ".join(fields) + "}"
