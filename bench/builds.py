"""How long whole programs take to build, beside NVIDIA's compiler."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.figures import Figure, number
from bench.race import ROOT
from bench.solo import COMMAND

ROUNDS = 5


def seconds_to_build(compiler: list[str | Path], scratch: Path, cache: Path) -> float:
    command = [*compiler, "-O2", "-arch=sm_80", ROOT / "bench/overheads/program.cu", "-o", scratch / "program"]
    environment = os.environ | {"REWARP_CACHE_DIR": str(cache)}
    start = time.perf_counter()
    subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - start


def small_program() -> Iterator[Figure]:
    name = "`rewarp cc` on a small program{}, time over nvcc's"
    nvcc = shutil.which("nvcc")
    if nvcc is None:
        yield Figure(name.format(""), None, "at most", 1, "x", "nvcc is not on the PATH")
        return
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        rounds = [
            (
                seconds_to_build([nvcc], scratch, scratch),
                seconds_to_build([COMMAND, "cc"], scratch, scratch / "cache"),
                seconds_to_build([COMMAND, "cc"], scratch, scratch / f"empty {round_}"),
            )
            for round_ in range(ROUNDS)
        ]
    theirs, warm, cold = (min(times) for times in zip(*rounds, strict=True))
    for case, ours in (("", warm), (" with an empty cache", cold)):
        yield Figure(name.format(case), ours / theirs, "at most", 1, "x", f"{number(ours)} s and {number(theirs)} s")
