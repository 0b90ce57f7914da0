"""How the command finds, runs and outlives its compiler, in a prefix whose compiler a test may replace."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCE = "__global__ void fill(int* y) { y[threadIdx.x] = 7; }"
SPEC = {
    "version": 1,
    "source": {"files": ["kernel.cu"]},
    "launch": {"grid": [1], "block": [32]},
    "tensors": {"y": {"dtype": "int32", "shape": [32], "access": "write"}},
}


class Prefix:
    def __init__(self, rewarp):
        self.folder = rewarp.folder
        self.arguments = rewarp.write(SOURCE, SPEC)
        built = rewarp.command.resolve().parents[1]
        self.real_compiler = built / "libexec/rewarp/rewarp-compile"
        self.root = self.folder / "a prefix"
        for name in ("bin", "libexec/rewarp"):
            (self.root / name).mkdir(parents=True)
        (self.root / "share").symlink_to(built / "share")
        shutil.copy(rewarp.command, self.root / "bin/rewarp")

    def set_compiler(self, script):
        path = self.root / "libexec/rewarp/rewarp-compile"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def run(self):
        command = [self.root / "bin/rewarp", "run", *self.arguments, "--json"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        return done.returncode, json.loads(done.stdout)


@pytest.fixture
def prefix(rewarp):
    return Prefix(rewarp)


def test_a_warm_run_starts_no_compiler_until_it_changes(prefix):
    log = prefix.folder / "calls"
    script = f'echo "$1" >> calls; exec {shlex.quote(str(prefix.real_compiler))} "$@"'

    def calls():
        log.write_text("")
        assert prefix.run()[0] == 0
        return set(log.read_text().split())

    prefix.set_compiler(script)
    assert calls() == {"cuda", "cpu"}
    assert calls() == set()
    prefix.set_compiler(f"{script} # a new release")
    assert calls() == {"cuda", "cpu"}


def test_a_crash_of_the_compiler_is_a_bug_report(prefix):
    prefix.set_compiler("echo last words >&2; kill -KILL $$")
    status, report = prefix.run()
    assert status == 4
    assert "signal 9" in report["diagnostics"][0]["message"]
    assert "last words" in report["diagnostics"][0]["message"]


def test_a_missing_compiler_is_named(prefix):
    status, report = prefix.run()
    assert status == 3
    assert "rewarp-compile" in report["diagnostics"][0]["message"]


@pytest.mark.slow
def test_pip_installs_the_command_and_the_package(rewarp):
    arguments = rewarp.write(SOURCE, SPEC)
    scripts = rewarp.folder / "venv/bin"
    subprocess.run([sys.executable, "-m", "venv", scripts.parent], check=True)
    subprocess.run([scripts / "pip", "install", ROOT, "numpy"], check=True)

    program = """if True:
        import numpy, rewarp
        y = numpy.zeros(32, "int32")
        rewarp.load("kernel.cu", spec="spec.yaml")(y=y)
        assert (y == 7).all()
    """
    for number, command in enumerate([[scripts / "rewarp", "run", *arguments], [scripts / "python", "-c", program]]):
        cold = os.environ | {"REWARP_CACHE_DIR": f"cache{number}"}
        subprocess.run(command, cwd=rewarp.folder, env=cold, check=True)

    (rewarp.folder / "main.cu").write_text(SOURCE + "int main() { return cudaDeviceSynchronize(); }")
    subprocess.run([scripts / "rewarp-nvcc", "main.cu", "-run"], cwd=rewarp.folder, check=True)
