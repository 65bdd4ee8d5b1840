"""docs/casts.md in rational arithmetic. It shares no code and no method with reference.hpp:
it finds a value's two neighbours by searching the target's codes."""

import bisect
import functools
import math
from fractions import Fraction

INF, NAN = math.inf, "nan"


def magnitude_of(f, code):
    """As if the exponent had no upper end."""
    field, mantissa = divmod(code, 2**f.mantissa_bits)
    fraction = Fraction(mantissa, 2**f.mantissa_bits)
    if field == 0 and f.has_zero:
        return fraction * Fraction(2) ** (1 - f.bias)
    return (1 + fraction) * Fraction(2) ** (field - f.bias)


def num_finite(f):
    codes = 2 ** (f.exponent_bits + f.mantissa_bits)
    if f.nan == "ieee":
        return codes - 2**f.mantissa_bits
    return codes - (f.nan == "all_ones") - f.has_infinity


def padding(f):
    return f.width_bits - f.is_signed - f.exponent_bits - f.mantissa_bits


def decode(f, bits):
    """NAN, or (negative, magnitude)."""
    if f.encoding == "bool":
        return False, int(bits != 0)
    if f.encoding == "codebook":
        value = f.values[bits] if bits < len(f.values) else math.nan
        return NAN if math.isnan(value) else (math.copysign(1, value) < 0, abs(Fraction(value)))
    if f.encoding in ("int", "fixed"):
        value = bits - 2**f.width_bits if f.is_signed and bits >> (f.width_bits - 1) else bits
        return value < 0, Fraction(abs(value), 2**f.fraction_bits)
    negative, code = divmod(bits >> padding(f), 2 ** (f.exponent_bits + f.mantissa_bits))
    if f.nan == "negative_zero" and negative and code == 0:
        return NAN
    if code >= num_finite(f):
        return (bool(negative), INF) if f.has_infinity and code == num_finite(f) else NAN
    return bool(negative), magnitude_of(f, code)


def choose(negative, x, low, high, rounding, noise):
    if x == low:
        return low
    closeness = Fraction(x - low) / (high - low)
    low_is_odd = Fraction(low) / (high - low) % 2 == 1
    away = {
        "nearest_even": closeness > 0.5 or (closeness == 0.5 and low_is_odd),
        "nearest_away": closeness >= 0.5,
        "toward_zero": False,
        "up": not negative,
        "down": negative,
        "odd": not low_is_odd,
        "stochastic": math.floor(closeness * 65536) + noise >= 65536,
    }[rounding]
    return high if away else low


@functools.cache
def neighbours(f, x):
    code = bisect.bisect_right(range(num_finite(f) + 1), x, key=lambda c: magnitude_of(f, c)) - 1
    return (magnitude_of(f, code), magnitude_of(f, code + 1)) if code >= 0 else None


def to_int(value, f, rounding, overflow, noise):
    if value == NAN:
        return (False, 0), True
    negative, x = value[0], value[1] * 2**f.fraction_bits
    lowest = -(2 ** (f.width_bits - 1)) if f.is_signed else 0
    highest = lowest + 2**f.width_bits - 1
    if x != INF:
        x = choose(negative, x, math.floor(x), math.floor(x) + 1, rounding, noise)
    n = -x if negative else x
    fails = not lowest <= n <= highest
    if overflow == "wrap":
        n = 0 if x == INF else (n - lowest) % 2**f.width_bits + lowest
    n = min(max(n, lowest), highest)
    return (n < 0, Fraction(abs(n), 2**f.fraction_bits)), fails


def to_float(value, f, rounding, overflow, noise):
    largest = magnitude_of(f, num_finite(f) - 1)
    if value == NAN:
        return (NAN, False) if f.nan != "none" else ((False, largest), True)
    negative, x = value
    nonfinite = overflow == "nonfinite" or (overflow == "saturate_keep_inf" and x == INF)
    rounded = x
    if x not in (0, INF):
        around = neighbours(f, x)
        rounded = choose(negative, x, *around, rounding, noise) if around else magnitude_of(f, 0)
    if rounded == 0 and f.has_zero:
        return (negative and f.is_signed and f.nan != "negative_zero", 0), False
    if rounded == 0 or (negative and not f.is_signed):
        lowest = (negative and f.is_signed, magnitude_of(f, 0))
        return NAN if nonfinite and f.nan != "none" else lowest, True
    if rounded <= largest:
        return (negative, rounded), False
    if x == INF and f.has_infinity and overflow != "saturate":
        return (negative, INF), False
    stops = x != INF and rounding in ("toward_zero", "odd", "up" if negative else "down")
    if nonfinite and not stops:
        return (negative, INF) if f.has_infinity else NAN, True
    return (negative, largest), True


@functools.cache
def listed(f):
    """A codebook's numbers as (value, 1 unless it has a minus sign, lowest code), in order."""
    codes = {}
    for code, value in enumerate(f.values):
        if not math.isnan(value):
            codes.setdefault((Fraction(value), math.copysign(1, value) > 0), code)
    return sorted((*key, code) for key, code in codes.items())


def to_codebook(value, f, rounding, overflow, noise):
    if value == NAN and any(map(math.isnan, f.values)):
        return NAN, False
    if value == NAN:
        return to_codebook((False, 0), f, "nearest_even", "saturate", 0)[0], True
    negative, x = value[0], -value[1] if value[0] else value[1]
    entries = listed(f)
    if equal := [entry for entry in entries if entry[0] == x]:
        return decode(f, equal[0 if negative else -1][2]), False
    below, above = [e for e in entries if e[0] < x], [e for e in entries if e[0] > x]
    if not (below and above):
        if overflow == "nonfinite" or (overflow == "saturate_keep_inf" and abs(x) == INF):
            return NAN, True
        return decode(f, (above or below[::-1])[0][2]), True
    low, high = below[-1], above[0]
    closeness = (x - low[0]) / (high[0] - low[0])
    if rounding == "stochastic":
        return decode(f, (high if closeness * 65536 + noise >= 65536 else low)[2]), False

    def cost(e):
        other_sign = e[1] == negative
        return {
            "nearest_even": (abs(x - e[0]), e[2] % 2, abs(e[0]), other_sign),
            "nearest_away": (abs(x - e[0]), -abs(e[0]), other_sign),
            "toward_zero": (abs(e[0]), other_sign),
            "up": -e[0],
            "down": e[0],
            "odd": (1 - e[2] % 2, abs(e[0]), other_sign),
        }[rounding]

    return decode(f, min(low, high, key=cost)[2]), False


def cast(value, f, rounding, overflow, noise):
    """The result, and whether the mode `error` fails on it."""
    if f.encoding == "bool":
        return (False, int(value == NAN or value[1] != 0)), False
    convert = {"float": to_float, "codebook": to_codebook}.get(f.encoding, to_int)
    return convert(value, f, rounding, overflow, noise)
