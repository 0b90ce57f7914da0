"""Extensions under `rewarp patch`: released kernels beside their fallbacks, and the time to build and load."""

import uuid
from collections.abc import Iterator
from typing import Any

from bench.figures import Figure, number
from bench.race import ROOT
from bench.solo import COMMAND, answer_of

ENVIRONMENT = ROOT / ".venv/packages"
PYTHON = ENVIRONMENT / "bin/python"
BUILDS = 3


def run_probe(*arguments: str) -> Any:
    probe = ("-m", "bench.torch_probe", *arguments)
    return answer_of(COMMAND, "patch", "--no-session", PYTHON, *probe, REWARP_CACHE_DIR=str(ENVIRONMENT / "cache"))


def against_fallbacks() -> Iterator[Figure]:
    for name, (ours, theirs) in run_probe("operators").items():
        detail = f"{number(1e3 * ours)} ms and {number(1e3 * theirs)} ms"
        yield Figure(f"{name}, against its PyTorch fallback", theirs / ours, "at least", 3, "x", detail)


def small_extension() -> Iterator[Figure]:
    # No cache has seen these sources. The first may also have to precompile the headers.
    marks = [uuid.uuid4().hex for _ in range(BUILDS)]
    build, load = (min(run_probe("load", mark) for mark in marks) for _ in range(2))
    yield Figure("a small extension's build, with PyTorch's headers precompiled", build, "at most", 20, " s")
    yield Figure("a small extension's load from the cache", load, "at most", 1, " s")


def figures() -> Iterator[Figure]:
    if not PYTHON.exists():
        yield Figure("`torch`, failures", None, "at most", 0, detail="run `make real-packages`")
        return
    yield from against_fallbacks()
    yield from small_extension()
