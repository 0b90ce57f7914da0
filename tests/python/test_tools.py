"""How the command finds, runs and outlives its tools, in a prefix that a test may alter."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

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
        self.environment = dict(os.environ)
        for name in ("bin", "libexec/rewarp"):
            (self.root / name).mkdir(parents=True)
        (self.root / "share").symlink_to(built / "share")
        shutil.copy(rewarp.command, self.root / "bin/rewarp")

    def set_compiler(self, script):
        path = self.root / "libexec/rewarp/rewarp-compile"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def copy_with(self, old, new):
        """Gives the prefix the real compiler, and changes a name that was built into it and the command."""
        shutil.copy(self.real_compiler, self.root / "libexec/rewarp")
        for binary in (self.root / "bin/rewarp", self.root / "libexec/rewarp/rewarp-compile"):
            binary.write_bytes(binary.read_bytes().replace(old, new))

    def ask(self, *arguments):
        command = [self.root / "bin/rewarp", *arguments, "--json"]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, check=False)
        return done.returncode, json.loads(done.stdout)

    def run(self):
        return self.ask("run", *self.arguments)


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
    prefix.set_compiler("echo last words >&2; kill -ABRT $$")
    status, report = prefix.run()
    assert status == 4
    assert "signal 6" in report["diagnostics"][0]["message"]
    assert "last words" in report["diagnostics"][0]["message"]


def test_a_compiler_that_the_system_kills_is_out_of_memory(prefix):
    prefix.set_compiler("kill -KILL $$")
    status, report = prefix.run()
    assert (status, report["diagnostics"][0]["code"]) == (3, "out_of_memory")


def test_a_missing_compiler_is_named(prefix):
    status, report = prefix.run()
    assert status == 3
    assert "rewarp-compile" in report["diagnostics"][0]["message"]


class Elsewhere:
    """A prefix that was built on a machine with LLVM in another folder, and the PATH of this one."""

    def __init__(self, prefix, rewarp):
        found = {tool["name"]: tool["description"] for tool in rewarp("doctor", "--json").json["tools"]}
        self.clang, self.linker = Path(found["clang"].rpartition(" (")[0]), Path(found["lld"])
        folder = os.fsencode(self.clang.parent)[:16]
        prefix.copy_with(folder, b"/" + b"x" * (len(folder) - 1))
        self.path = prefix.folder / "path"
        self.path.mkdir()
        self.prefix = prefix
        prefix.environment["PATH"] = str(self.path)

    def tool(self, name):
        return next(tool for tool in self.prefix.ask("doctor")[1]["tools"] if tool["name"] == name)


@pytest.fixture
def elsewhere(prefix, rewarp):
    return Elsewhere(prefix, rewarp)


def test_missing_tools_are_explained(prefix, elsewhere):
    def fixes(*arguments):
        status, report = prefix.ask(*arguments)
        assert status == 3
        return [found["suggested_fix"].split(" to ")[0] for found in report["diagnostics"]]

    clang, linker = "install clang-22, or set REWARP_CLANG", "install lld-22, or set REWARP_LLD"
    assert fixes("doctor")[:2] == [clang, linker]
    assert fixes("info", *prefix.arguments) == [clang]
    assert fixes("run", *prefix.arguments) == [linker]
    assert "install g++" in elsewhere.tool("c++")["remedy"]


def test_clang_is_found_on_the_path_and_the_linker_beside_it(prefix, elsewhere):
    (elsewhere.path / "clang-22").symlink_to(elsewhere.clang)
    assert elsewhere.tool("clang")["description"].startswith(f"{elsewhere.path}/clang-22 (22.")
    assert prefix.run()[1]["passed"] is True


def test_a_variable_may_name_a_program_on_the_path(prefix, elsewhere):
    (elsewhere.path / "mine").symlink_to(elsewhere.clang)
    (elsewhere.path / "ld.lld-22").symlink_to(elsewhere.linker)
    prefix.environment["REWARP_CLANG"] = "mine"
    found = {tool["name"]: tool["description"] for tool in prefix.ask("doctor")[1]["tools"]}
    assert found["clang"].startswith(f"{elsewhere.path}/mine (22.")
    assert found["lld"] == f"{elsewhere.path}/ld.lld-22"


def test_an_older_clang_is_named_as_the_cause(rewarp):
    clang = rewarp.folder / "clang"
    clang.write_text('#!/bin/sh\n[ "$1" = -dumpversion ] && exec echo 14.0.6\necho unknown argument >&2\nexit 1\n')
    clang.chmod(0o755)
    for command in (["doctor"], ["run", *rewarp.write(SOURCE, SPEC)]):
        result = rewarp(*command, "--json", env={"REWARP_CLANG": str(clang)})
        assert (result.status, result.error["code"]) == (3, "missing_tool")
        assert "is version 14.0.6" in result.error["message"]


@pytest.mark.parametrize("library", ["libLLVM.so", "libsleef.so"])
def test_a_missing_library_is_named(prefix, library):
    prefix.copy_with(library.encode(), library.upper().encode())
    status, report = prefix.run()
    assert (status, report["diagnostics"][0]["code"]) == (3, "missing_tool")
    assert library.upper() in report["diagnostics"][0]["message"]
