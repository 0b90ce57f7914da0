"""What the packed ABI's checks add to a call."""

import subprocess
from collections.abc import Iterator

from bench.figures import Figure, number
from bench.race import ROOT
from bench.solo import COMMAND


def three_tensors() -> Iterator[Figure]:
    build = COMMAND.resolve().parents[1]
    subprocess.check_output(["cmake", "--build", build, "--target", "bench_checks"])
    times = subprocess.check_output([build / "bench/overheads/bench_checks", ROOT / "bench/overheads/add/spec.yaml"])
    checked, unchecked = map(float, times.split())
    detail = f"{number(checked)} ns and {number(unchecked)} ns"
    yield Figure("time that the checks add to a three-tensor call", checked - unchecked, "at most", 100, " ns", detail)
