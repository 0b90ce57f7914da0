"""The parts of the report that need no peer."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.cases import Case, cases_in
from bench.figures import Figure, number
from bench.race import ROOT

COMMAND = Path(sys.executable).with_name("rewarp")
KERNELS = ROOT / "bench/kernels"
MATRIX_PRODUCTS = ("sgemm_naive", "sgemm_tiled")
COMPUTE_BOUND = (*MATRIX_PRODUCTS, "nbody", "mandelbrot")
SCALED = ("saxpy", "tree_reduce")  # One without barriers and one with.


def answer_of(*command: str | Path, **environment: str) -> Any:
    done = subprocess.run(command, cwd=ROOT, env=os.environ | environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def run_command(verb: str, folder: Path, *flags: str | Path, **environment: str) -> Any:
    return answer_of(
        COMMAND, verb, folder / "kernel.cu", "--spec", folder / "spec.yaml", "--json", *flags, **environment
    )


def run_probe(*arguments: str | Path, **environment: str) -> dict[str, float]:
    return dict(answer_of(sys.executable, "-m", "bench.probe", *arguments, **environment))


def run_program(folder: str, target: str, *arguments: str | Path) -> list[float]:
    """Builds a program of bench/`folder`, and returns the numbers that it prints."""
    build = ROOT / "build"
    subprocess.check_output(["cmake", "--build", build, "--target", target])
    return [float(word) for word in subprocess.check_output([build / "bench" / folder / target, *arguments]).split()]


def describe_machine() -> str:
    report = run_command("bench", ROOT / "bench/overheads/empty", "--no-session", "--repeat=1", "--remeasure")
    limits = report["limits"]
    return (
        f"Measured on {report['executed_on']}, which reaches {limits['gigaflops']:.0f} GFLOP/s with "
        f"{limits['instructions']}, {limits['read_gigabytes_per_second']:.0f} GB/s reading and "
        f"{limits['copy_gigabytes_per_second']:.0f} GB/s in a streaming copy."
    )


def time_own_code(name: str, *flags: str, **environment: str) -> Any:
    return run_command("bench", KERNELS / name, "--no-session", "--no-substitute", *flags, **environment)


def share_of_peak() -> Iterator[Figure]:
    reports = {name: time_own_code(name, "--remeasure") for name in MATRIX_PRODUCTS}
    peak = max(report["limits"]["gigaflops"] for report in reports.values())
    for name, report in reports.items():
        # The command's own count includes what a kernel spends on padding its tiles.
        rate = 2 * Case(KERNELS / name).symbols["n"] ** 3 / report["best_seconds"] / 1e9
        detail = f"{rate:.0f} of {peak:.0f} GFLOP/s"
        yield Figure(f"{name}, share of the FMA peak", 100 * rate / peak, "at least", 35, "%", detail)


def two_cores() -> Iterator[Figure]:
    for name in COMPUTE_BOUND:
        one, two = (time_own_code(name, REWARP_THREADS=count) for count in "12")
        yield Figure(f"{name}, two cores against one", one["best_seconds"] / two["best_seconds"], "at least", 1.8, "x")


def first_launch() -> Iterator[Figure]:
    cases = cases_in(KERNELS, ROOT / "bench/varied")

    def figure(origin: str, sources: list[Path], cache: Path, target: float) -> Figure:
        pairs = [path for case, source in zip(cases, sources, strict=True) for path in (case.source.parent, source)]
        seconds = run_probe("first_launches", *pairs, REWARP_CACHE_DIR=str(cache))
        worst = max(seconds, key=seconds.__getitem__)
        detail = f"{worst}; median {number(statistics.median(seconds.values()) * 1e3)} ms"
        name = f"first launch from {origin}, worst of {len(cases)}"
        return Figure(name, seconds[worst] * 1e3, "at most", target, " ms", detail)

    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        sources = [case.source for case in cases]
        programs = [Path(scratch, f"{case.name}.rir") for case in cases]
        yield figure("source", sources, cache, 1000)
        for source, program in zip(sources, programs, strict=True):
            run_command("emit", source.parent, "--to=ir", "-O0", "-o", program, REWARP_CACHE_DIR=str(cache))
        yield figure("a Program", programs, Path(scratch, "another cache"), 200)
        yield figure("the cache", sources, cache, 20)


def scaling() -> Iterator[Figure]:
    for name in SCALED:
        small, large = (run_probe("footprint", KERNELS / name, factor) for factor in ("1", "10"))
        detail = f"{number(small['bytes'] / 1e6)} MB at its own size"
        memory = f"{name} at ten times the grid, memory beyond the tensors, Python included"
        yield Figure(memory, max(small["bytes"], large["bytes"]) / 1e6, "at most", 64, " MB", detail)
        # Linear, with a fifth to spare for the caches, which hold more of the smaller tensors.
        yield Figure(f"{name} at ten times the grid, time", large["seconds"] / small["seconds"], "at most", 12, "x")


def cold_run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        run_command("run", ROOT / "bench/overheads/add", "--session-root", scratch, REWARP_CACHE_DIR=scratch)
        yield Figure("`rewarp run` on a million-element add, cold", time.perf_counter() - start, "at most", 3, " s")
