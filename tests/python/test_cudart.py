"""The runtime library as a process meets it: faults, REWARP_CHECK, and what it does and does not have."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, Rewarp

SOURCES = Path(__file__).parent / "sources"
HEADERS = ROOT / "headers/cuda"
CHECK = {"REWARP_CHECK": "1"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    rewarp = Rewarp(tmp_path_factory.mktemp("faults"))
    built = rewarp("cc", SOURCES / "faults.cu", SOURCES / "launch_from.c", "-o", "faults")
    assert built.status == 0, built.stderr
    return rewarp.folder / "faults"


def run(program, case, env=None):
    return subprocess.run(
        [program, case], env=os.environ | (env or {}), capture_output=True, text=True, timeout=120, check=False
    )


def statuses(error):
    """After the launch, a synchronisation, a later call, and a reset."""
    return ["cudaSuccess", error, error, "cudaSuccess"]


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize(
    ("case", "error", "text"),
    [
        ("null", "cudaErrorIllegalAddress", "in put<<<4096, 32>>> [out_of_bounds]"),
        ("far", "cudaErrorIllegalAddress", "[out_of_bounds]"),
        ("assert", "cudaErrorAssert", "`value > 0`"),
        ("trap", "cudaErrorLaunchFailure", "trap"),
    ],
)
def test_a_fault_is_a_sticky_error_and_one_line(program, backend, case, error, text):
    done = run(program, case, {"REWARP_BACKEND": backend})
    assert (done.returncode, done.stdout.split()) == (0, statuses(error))
    [line] = done.stderr.splitlines()
    assert "faults.cu:" in line
    assert text in line


@pytest.mark.parametrize(("case", "status"), [("handler", 42), ("crash", -signal.SIGSEGV)])
def test_the_hosts_own_crash_stays_its_own(program, case, status):
    done = run(program, case)
    assert (done.returncode, done.stdout.split()) == (status, statuses("cudaErrorIllegalAddress"))


def test_a_blocking_launch_returns_its_fault_and_prints_its_text(program):
    blocking = {"CUDA_LAUNCH_BLOCKING": "1"}
    assert run(program, "trap", blocking).stdout.split()[0] == "cudaErrorLaunchFailure"
    assert run(program, "print", blocking).stdout.split()[:2] == ["kernel", "host"]


def test_each_file_has_its_own_default_stream(rewarp):
    for name in ("per_thread.cu", "null_stream.c"):
        built = rewarp("cc", "-c", SOURCES / name, "--default-stream", "per-thread", "-DidOfNullStream=perThreadId")
        assert built.status == 0, built.stderr
    assert rewarp("cc", "per_thread.o", "null_stream.o", SOURCES / "null_stream.c", "-run").stdout == "PASS\n"


def test_a_kernels_text_appears_at_synchronisation(program):
    assert run(program, "print").stdout.split() == ["host", "kernel", *statuses("cudaSuccess")]


@pytest.mark.parametrize("env", [{}, CHECK])
def test_c_launches_a_clean_kernel(program, env):
    done = run(program, "clean", env)
    assert (done.returncode, done.stderr, done.stdout.split()) == (0, "", ["copied", "1", *statuses("cudaSuccess")])


@pytest.mark.parametrize(
    ("case", "code", "names"),
    [
        ("overrun", "out_of_bounds", "out[8]"),
        ("indirect", "out_of_bounds", "cudaMalloc#1"),
        ("race", "data_race", "out[0]"),
        ("unwritten", "uninitialized_read", "from[0]"),
    ],
)
def test_check_fails_a_program_that_ignores_errors(program, case, code, names):
    plain = run(program, case)
    assert (plain.returncode, plain.stderr, plain.stdout.split()) == (0, "", statuses("cudaSuccess"))
    checked = run(program, case, CHECK)
    assert checked.returncode == 1
    assert all(part in checked.stderr for part in (f"[{code}]", names, "__global__ void", "fix:")), checked.stderr


def test_an_allowed_fault_warns_once(program):
    done = run(program, "race", CHECK | {"REWARP_ALLOW": "out_of_bounds, data_race"})
    assert (done.returncode, done.stdout.split()) == (0, statuses("cudaSuccess"))
    assert done.stderr.count("warning:") == 1


@pytest.mark.parametrize("env", [{"REWARP_ALLOW": "races"}, {"REWARP_CHECK": "yes"}])
def test_a_bad_setting_fails_the_check(program, env):
    done = run(program, "clean", CHECK | env)
    assert (done.returncode, done.stderr.count("[bad_environment]")) == (2, 1)


def test_an_unsupported_call_fails_the_build_by_name_and_line(rewarp):
    source = "#include <cuda.h>\nint main() {\n  cuInit(0);\n  cudaIpcCloseMemHandle(0);\n}\n"
    (rewarp.folder / "lacks.cu").write_text(source)
    built = rewarp("cc", "-c", "lacks.cu")
    assert built.status == 3
    assert re.search(r"lacks.cu:3:.*cuInit.*rewarp does not support the driver API", built.stderr)
    assert re.search(r"lacks.cu:4:.*cudaIpcCloseMemHandle.*rewarp does not support", built.stderr)


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_headers_exports_and_docs_agree(program):
    headers = ["-include", "cuda_runtime.h", "-include", "cuda_profiler_api.h"]
    text = output_of("clang-22", "-E", "-P", "-I", HEADERS, *headers, "-x", "c", os.devnull)
    declarations = re.findall(r"\b(cuda\w+)\s*\(([^;{}]*);", re.sub(r"typedef[^;]*;|\{[^{}]*\}", ";", text))
    lacking = {name for name, rest in declarations if "unavailable" in rest}
    declared = {name for name, _ in declarations} - lacking
    library = re.search(r"(/.*cudart\.so\S*) \(", output_of("ldd", program))[1]
    assert set(re.findall(r" T (cuda\w+)", output_of("nm", "-D", library))) == declared

    with_stream = {name for name, rest in declarations if "cudaStream_t " in rest}
    assert with_stream - set(re.findall(r" i (cuda\w+)_ptsz", output_of("nm", "-D", library))) == {"cudaStreamDestroy"}

    listing = (ROOT / "docs/cudart.md").read_text().partition("\n## Calls\n")[2]
    supported, _, unsupported = listing.partition("\n### Unsupported\n")
    assert set(re.findall(r"`(cuda\w+)`", supported)) == declared
    assert set(re.findall(r"`(cuda\w+)`", unsupported)) == lacking
