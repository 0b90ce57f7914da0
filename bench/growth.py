"""How the compiler's time and memory grow with the kernel."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from bench.figures import Figure
from bench.solo import COMMAND

SCALES = (1, 10, 100)
# Several of LLVM's passes are quadratic, which shows beyond that.
LARGEST_FOR_LLVM = 10
SPEC = """
launch: {grid: [4], block: [64]}
symbols: {n: 256}
tensors:
  x: {dtype: float32, shape: [65536], access: read}
  y: {dtype: float32, shape: [256], access: write}
"""
STAGES = {
    "import": "emit kernel.cu --to=bytecode -O0 -o imported.rwp",
    "optimise": "emit imported.rwp --to=bytecode -o optimised.rwp",
    "prove": "info imported.rwp --spec=spec.yaml --entry=k0 --no-session",
    "CPU code": "emit imported.rwp --spec=spec.yaml --entry=k0 --to=asm -o kernel.s",
}
# A process starts with the peak memory of the one that spawns it, so that one must be small.
METER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
sys.exit(status != 0)
"""


def repeat(count: int, line: str) -> str:
    """`line` that many times, with its number for each #."""
    return "".join(line.replace("#", str(index)) + "\n" for index in range(count))


def kernel(body: str, name: str = "k0") -> str:
    return (
        f"__global__ void {name}(const float* x, float* y, int n) {{\n"
        f"int t = threadIdx.x, i = blockIdx.x * blockDim.x + t; float a = x[i];\n{body}y[i] = a; }}"
    )


def live_values(count: int) -> str:
    return kernel(
        repeat(count, "float v# = x[i + #];")
        + f"for (int j = 0; j < n; ++j) {{\n{repeat(count, 'v# = v# * a + x[j + #];')}}}\n"
        + repeat(count, "a += v#;")
    )


def barriers(count: int) -> str:
    step = "s[t] = a; __syncthreads(); a = a * x[#] + s[(t + #) % 64]; __syncthreads();"
    return kernel("__shared__ float s[64];\n" + repeat(count // 2, step))


def calls(count: int) -> str:
    functions = repeat(count, "__device__ float f#(float a, const float* x) { return a * x[#] + fmaxf(a, #); }")
    return functions + kernel(repeat(count, "a = f#(a, x);"))


# How many of each a usual kernel has, and the source with any number of them.
KINDS: dict[str, tuple[int, Callable[[int], str]]] = {
    "statements": (50, lambda count: kernel(repeat(count, "a = a * x[i + #] + #.5f;"))),
    "barriers": (4, barriers),
    "loops": (4, lambda count: kernel(repeat(count, "for (int j = t; j < n; j += 64) a = a * x[j + #] + 1;"))),
    "branches": (10, lambda count: kernel(repeat(count, "if (a > #) a = a * x[i + #]; else y[i] = a;"))),
    "early returns": (4, lambda count: kernel(repeat(count, "a += x[i + #]; if (a > # + 9) return;"))),
    "live values": (16, live_values),
    "calls": (10, calls),
    "kernels": (4, lambda count: repeat(count, kernel("for (int j = 0; j < n; ++j) a = a * x[j] + #;\n", "k#"))),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    """Of the processor, in the command and all its children."""
    bytes: float
    """The peak of the largest of them."""


def measure(source: str, folder: Path, scale: int = 1) -> dict[str, Cost]:
    (folder / "kernel.cu").write_text(source)
    (folder / "spec.yaml").write_text(SPEC)
    environment = os.environ | {"REWARP_CACHE_DIR": str(folder / "cache")}
    costs = {}
    for stage, words in STAGES.items():
        if stage == "CPU code" and scale > LARGEST_FOR_LLVM:
            continue
        command: list[str | Path] = [sys.executable, "-IS", "-c", METER, COMMAND, *words.split()]
        printed = subprocess.check_output(command, cwd=folder, env=environment, stderr=subprocess.STDOUT)
        costs[stage] = Cost(*map(float, printed.splitlines()[-1].split()))
    return costs


def figures(kinds: Iterable[str] = KINDS) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        measure(kernel(""), Path(scratch))  # Precompiles the headers.
        for kind in kinds:
            usual, source = KINDS[kind]
            runs = [measure(source(usual * scale), Path(scratch), scale) for scale in SCALES]
            for stage in STAGES:
                costs = [run[stage] for run in runs if stage in run]
                growth = max(max(b.seconds / a.seconds, b.bytes / a.bytes) for a, b in pairwise(costs))
                seconds = ", ".join(f"{cost.seconds:.2f}" for cost in costs)
                megabytes = ", ".join(f"{cost.bytes / 1e6:.0f}" for cost in costs)
                name = f"{stage}, most growth of time or memory with ten times the {kind}"
                # Linear, with half to spare for the caches.
                yield Figure(name, growth, "at most", 15, "x", f"{seconds} s; {megabytes} MB")
