"""Makes random schemas, and builds standalone layers."""

import math
import os
import random
import shutil

import pytest

from support.schemas import generate, run, write

WARNINGS = "-Wall -Wextra -Werror"
ROUNDINGS = ["nearest_even", "nearest_away", "toward_zero", "up", "down", "odd", "stochastic"]
LIKES = ["float64", "float16", "bfloat16", "int8", "uint16", "int32", "int64", "bool", "e5m2"]


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}; see docs/building.md")


def random_float(rng):
    width, signed = rng.randint(4, 16), rng.random() < 0.8
    exponent = rng.randint(2, min(width - 2, 8))
    nan = rng.choice(["ieee", "all_ones", "none", *["negative_zero"] * signed])
    keys = {"kind": "float", "exponent_bits": exponent, "mantissa_bits": width - exponent - signed}
    keys |= {"bias": 2 ** (exponent - 1) + rng.randint(-3, 1), "nan": nan, "signed": signed}
    keys |= {"infinity": nan == "ieee" or rng.random() < 0.2}
    return keys, ["nonfinite", "saturate_keep_inf"] * (nan != "none")


def random_integer(rng):
    keys = {"kind": "int", "bits": rng.randint(2, 16), "signed": rng.random() < 0.7}
    return keys | {"fraction_bits": rng.choice([0, rng.randint(1, 20)])}, ["wrap"]


def random_codebook(rng):
    bits = rng.randint(2, 8)
    values = [round(rng.gauss(0, 4), 3) for _ in range(2**bits - rng.randint(1, 2))]
    has_nan = rng.random() < 0.5
    keys = {"kind": "codebook", "bits": bits, "values": values + [math.nan] * has_nan}
    return keys, ["nonfinite"] * has_nan


def random_schema(seed, num_dtypes):
    """Each dtype has a kernel from and to float32, and one from another dtype in random modes."""
    rng = random.Random(seed)
    dtypes = {"f32": {"like": "float32"}} | {f"t_{n}": {"like": n} for n in rng.sample(LIKES, 3)}
    groups = []
    for i in range(num_dtypes):
        make = [random_float, random_integer, random_float, random_codebook][i % 4]
        name, other = f"t{i}", rng.choice(list(dtypes))
        dtypes[name], overflows = make(rng)
        modes = {"rounding": rng.choice(ROUNDINGS), "storage": rng.choice(["packed", "padded"])}
        groups += [{"from": "f32", "to": name}, {"from": name, "to": ["f32", other]}]
        overflow = rng.choice(["saturate", "error", *overflows])
        groups.append({"from": other, "to": name, "overflow": overflow} | modes)
    numbered = {name: {"id": i} | keys for i, (name, keys) in enumerate(dtypes.items())}
    return str({"dtypes": numbered, "kernels": {"fused": groups}})


def make_layer(folder, schema):
    path = write(folder / "rt.yaml", schema)
    assert generate("--schema", path, "--standalone", "--out", folder / "layer") == 0
    return folder / "layer"


def build(source, folder, *options, targets=("all",), flags=WARNINGS):
    configure = ["cmake", "-S", source, "-B", folder, "-G", "Ninja", f"-DCMAKE_CXX_FLAGS={flags}"]
    run(*configure, *options)
    run("cmake", "--build", folder, "--target", *targets)
    return folder


def run_tests(folder, **variables):
    """What the layer's own tests print."""
    command = ["ctest", "--test-dir", folder, "--verbose", "--no-tests=error"]
    return run(*command, env=os.environ | variables)
