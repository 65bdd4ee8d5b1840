"""The scalar reference equals rational arithmetic on ties and range ends."""

import bisect
import dataclasses
import itertools
import math
import random
import struct
import subprocess
from fractions import Fraction

import pytest

from cast import exact
from dtypekit_codegen.load import load_model
from dtypekit_codegen.model import Format

ENCODINGS = ("opaque", "bool", "int", "float", "fixed", "codebook")
NANS = ("none", "ieee", "all_ones", "negative_zero")


@pytest.fixture(scope="module")
def model(build_dir):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DTYPEKIT_SCHEMA_TOOL", str(build_dir / "bin/dtypekit-schema"))
        return load_model()


def spell(f):
    fields = dataclasses.asdict(f)
    fields |= {"encoding": ENCODINGS.index(f.encoding), "nan": NANS.index(f.nan)}
    fields["value_bits"] = len(f.value_bits)
    return " ".join(str(int(value)) for value in (*fields.values(), *f.value_bits))


def landmarks(f, rng):
    """Magnitudes at which results change: values of `f` and the ties between them."""
    if f.encoding == "codebook":
        pairs = list(itertools.pairwise(entry[0] for entry in exact.listed(f)))
        pairs = rng.sample(pairs, min(len(pairs), 8))
        return [abs(x) for low, high in pairs for x in (low, (low + high) / 2, high)]
    if f.encoding != "float":
        top = 2 ** (f.width_bits - f.is_signed)
        units = [n + Fraction(half, 2) for n in (0, 1, top - 1, top, 3 * top) for half in (0, 1)]
        return [x / 2**f.fraction_bits for x in units]
    count = exact.num_finite(f)
    codes = {0, 1, 2**f.mantissa_bits - 1, count - 1, count, rng.randrange(count)}
    pairs = [
        (exact.magnitude_of(f, code), exact.magnitude_of(f, code + 1)) for code in sorted(codes)
    ]
    return [x for low, high in pairs for x in (low, (low + high) / 2)]


def inputs(source, target, rng):
    """The codes of `source` on and around the landmarks, and its own ends, with both signs."""
    marks = landmarks(target, rng)
    size = 2**source.width_bits
    if source.encoding == "codebook":
        return range(size)
    if source.encoding != "float":
        marks = [x * 2**source.fraction_bits for x in marks]
        near = [int(x) + step for x in marks for step in (-1, 0, 1)] + [size // 2, size // 2 - 1]
        return sorted({sign * n % size for n in near for sign in (1, -1)})
    count = exact.num_finite(source)
    near = [0, 1, count - 1, count, count + 1]
    for x in marks:
        code = bisect.bisect_left(range(count), x, key=lambda c: exact.magnitude_of(source, c))
        near += [max(code - 1, 0), code, code + 1]
    signs = (0, size // 2 * source.is_signed)
    return sorted(
        {((code << exact.padding(source)) | sign) % size for code in near for sign in signs}
    )


def check(build_dir, model, pairs, modes_per_input):
    numbers = {enum.name: {m.name: m.value for m in enum.members} for enum in model.enums}
    rng = random.Random(0)
    cases, lines = [], []
    for source, target in pairs:
        overflows = ["saturate", "error"]
        overflows += ["wrap"] * (target.encoding in ("int", "fixed"))
        overflows += ["nonfinite", "saturate_keep_inf"] * (
            target.has_infinity or target.nan != "none" or any(map(math.isnan, target.values))
        )
        modes = list(itertools.product(list(numbers["rounding"])[1:], overflows))
        formats = f"{spell(source)} {spell(target)}"
        for bits in inputs(source, target, rng):
            value = exact.decode(source, bits)
            for rounding, overflow in rng.sample(modes, min(modes_per_input, len(modes))):
                noise = rng.choice((0, 32767, 32768, 65535, rng.randrange(65536)))
                cases.append((value, target, rounding, overflow, noise))
                mode = f"{numbers['rounding'][rounding]} {numbers['overflow'][overflow]}"
                lines.append(f"{formats} {bits} {mode} {noise}")
    tool = [build_dir / "bin/reference_tool"]
    output = subprocess.run(
        tool, input="\n".join(lines), capture_output=True, text=True, check=True
    )
    for case, line in zip(cases, output.stdout.splitlines(), strict=True):
        bits, fails = map(int, line.split())
        assert (exact.decode(case[1], bits), bool(fails)) == exact.cast(*case), case


def builtin_formats(model):
    return list(dict.fromkeys(d.format for d in model.dtypes if d.kind != "opaque"))


@pytest.mark.parametrize("modes_per_input", [4, pytest.param(99, marks=pytest.mark.long)])
def test_builtin_pairs(build_dir, model, modes_per_input):
    check(build_dir, model, itertools.product(builtin_formats(model), repeat=2), modes_per_input)


def test_every_kind_of_user_format(build_dir, model):
    formats = []
    for signed, exponent, mantissa, nan, infinity, zero in itertools.product(
        (True, False), (0, 3), (0, 3), NANS, (True, False), (True, False)
    ):
        if exponent + mantissa == 0 or (nan == "negative_zero" and not (signed and zero)):
            continue
        if nan == "ieee" and (exponent == 0 or (infinity and mantissa == 0)):
            continue
        width = signed + exponent + mantissa
        formats.append(Format("float", width, signed, exponent, mantissa, 3, nan, infinity, zero))
    wide = [model.dtype(name).format for name in ("float32", "int16")]
    check(
        build_dir, model, [*itertools.product(wide, formats), *itertools.product(formats, wide)], 6
    )


def codebook(width_bits, *values):
    bits = struct.unpack(f"{len(values)}I", struct.pack(f"{len(values)}f", *values))
    return Format("codebook", width_bits, True, 0, 0, 0, "none", False, True, value_bits=bits)


def test_fixed_point_and_codebooks(build_dir, model):
    rng = random.Random(1)
    formats = [
        Format(
            "fixed" if fraction else "int", width, signed, 0, 0, 0, "none", False, True, fraction
        )
        for width, fraction in [(2, 1), (8, 12), (12, 0), (13, 4), (16, 15), (32, 31)]
        for signed in (True, False)
    ]
    formats += [
        codebook(1, -1, 1),
        codebook(2, -1, 0, 1),
        codebook(2, 3, math.nan, 2, 7),
        codebook(3, 0.0, 0.5, 1.5, 6, -0.0, -0.5, -1.5, 0.5),
        codebook(2, -0.25, -2.7e-17, 1, 2.0**59),
        codebook(8, *(rng.gauss(0, 1) for _ in range(256))),
    ]
    wide = [model.dtype(name).format for name in ("float32", "float64", "int64", "float8_e5m2")]
    pairs = [*itertools.product(wide + formats[-5:-2], formats), *itertools.product(formats, wide)]
    check(build_dir, model, pairs, 4)
