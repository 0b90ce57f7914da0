"""The parts of the report in which rewarp races its peers."""

import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.cases import Case, cases_in
from bench.figures import Figure, number, table
from bench.race import ROOT, entrants, race, speedup

OPENCL = ("intel", "pocl")
TITLES = {"rewarp": "rewarp", "intel": "Intel", "pocl": "PoCL", "torch": "PyTorch"}


@dataclass(frozen=True)
class Suite:
    name: str
    seconds: dict[str, dict[str, float]]
    """By kernel, then by contender."""
    over_opencl: dict[str, float | None]
    """By kernel; None where a contender failed."""
    over_torch: dict[str, float | None]
    """The same for those that have an operator, matrix products aside."""

    def figures(self) -> Iterator[Figure]:
        mean, worst, kernel = summarise(self.over_opencl)
        name = f"`{self.name}` against the faster OpenCL runtime"
        yield Figure(f"{name}, geometric mean", mean, "at least", 3.5, "x", f"{len(self.over_opencl)} kernels")
        yield Figure(f"{name}, worst", worst, "at least", 0.9, "x", kernel)
        if self.over_torch:
            mean, worst, kernel = summarise(self.over_torch)
            name = f"`{self.name}` against PyTorch, matrix products aside"
            yield Figure(f"{name}, geometric mean", mean, "above", 1, "x", f"{len(self.over_torch)} kernels")
            yield Figure(f"{name}, worst", worst, "at least", 0.5, "x", kernel)

    def table(self) -> str:
        timed = [name for name in TITLES if any(name in times for times in self.seconds.values())]
        ratios = {"x OpenCL": self.over_opencl} | ({"x PyTorch": self.over_torch} if self.over_torch else {})
        rows = [
            [kernel]
            + [number(times[name] * 1e3 if name in times else None) for name in timed]
            + [number(column.get(kernel)) for column in ratios.values()]
            for kernel, times in self.seconds.items()
        ]
        return table([f"`{self.name}`, best ms", *(TITLES[name] for name in timed), *ratios], rows)


def is_matrix_product(case: Case) -> bool:
    return case.name.startswith("sgemm")


def summarise(ratios: dict[str, float | None]) -> tuple[float | None, float | None, str]:
    """The geometric mean, the worst ratio and its kernel. One failure leaves neither figure."""
    measured = {kernel: ratio for kernel, ratio in ratios.items() if ratio is not None}
    if failed := [kernel for kernel in ratios if kernel not in measured]:
        return None, None, ", ".join(failed)
    worst = min(measured, key=measured.__getitem__)
    return statistics.geometric_mean(measured.values()), measured[worst], worst


def race_suite(name: str, peers: Path) -> Suite:
    suite = Suite(f"bench/{name}", {}, {}, {})
    for case in cases_in(ROOT / suite.name):
        print(f"  {case.name}", file=sys.stderr)
        entered = entrants(case, [*OPENCL, "torch"], peers)
        seconds = suite.seconds[case.name] = race(case, entered)
        suite.over_opencl[case.name] = speedup(seconds, OPENCL)
        if "torch" in entered and not is_matrix_product(case):
            suite.over_torch[case.name] = speedup(seconds, ["torch"])
    return suite


def empty_launch(peers: Path) -> Figure:
    case = Case(ROOT / "bench/overheads/empty")
    micros = {name: seconds * 1e6 for name, seconds in race(case, entrants(case, ["intel"], peers)).items()}
    ours = micros.get("rewarp") if "intel" in micros else None
    return Figure(
        "an empty launch from Python, against Intel's runtime", ours, "at most", micros.get("intel", 0), " µs"
    )
