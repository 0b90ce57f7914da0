"""What the tests of the PTX back end share."""

import importlib.metadata
import os
import re
import subprocess
from collections import namedtuple
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
ARCHITECTURES = ["sm_60", "sm_70", "sm_75", "sm_80", "sm_86", "sm_89", "sm_90"]
MODEL = ["--backend", "ptx", "--ptx-device", "model", "--no-session"]

Instruction = namedtuple("Instruction", ["line", "guarded", "name", "operands"])


def assemble(path):
    """CUDA 12's ptxas, which still knows sm_60 and sm_70, must take the file without a word."""
    ptxas = importlib.metadata.distribution("nvidia-cuda-nvcc-cu12").locate_file("nvidia/cuda_nvcc/bin/ptxas")
    arch = re.search(r"^\.target (\w+)", path.read_text(), re.MULTILINE)[1]
    command = [ptxas, "-O1", f"-arch={arch}", path, "-o", os.devnull]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, ""), path


def instructions(text):
    """Each in order, with the source line that the last .loc gave."""
    found, line = [], 0
    for row in text.splitlines():
        if located := re.match(r"\s*\.loc\s+\d+ (\d+)", row):
            line = int(located[1])
        elif parts := re.fullmatch(r"\s*(@!?%p\d+ )?([a-z][\w.]*)\s*(.*);", row):
            found.append(Instruction(line, bool(parts[1]), parts[2], parts[3]))
    return found


def bytes_moved(instruction):
    if instruction.name.startswith("cp.async"):
        return int(instruction.operands.split(", ")[2])
    vector, bits = re.search(r"(?:\.v(\d))?\.[a-z]+(\d+)$", instruction.name).groups()
    return int(vector or 1) * int(bits) // 8
