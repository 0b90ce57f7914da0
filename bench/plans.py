"""What fusing a chain of elementwise kernels gains."""

import subprocess
from collections.abc import Iterator

from bench.figures import Figure, number
from bench.race import ROOT


def fused_chain(elements: int = 1 << 25) -> Iterator[Figure]:
    command = [ROOT / "build/bench/fusion_chain", ROOT / "bench/fusion/chain.cu"]
    output = subprocess.run([*command, str(elements)], stdout=subprocess.PIPE, check=True).stdout
    fused, unfused = map(float, output.split())
    detail = f"{number(fused * 1e3)} ms and {number(unfused * 1e3)} ms"
    yield Figure("four elementwise kernels, speed fused over unfused", unfused / fused, "at least", 2, "x", detail)
