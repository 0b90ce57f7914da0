"""What fusing a chain of elementwise kernels gains."""

from collections.abc import Iterator

from bench.figures import Figure, number
from bench.race import ROOT
from bench.solo import run_program


def fused_chain(elements: int = 1 << 25) -> Iterator[Figure]:
    fused, unfused = run_program("fusion", "bench_fusion", ROOT / "bench/fusion/chain.cu", str(elements))
    detail = f"{number(fused * 1e3)} ms and {number(unfused * 1e3)} ms"
    yield Figure("four elementwise kernels, speed fused over unfused", unfused / fused, "at least", 2, "x", detail)
