"""Runs one contender on one case, in a process of its own: `python -m bench.worker CONTENDER CASE DATA`.

Each line of input, "check" or "time", gets one line in answer. A failure ends the process.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.cases import Arrays, Case
from bench.contenders import CONTENDERS

SECONDS_A_TURN = 0.08
CUDA_MALLOC_ALIGNMENT = 256


def aligned_like(array: np.ndarray) -> np.ndarray:
    raw = np.zeros(array.nbytes + CUDA_MALLOC_ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % CUDA_MALLOC_ALIGNMENT
    return raw[start : start + array.nbytes].view(array.dtype).reshape(array.shape)


def mapped(folder: Path) -> Arrays:
    return {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in folder.iterdir()}


def fastest(launch: Callable[[], object]) -> float:
    samples: list[float] = []
    end = time.perf_counter() + SECONDS_A_TURN
    while (start := time.perf_counter()) < end or len(samples) < 2:
        launch()
        samples.append(time.perf_counter() - start)
    return min(samples)


def serve(contender: str, folder: Path, data: Path) -> None:
    # A driver may print, and that must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    case = Case(folder)
    before, after = mapped(data / "before"), mapped(data / "after")
    arrays = {name: aligned_like(array) for name, array in before.items()}
    prepared = CONTENDERS[contender](case, arrays)
    for request in sys.stdin:
        if request.strip() == "time":
            print(fastest(prepared.launch), file=answers)
            continue
        for name, array in arrays.items():
            array[...] = before[name]
        prepared.launch_on_host_arrays()
        case.check(arrays, after)
        print("right", file=answers)


if __name__ == "__main__":
    serve(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
