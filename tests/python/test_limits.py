"""Input past a limit of docs/limits.md is refused by name, also where memory is capped."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from bench.growth import SPEC, kernel, repeat

MACRO_BOMB = f"#define MANY(x) {'x ' * 1000}\n" + kernel("MANY(MANY(MANY(MANY(;))))")
DOUBLING = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(60))
ENDLESS = {
    "arguments": "#define TWICE(x) x x\n" + kernel("TWICE(" * 60 + ";" + ")" * 60),
    "statements": "#define M0 x[0] += 1;\n" + DOUBLING + kernel("M60;"),
    "nothing": "#define M0\n" + DOUBLING + kernel("M60;"),
    "includes": "#if __INCLUDE_LEVEL__ < 60\n#include __FILE__\n#include __FILE__\n#endif\n",
}
STOPPED = "the preprocessor was stopped at its limit of 512 MiB of memory"


def refusal(rewarp, *arguments, cap=2 << 30, file_size="unlimited", **variables):
    capped = ["prlimit", f"--as={cap}", f"--stack={8 << 20}", f"--fsize={file_size}"]
    command = [*capped, rewarp.command, "run", *arguments, "--json", "--no-session"]
    environment = os.environ | variables
    done = subprocess.run(command, cwd=rewarp.folder, env=environment, capture_output=True, timeout=300, check=False)
    error = json.loads(done.stdout)["diagnostics"][0]
    return done.returncode, error["code"], error["message"]


def readers_of(file):
    """The processes that have `file` on their command line."""
    found = []
    for words in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if bytes(file) in words.read_bytes():
                found.append(words.read_bytes())
        except OSError:
            continue
    return found


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@pytest.fixture
def endless(rewarp):
    """Arguments for a source whose header never comes."""
    os.mkfifo(rewarp.folder / "pipe.h")
    source, *rest = rewarp.write('#include "pipe.h"\n' + kernel(""), SPEC)
    return rewarp.folder / source, *rest


@pytest.mark.parametrize(("name", "words"), [("k.cu", "64 MiB"), ("k.ptx", "64 MiB"), ("k.rir", "1073741824")])
def test_huge_source(rewarp, name, words):
    arguments = rewarp.write("", SPEC)[1:]
    with (rewarp.folder / name).open("w") as file:
        file.truncate(1 << 33)
    status, code, message = refusal(rewarp, name, *arguments)
    assert (status, code) == (2, "file_error")
    assert words in message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["/dev/zero", "--spec=spec.yaml"], "'/dev/zero': it is larger than the limit"),
        (["kernel.cu", "--spec=/dev/zero"], "'/dev/zero': it is larger than the limit"),
        (["kernel.cu", "--spec=spec.yaml", "--input=x=/dev/zero"], "/dev/zero is not a .npy file"),
    ],
)
def test_endless_file(rewarp, arguments, words):
    rewarp.write(kernel(""), SPEC)
    status, _, message = refusal(rewarp, *arguments)
    assert status == 2
    assert words in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)), "aliases expand"),
        (f"a: &a {'x' * 500_000}\nb: [{'*a, ' * 90_000}]", "aliases expand"),
        ("a: " + "[" * 100 + "]" * 100, "over 32 levels"),
        ("a: [" + "1, " * 400_000 + "]", "limit of 1 MiB"),
    ],
    ids=["aliases of aliases", "aliases of long text", "deep", "long"],
)
def test_huge_spec(rewarp, text, words):
    status, code, message = refusal(rewarp, *rewarp.write(kernel(""), SPEC + text))
    assert (status, code) == (2, "bad_yaml")
    assert words in message


@pytest.mark.parametrize(
    ("body", "status", "code", "words"),
    [
        (repeat(2100, "if (i == #) a = #; else") + ";", 3, "unsupported_construct", "nest over 2000 deep"),
        ("float v[1 << 28]; v[i] = a; a = v[n];", 2, "invalid_launch", "`v` takes 1073741824 bytes"),
        ("a = a" + " + a" * 300_000 + ";", 2, "compile_error", "nests too deep"),
    ],
    ids=["nesting", "local array", "expression"],
)
def test_huge_kernel(rewarp, body, status, code, words):
    found = refusal(rewarp, *rewarp.write(kernel(body), SPEC))
    assert found[:2] == (status, code)
    assert words in found[2]


@pytest.mark.parametrize(
    ("name", "source", "status"),
    [
        ("k.cu", "struct S { char a[2000000000]; }; __global__ void k(S s, float* x) { x[0] = s.a[5]; }", 3),
        ("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .b8 s[2000000000]) { ret; }", 3),
        ("k.rir", "kernel k(%s: ptr aggregate 2000000000) {}", 2),
    ],
    ids=["cuda", "ptx", "ir"],
)
def test_huge_parameter(rewarp, name, source, status):
    (rewarp.folder / name).write_text(source)
    (rewarp.folder / "k.yaml").write_text("launch: {grid: [1], block: [1]}")
    found = refusal(rewarp, name, "--spec=k.yaml")
    assert found[0] == status
    assert "32764" in found[2]


def test_long_chain_of_calls(rewarp):
    chain = "".join(f"__device__ void f{i + 1}() {{ f{i}(); }}\n" for i in range(10_100))
    arguments = rewarp.write("__device__ void f0() {}\n" + chain + kernel("f10100();"), SPEC)
    status, code, message = refusal(rewarp, *arguments, "--entry=k0")
    assert (status, code) == (3, "unsupported_construct")
    assert "5000 levels of calls" in message


@pytest.mark.parametrize("elements", [1 << 30, 1 << 50], ids=["for the cap", "for the machine"])
def test_huge_tensor(rewarp, elements):
    status, code, message = refusal(rewarp, *rewarp.write(kernel(""), SPEC.replace("65536", str(elements))))
    assert (status, code) == (3, "out_of_memory")
    assert "tensor `x`" in message


def test_compiler_is_stopped_at_its_memory_and_leaves_nothing(rewarp):
    source, *rest = rewarp.write(MACRO_BOMB, SPEC)
    (scratch := rewarp.folder / "scratch").mkdir()
    found = refusal(rewarp, rewarp.folder / source, *rest, REWARP_COMPILE_GIB="0.125", TMPDIR=str(scratch))
    assert found == (3, "compile_limit", "the compiler was stopped at its limit of 0.125 GiB of memory")
    assert list(scratch.iterdir()) == []
    wait_until(lambda: not readers_of(rewarp.folder / source))


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[pytest.mark.slow] * (kind != "arguments")) for kind in ENDLESS]
)
def test_endless_expansion(rewarp, kind):
    found = refusal(rewarp, *rewarp.write(ENDLESS[kind], SPEC), cap=8 << 30)
    assert found == (3, "compile_limit", STOPPED)


def test_endless_expansion_in_a_precompiled_header(rewarp):
    (rewarp.folder / "endless.h").write_text(ENDLESS["arguments"])
    (rewarp.folder / "empty.cu").touch()
    result = rewarp("cc", "-c", "empty.cu", "--precompile-header=endless.h")
    assert result.status != 0
    assert STOPPED in result.stderr


@pytest.mark.slow
def test_the_variable_replaces_the_preprocessors_limit(rewarp):
    found = refusal(rewarp, *rewarp.write(ENDLESS["arguments"], SPEC), cap=8 << 30, REWARP_COMPILE_GIB="2.5")
    assert found == (3, "compile_limit", "the compiler was stopped at its limit of 2.5 GiB of memory")


@pytest.mark.slow
def test_a_short_source_may_take_much_memory_after_preprocessing(rewarp):
    arrays = "".join(f"std::complex<float> field{i}[1024][1024];" for i in range(4))
    (rewarp.folder / "fields.cu").write_text(f"#include <complex>\n{arrays}")
    result = rewarp("cc", "-c", "fields.cu")
    assert result.status == 0, result.stderr
    assert (rewarp.folder / "fields.o").exists()


def test_clang_that_meets_the_cap_is_out_of_memory(rewarp):
    found = refusal(rewarp, *rewarp.write(MACRO_BOMB, SPEC), cap=600 << 20)
    assert found == (3, "out_of_memory", "Clang ran out of memory")


def test_a_limit_on_files_is_no_bug(rewarp):
    status, code, message = refusal(rewarp, *rewarp.write(kernel("// unseen\n"), SPEC), file_size=2048)
    assert (status, code) == (3, "compile_limit")
    assert message.endswith("the system's limit on the size of a file")


def test_a_missing_temporary_directory_is_named(rewarp):
    result = rewarp("run", *rewarp.write(kernel("// unseen too\n"), SPEC), "--json", env={"TMPDIR": "absent"})
    assert "TMPDIR" in result.error["suggested_fix"]


def test_compiler_is_stopped_at_its_time(rewarp, endless):
    found = refusal(rewarp, *endless, REWARP_COMPILE_SECONDS="0.5")
    assert found == (3, "compile_limit", "the compiler was stopped at its limit of 0.5 s")
    wait_until(lambda: not readers_of(endless[0]))


def test_clang_ends_when_the_command_is_killed(rewarp, endless):
    environment = os.environ | {"TMPDIR": str(rewarp.folder)}
    with subprocess.Popen([rewarp.command, "run", *endless], cwd=rewarp.folder, env=environment) as command:
        wait_until(lambda: any(b"-emit-llvm" in words for words in readers_of(endless[0])))
        command.kill()
    wait_until(lambda: not readers_of(endless[0]))


@pytest.mark.parametrize("value", ["0", "8G", "nan"])
def test_limit_that_is_no_number(rewarp, value):
    found = refusal(rewarp, *rewarp.write(kernel(""), SPEC), REWARP_COMPILE_GIB=value)
    assert found == (2, "bad_environment", f"REWARP_COMPILE_GIB is '{value}', not a number above 0")
