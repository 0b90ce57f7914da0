"""Measurements that need a new process: `python -m bench.probe NAME ARGUMENT...` prints one JSON object."""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import rewarp
from bench.cases import Case
from bench.contenders import with_rewarp
from bench.worker import fastest


def first_launches(*folders_and_sources: str) -> dict[str, float]:
    """For each case, the seconds by which loading this source and calling it take longer than a warm call."""
    seconds = {}
    for folder, source in zip(folders_and_sources[::2], folders_and_sources[1::2], strict=True):
        case = Case(Path(folder))
        arrays = case.filled(0)
        start = time.perf_counter()
        kernel = rewarp.load(source, spec=case.spec_file, substitute=False)
        kernel(**arrays)
        first = time.perf_counter()
        kernel(**arrays)
        seconds[case.name] = (first - start) - (time.perf_counter() - first)
    return seconds


def first_call(folder: str, n: str) -> dict[str, float]:
    """With that value of the symbol `n`. Reading the source does not count."""
    case = Case(Path(folder))
    case.symbols["n"] = int(n)
    launch = with_rewarp(case, case.filled(1), substitute=True).launch
    start = time.perf_counter()
    launch()
    return {"seconds": time.perf_counter() - start}


def footprint(folder: str, factor: str) -> dict[str, float]:
    """With the symbol `n` multiplied: the best time, and the most that this process held beyond the tensors."""
    case = Case(Path(folder))
    case.symbols["n"] *= int(factor)
    arrays = case.filled(1)
    launch = with_rewarp(case, arrays).launch
    seconds = min(fastest(launch) for _ in range(5))
    # getrusage would also count what the parent held when it forked.
    (peak,) = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return {"seconds": seconds, "bytes": int(peak) * 1024 - sum(array.nbytes for array in arrays.values())}


if __name__ == "__main__":
    probes: dict[str, Callable[..., dict[str, float]]] = {
        "first_launches": first_launches,
        "first_call": first_call,
        "footprint": footprint,
    }
    print(json.dumps(probes[sys.argv[1]](*sys.argv[2:])))
