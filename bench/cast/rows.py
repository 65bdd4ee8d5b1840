"""One function for each speed target. Rates are billions of values a second."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import peers
from library import LARGE, MODEL, MODES, SMALL, TARGETS, Case, Repeat, race

E4M3, E5M2, FP4 = "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"
LISTED = (
    *(("float32", name) for name in ("bfloat16", "float16", E4M3, E5M2, FP4, "int8")),
    *(
        (name, "float32")
        for name in ("bfloat16", "float16", E4M3, "uint8", "int4", "float64", "int64")
    ),
    *(("bfloat16", name) for name in ("float16", E4M3, FP4)),
    *((name, "bfloat16") for name in (E4M3, FP4, "float64")),
    ("float16", E4M3),
    (E5M2, "float16"),
    (E4M3, E5M2),
    ("int32", "int8"),
)
COMMON = (
    "float64",
    "float32",
    "float16",
    "bfloat16",
    E4M3,
    E5M2,
    FP4,
    "int4",
    "int8",
    "uint8",
    "int32",
    "int64",
)
CASTABLE = [d.name for d in MODEL.dtypes if d.is_builtin and d.kind != "opaque"]
NEAREST_BUILTIN = {
    "float8_e4m3b9": E4M3,
    "binary8p4": "float8_e4m3fnuz",
    "float7_e3m3": "float6_e3m2fn",
    "float4_e2m1b0": FP4,
    "float16_e6m9": "float16",
    "int3": "int2",
}
Wanted = Callable[[Case], bool]


@dataclass(frozen=True)
class Result:
    case: Case
    rates: dict[str, float]
    goal: float
    """The rate that the target asks of "ours"; 0 where it asks nothing."""
    label: str = field(default="")

    @property
    def score(self) -> float:
        return self.rates["ours"] / self.goal if self.goal else float("inf")

    @property
    def best_peer(self) -> float:
        return max(self.rates.get(name, 0) for name in peers.NAMES)


def _rates(case: Case, others: dict[str, Repeat], rounds: int = 15) -> dict[str, float]:
    seconds = race({"ours": case.cast(), **others}, rounds if case.count < LARGE else 7)
    overhead = peers.python_overhead(case, others)
    return {name: case.count / (s - overhead.get(name, 0)) / 1e9 for name, s in seconds.items()}


def _beside_peers(case: Case, times_peer: float, of_copy: float, rounds: int = 15) -> Result:
    case.fill()
    result = Result(case, _rates(case, {"copy": case.copy(), **peers.contenders(case)}, rounds), 0)
    peer = result.best_peer
    goal = max(min(times_peer * peer, of_copy * result.rates["copy"]), 0.95 * peer)
    return dataclasses.replace(result, goal=goal)


def _storages(source: str, target: str, count: int) -> list[Case]:
    """ml_dtypes pads sub-byte values, and so meets our padded cast."""
    case = Case(source, target, count)
    narrow = any(dtype.width_bits < 8 for dtype in case.dtypes)
    return [case, dataclasses.replace(case, storage="padded")] if narrow else [case]


def _listed(wanted: Wanted, count: int, times_peer: float, of_copy: float) -> Iterator[Result]:
    for pair in LISTED:
        for case in filter(wanted, _storages(*pair, count)):
            yield _beside_peers(case, times_peer, of_copy, 60)


def small(wanted: Wanted) -> Iterator[Result]:
    """Listed pairs, 64 Ki values: 3 times the best peer or 80% of copy, and 95% of any peer."""
    return _listed(wanted, SMALL, 3, 0.8)


def large(wanted: Wanted) -> Iterator[Result]:
    """Listed pairs, 32 Mi values: 3 times the best peer or 85% of copy."""
    return _listed(wanted, LARGE, 3, 0.85)


def avx2(wanted: Wanted) -> Iterator[Result]:
    """Listed pairs with both sides capped to AVX2: 2 times the best peer or 60% of copy."""
    return itertools.chain(*(_listed(wanted, count, 2, 0.6) for count in (SMALL, LARGE)))


def _beside_own(case: Case, other: Case, share: float) -> Result:
    """`share` of our rate for another case."""
    best = {"ours": 0.0, "base": 0.0}
    for _ in range(3):
        for name, each in (("ours", case), ("base", other)):
            each.fill()
            best[name] = max(best[name], _rates(each, {}, 20)["ours"])
    return Result(case, best, share * best["base"])


def _both_ways(wide: str, ours: str, base: str) -> tuple[tuple[Case, Case], ...]:
    return (Case(wide, ours), Case(wide, base)), (Case(ours, wide), Case(base, wide))


def _swaps(wanted: Wanted, ours: str, base: str, share: float) -> Iterator[Result]:
    for wide in ("float32", "bfloat16"):
        for case, other in _both_ways(wide, ours, base):
            if wanted(case):
                yield _beside_own(case, other, share)


def fp4(wanted: Wanted) -> Iterator[Result]:
    """To or from FP4: 80% of our rate for e4m3fn."""
    return _swaps(wanted, FP4, E4M3, 0.8)


def loaded(wanted: Wanted) -> Iterator[Result]:
    """A format loaded at run time: 80% of the nearest built-in one."""
    for ours, base in NEAREST_BUILTIN.items():
        yield from _swaps(wanted, ours, base, 0.8)


def stochastic(wanted: Wanted) -> Iterator[Result]:
    """Stochastic rounding: a third of the default rate."""
    targets = ("bfloat16", "float16", "tfloat32", E4M3, E5M2, "float6_e2m3fn", FP4, "int8", "int4")
    for source, target in itertools.product(("float32", "bfloat16"), targets):
        case = Case(source, target, rounding="stochastic")
        if source != target and wanted(case):
            yield _beside_own(case, Case(source, target), 1 / 3)


def pairs(wanted: Wanted) -> Iterator[Result]:
    """All pairs: 3 times the best peer or half of copy, and 95% of any peer."""
    for source, target in itertools.product(CASTABLE, repeat=2):
        for case in filter(wanted, _storages(source, target, SMALL)):
            result = _beside_peers(case, 3, 0.5, 5)
            yield result if result.score >= 1 else _beside_peers(case, 3, 0.5, 25)


def modes(wanted: Wanted) -> Iterator[Result]:
    """Each pair's slowest deterministic mode: a quarter of float32 to e4m3fn or half of copy."""
    base = Case("float32", E4M3)
    base.fill()
    floor = _rates(base, {}, 100)["ours"] / 4
    roundings = [name for name in MODES["rounding"] if name not in ("default", "stochastic")]
    overflows = [name for name in MODES["overflow"] if name != "default"]
    for source, target in itertools.product(CASTABLE, repeat=2):
        if not wanted(Case(source, target)):
            continue
        Case(source, target).fill()
        # Modes that run the same kernels take the same time, but for the scan of `error`.
        cases = [
            Case(source, target, SMALL, *mode) for mode in itertools.product(roundings, overflows)
        ]
        cases = [case for case in cases if case.overflow != "error" or case.succeeds()]
        distinct = {(case.kernel, case.overflow == "error"): case for case in cases if case.kernel}
        seconds = race({str(i): case.cast() for i, case in enumerate(distinct.values())}, 3)
        slowest = list(distinct.values())[int(max(seconds, key=seconds.__getitem__))]
        rates = _rates(slowest, {"copy": slowest.copy()}, 8)
        yield Result(slowest, rates, min(floor, rates["copy"] / 2))


