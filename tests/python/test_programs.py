"""Builds each of tests/programs with `rewarp cc` and runs it. A program checks itself, and prints PASS last.

Its first line may be `// flags: ...`, for the build.
"""

import shlex
import subprocess
from pathlib import Path

import pytest

PROGRAMS = sorted((Path(__file__).resolve().parents[1] / "programs").glob("*.cu"))
# These take many seconds to build.
SLOW = {"cub_algorithms", "cub_device_thrust", "libcudacxx", "thrust_in_kernel"}


def flags_of(source):
    first = source.read_text().partition("\n")[0]
    return shlex.split(first.removeprefix("// flags:")) if first.startswith("// flags:") else []


@pytest.mark.parametrize(
    "source", [pytest.param(path, id=path.stem, marks=[pytest.mark.slow] * (path.stem in SLOW)) for path in PROGRAMS]
)
def test_program(rewarp, source):
    built = rewarp("cc", "-std=c++17", "-arch=sm_80", source, "-o", "program", *flags_of(source))
    assert built.status == 0, built.stderr
    done = subprocess.run(["./program"], cwd=rewarp.folder, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["PASS"]), done.stdout + done.stderr
