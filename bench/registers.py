"""Compares the registers and spills that ptxas gives rewarp's PTX with those that it gives nvcc's.

    python -m bench.registers [FOLDER...] [--arch sm_80 sm_90]

One ptxas, that of the nvcc on the PATH, assembles both. It fails on a spill that nvcc's code does not have, or on more
than 1.2 times nvcc's registers.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.cases import Case, cases_in

ROOT = Path(__file__).resolve().parents[1]
COMMAND = os.environ.get("REWARP", str(ROOT / ".venv/bin/rewarp"))
MOST_REGISTERS = 1.2


@dataclass
class Usage:
    registers: int
    spilled: int  # Bytes that are stored or loaded.


def assemble(ptx: Path, arch: str) -> Usage:
    command = ["ptxas", "-v", f"-arch={arch}", str(ptx), "-o", os.devnull]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    (registers,) = re.findall(r"Used (\d+) registers", report)
    return Usage(int(registers), sum(map(int, re.findall(r"(\d+) bytes spill", report))))


def measure(case: Case, arch: str, scratch: Path) -> tuple[Usage, Usage]:
    """rewarp's, for the spec's launch, and nvcc's."""
    own, other = scratch / "rewarp.ptx", scratch / "nvcc.ptx"
    flags = ["--spec", str(case.spec_file), "--to", "ptx", "--arch", arch, "--no-substitute", "-o", str(own)]
    subprocess.run([COMMAND, "emit", str(case.source), *flags], check=True)
    subprocess.run(["nvcc", "-O3", "-ptx", f"-arch={arch}", str(case.source), "-o", str(other)], check=True)
    return assemble(own, arch), assemble(other, arch)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, default=[ROOT / "bench/kernels"])
    parser.add_argument("--arch", nargs="+", default=["sm_80", "sm_90"])
    options = parser.parse_args()
    cases = cases_in(*options.folders)
    if not cases:
        parser.error("there is no case in those folders")

    print(f"{'rewarp / nvcc':22}" + "".join(f"{arch:>26}" for arch in options.arch))
    ratios, failures = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases:
            line = f"{case.name:22}"
            for arch in options.arch:
                own, other = measure(case, arch, Path(scratch))
                ratios.append(own.registers / other.registers)
                fails = ratios[-1] > MOST_REGISTERS or (own.spilled > 0 and other.spilled == 0)
                failures += fails
                spills = f", spills {own.spilled} / {other.spilled}" if own.spilled or other.spilled else ""
                line += f"{'FAILS ' * fails}{own.registers} / {other.registers}{spills}".rjust(26)
            print(line, flush=True)
    mean = math.exp(sum(map(math.log, ratios)) / len(ratios))
    print(f"registers: {mean:.2f} times nvcc's in the geometric mean, from {min(ratios):.2f} to {max(ratios):.2f}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
