"""The part of the report in which kernels may be replaced by proved equivalents."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.cases import cases_in
from bench.figures import Figure, number
from bench.race import entrants, race
from bench.races import summarise
from bench.solo import KERNELS, MATRIX_PRODUCTS, run_probe

EDGE = 2048
TURNS = 3


def against_torch(peers: Path) -> Iterator[Figure]:
    ratios: dict[str, float | None] = {}
    for case in cases_in(KERNELS):
        pythons = entrants(case, ["torch"], peers)
        if "torch" in pythons:
            print(f"  {case.name}", file=sys.stderr)
            seconds = race(case, {"rewarp+": pythons["rewarp"], "torch": pythons["torch"]})
            ratios[case.name] = seconds["torch"] / seconds["rewarp+"] if len(seconds) == 2 else None
    mean, worst, kernel = summarise(ratios)
    name = "`bench/kernels` with substitution against PyTorch"
    yield Figure(f"{name}, geometric mean", mean, "at least", 1.2, "x", f"{len(ratios)} kernels")
    yield Figure(f"{name}, worst", worst, "at least", 0.8, "x", kernel)


def first_call() -> Iterator[Figure]:
    def milliseconds(name: str, substitute: str) -> float:
        with tempfile.TemporaryDirectory() as cache:
            environment = {"REWARP_CACHE_DIR": cache, "REWARP_SUBSTITUTE": substitute}
            return run_probe("first_call", KERNELS / name, str(EDGE), **environment)["seconds"] * 1e3

    for name in MATRIX_PRODUCTS:
        turns = [(milliseconds(name, "1"), milliseconds(name, "0")) for _ in range(TURNS)]
        on, off = map(min, zip(*turns, strict=True))
        title = f"first call of {name} at {EDGE} cubed, with substitution over without"
        yield Figure(title, on / off, "at most", 1, "x", f"{number(on)} ms and {number(off)} ms")
