"""What the packed ABI's checks add to a call."""

from collections.abc import Iterator

from bench.figures import Figure, number
from bench.race import ROOT
from bench.solo import run_program


def three_tensors() -> Iterator[Figure]:
    checked, unchecked = run_program("overheads", "bench_checks", ROOT / "bench/overheads/add/spec.yaml")
    detail = f"{number(checked)} ns and {number(unchecked)} ns"
    yield Figure("time that the checks add to a three-tensor call", checked - unchecked, "at most", 100, " ns", detail)
