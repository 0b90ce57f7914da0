"""Times rewarp beside the OpenCL CPU runtimes and PyTorch, on the same kernels, in one run.

Contenders take turns, so that a drift in the machine's speed touches all alike. A time counts only if the contender's
output matches NumPy's both before and after it is timed.
"""

import argparse
import os
import select
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from bench.cases import Case, cases_in
from bench.contenders import CONTENDERS

ROOT = Path(__file__).resolve().parents[1]
TURNS = 3
PATIENCE_SECONDS = 300
SETTLING_SECONDS = 0.03  # Some runtimes' threads spin for a while after a launch.


class Worker:
    """A process of bench.worker."""

    def __init__(self, python: Path, *arguments: str | Path) -> None:
        self._process = subprocess.Popen(
            [python, "-W", "ignore", "-m", "bench.worker", *arguments],
            cwd=ROOT,
            env=os.environ | {"PYOPENCL_NO_CACHE": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )

    def ask(self, request: str) -> bytes:
        """Empty if the process has failed or hangs."""
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{request}\n".encode())
        answered, _, _ = select.select([self._process.stdout], [], [], PATIENCE_SECONDS)
        return self._process.stdout.readline() if answered else b""

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def race(case: Case, pythons: dict[str, Path]) -> dict[str, float]:
    """The seconds of the fastest launch of each contender that does not fail."""
    with tempfile.TemporaryDirectory() as data, ExitStack() as stack:
        for name, arrays in zip(("before", "after"), case.make_data(), strict=True):
            Path(data, name).mkdir()
            for tensor, array in arrays.items():
                np.save(Path(data, name, tensor), array)
        workers = {name: Worker(python, name, case.source.parent, data) for name, python in pythons.items()}
        for worker in workers.values():
            stack.callback(worker.stop)

        times: dict[str, list[float]] = {name: [] for name in workers}
        for request in ["check", *["time"] * TURNS, "check"]:
            for name in list(times):
                time.sleep(SETTLING_SECONDS)
                if not (answer := workers[name].ask(request)):
                    print(f"{case.name}: {name} failed", file=sys.stderr)
                    workers[name].stop()
                    del times[name]
                elif request == "time":
                    times[name].append(float(answer))
    return {name: min(samples) for name, samples in times.items()}


def entrants(case: Case, peers: Iterable[str], environment: Path, judged: str = "rewarp") -> dict[str, Path]:
    """The Python of rewarp, and of each of these peers that can do the case's job."""
    able = [name for name in peers if name != "torch" or "with_torch" in case.reference]
    return {judged: Path(sys.executable)} | dict.fromkeys(able, environment.resolve() / "bin/python")


def speedup(seconds: dict[str, float], marks: Collection[str], judged: str = "rewarp") -> float | None:
    """The time of the fastest of `marks` over rewarp's. None if any of them failed."""
    if not {judged, *marks} <= seconds.keys():
        return None
    return min(seconds[name] for name in marks) / seconds[judged]


def add_peers_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peers", type=Path, default=ROOT / ".venv/peers", help="the peers' conda environment")


def require_peers(parser: argparse.ArgumentParser, environment: Path) -> None:
    if not (environment / "bin/python").exists():
        parser.error(f"{environment} holds no Python: run `make setup` with micromamba on the PATH, or give --peers")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.race", description=__doc__)
    peers = [name for name in CONTENDERS if not name.startswith("rewarp")]
    parser.add_argument("folders", nargs="*", type=Path, default=[ROOT / "bench/kernels"], help="where the cases are")
    own = [name for name in CONTENDERS if name not in peers]
    parser.add_argument("--judge", choices=own, default="rewarp", help="rewarp+ substitutes")
    parser.add_argument(
        "--against", nargs="+", choices=peers, default=["intel", "pocl"], help="the fastest is the mark"
    )
    parser.add_argument("--also", nargs="*", choices=peers, default=["torch"], help="timed, but no part of the mark")
    add_peers_option(parser)
    parser.add_argument("--mean", type=float, default=0, help="fail below this geometric mean of mark / rewarp")
    parser.add_argument("--worst", type=float, default=0, help="fail if any kernel's ratio is below this")
    options = parser.parse_args()
    require_peers(parser, options.peers)
    return options


def main() -> int:
    options = parse_options()
    names = list(dict.fromkeys([options.judge, *options.against, *options.also]))

    print(f"{'best ms':20}", *(f"{name:>13}" for name in [*names, "ratio"]))
    ratios, failed = {}, []
    for case in cases_in(*options.folders):
        entered = entrants(case, names[1:], options.peers, options.judge)
        marks = entered.keys() & options.against
        if not marks:
            continue
        seconds = race(case, entered)
        if ratio := speedup(seconds, marks, options.judge):
            ratios[case.name] = ratio
        else:
            failed.append(case.name)
        cells = [seconds[name] * 1e3 if name in seconds else None for name in names] + [ratio]
        print(f"{case.name:20}", *(f"{'-':>13}" if cell is None else f"{cell:13.2f}" for cell in cells), flush=True)

    if not ratios:
        print("nothing could be compared")
        return 1
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    print(f"{mean:.2f}x the fastest of {', '.join(options.against)} over {len(ratios)} kernels")
    print(f"worst: {worst}, {ratios[worst]:.2f}x; failed: {', '.join(failed) or 'none'}")
    return int(bool(failed) or mean < options.mean or ratios[worst] < options.worst)


if __name__ == "__main__":
    sys.exit(main())