def threads(wanted: Wanted) -> Iterator[Result]:
    """Two threads, 32 Mi values: 1.7 times one thread, or 85% of a two-thread copy."""
    for case in filter(wanted, (Case(*pair, LARGE, num_threads=2) for pair in LISTED)):
        case.fill()
        one = dataclasses.replace(case, num_threads=1)
        rates = _rates(case, {"base": one.cast(), "copy": case.copy()})
        yield Result(case, rates, min(1.7 * rates["base"], 0.85 * rates["copy"]))


def tiny(wanted: Wanted) -> Iterator[Result]:
    """16 values: within 8 times a call of memcpy."""
    for case in filter(wanted, (Case(*pair, 16) for pair in LISTED)):
        case.fill()
        rates = _rates(case, {"copy": case.copy()}, 40)
        yield Result(case, rates, rates["copy"] / 8)


def targets(wanted: Wanted) -> Iterator[Result]:
    """Common pairs on each SIMD target: 95% of the fastest lower one."""
    vectors = [name for name in TARGETS if name != "REFERENCE"]
    pairs = [(*pair, SMALL) for pair in itertools.permutations(COMMON, 2)]
    for case in filter(wanted, (Case(*x) for x in [*pairs, *((*pair, LARGE) for pair in LISTED)])):
        case.fill()
        casts = {name: dataclasses.replace(case, simd_target=name).cast() for name in vectors}
        seconds = race(casts, 25 if case.count < LARGE else 3)
        rates = [case.count / seconds[name] / 1e9 for name in vectors]
        for i, name in enumerate(vectors[:-1]):
            base = max(rates[i + 1 :])
            label = f"{name}, {'32 Mi' if case.count == LARGE else '64 Ki'}"
            yield Result(case, {"ours": rates[i], "base": base}, 0.95 * base, label)


def narrow(wanted: Wanted) -> Iterator[Result]:
    """16-bit floats to and from each float of up to 8 bits, beside our rate for e4m3fn."""
    for dtype in MODEL.dtypes:
        if dtype.kind != "float" or dtype.width_bits > 8:
            continue
        for wide in ("bfloat16", "float16"):
            for case, other in _both_ways(wide, dtype.name, E4M3):
                if wanted(case):
                    yield _beside_own(case, other, 0)


ROWS = {
    row.__name__: row
    for row in (
        small,
        large,
        avx2,
        targets,
        fp4,
        narrow,
        pairs,
        modes,
        stochastic,
        loaded,
        threads,
        tiny,
    )
}
