"""What each command prints and writes."""

import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
SOFTMAX = [EXAMPLES / "softmax/softmax.cu", "--spec", EXAMPLES / "softmax/spec.yaml", "--set", "rows=8"]

TWO_KERNELS = """
    __global__ void scale(const float* x, float* y, float factor, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = factor * x[i];
    }
    __global__ void bump(int* counter) { atomicAdd(counter, 1); }
    template <typename T> __global__ void fill(T* y) { y[threadIdx.x] = 1; }
"""
BUMP = """
    entry: bump
    launch: {grid: [2], block: [32]}
    tensors:
      counter: {dtype: int32, shape: [1], access: read_write, init: zeros}
"""


def corpus(name):
    folder = ROOT / "tests/corpus/kernels" / name
    return folder / "kernel.cu", "--spec", folder / "spec.yaml"


def test_version_and_help(rewarp):
    assert rewarp("--version").stdout.startswith("rewarp 0.")
    for command in ["info", "run", "bench", "emit", "doctor"]:
        assert command in rewarp("--help").stdout
        assert f"Examples:\n  rewarp {command}" in rewarp(command, "--help").stdout


def test_info_without_a_spec_prints_one_that_runs(rewarp):
    rewarp.write(TWO_KERNELS, "")
    listing = rewarp("info", "kernel.cu", "--json").json
    assert [kernel["name"] for kernel in listing["kernels"]] == ["scale", "bump"]
    assert listing["templates"] == ["fill"]
    (rewarp.folder / "spec.yaml").write_text(rewarp("info", "kernel.cu").stdout)
    assert rewarp("run", "kernel.cu", "--spec", "spec.yaml").stdout.startswith("scale: verified\n")


def test_auto_says_what_it_chose_and_why(rewarp):
    rewarp.write(TWO_KERNELS, BUMP)
    command = ["run", "kernel.cu", "--spec", "spec.yaml", "--backend", "auto"]
    report = rewarp(*command, "--json").json
    assert (report["passed"], report["backend"]) == (True, "cpu")
    assert f"cpu: {report['routing']}\n" in rewarp(*command).stdout


def test_several_kernels_need_an_entry(rewarp):
    result = rewarp.run(TWO_KERNELS, BUMP.replace("entry: bump", ""))
    assert (result.status, result.error["code"]) == (2, "ambiguous_entry")
    assert "scale; bump" in result.error["suggested_fix"]


def test_contract_comes_from_the_kernel(rewarp):
    contract = rewarp("info", *corpus("last_block_reduction"), "--json").json
    inferred = {name: tensor["inferred_access"] for name, tensor in contract["tensors"].items()}
    assert inferred == {"a": "read", "b": "read", "partials": "read_write", "ticket": "read_write", "result": "write"}
    effects = {effect["target"]: effect for effect in contract["effects"]}
    assert (effects["result"]["kind"], effects["ticket"]["operation"]) == ("pure_store", "atomic_inc")
    spans = {evidence["id"]: evidence["span"] for evidence in contract["evidence"]}
    assert [spans[name]["start_line"] for name in effects["result"]["evidence"]] == [33]
    sync = {(item["kind"], item["scope"], item["location"]["start_line"]) for item in contract["sync"]}
    assert {("syncthreads", "block", 8), ("threadfence", "device", 23)} <= sync
    assert {"name": "tree", "space": "shared", "lifetime": "block", "bytes": 256} in contract["memory_spaces"]
    assert {"atomics", "shared_memory", "syncthreads", "volatile"} <= set(contract["cuda_features"])
    flow = {item["location"]["start_line"]: item for item in contract["control_flow"]}
    assert (flow[21]["divergent"], flow[21]["data_dependent"]) == (True, False)
    assert flow[29]["data_dependent"] is True
    assert [(intent["kind"], intent["subkind"]) for intent in contract["intents"]] == [("unknown", "unknown")]
    assert (contract["confidence"], contract["recommended_path"]) == (0.7, "llm_plan")


def test_contract_hash_follows_meaning(rewarp):
    def hashed(source, spec):
        return rewarp.info(source, spec).json["contract_hash"]

    original = hashed(TWO_KERNELS, BUMP)
    assert hashed("// a comment\n" + TWO_KERNELS, BUMP) == original
    assert hashed(TWO_KERNELS.replace("counter, 1", "counter, 2"), BUMP) != original
    assert hashed(TWO_KERNELS, BUMP.replace("[32]", "[64]")) != original


def test_black_box_is_described_and_not_run(rewarp):
    info = rewarp.info("not source", BUMP + "    black_box: true")
    assert (info.status, info.json["confidence"]) == (0, 0.4)
    assert rewarp.run("not source", BUMP + "    black_box: true").status == 3


def test_session_record(rewarp):
    result = rewarp("run", *SOFTMAX, "--json")
    [session] = (rewarp.folder / ".rewarp/sessions").iterdir()
    assert session == rewarp.folder / result.json["session"]
    assert {str(path.relative_to(session)) for path in session.rglob("*") if path.is_file()} == {
        "input/softmax.cu",
        "input/spec.yaml",
        "evidence/scanner.json",
        "contract.json",
        "confidence_report.json",
        "plan.json",
        "generated/program.rir",
        "build/artifact.json",
        "verification_report.json",
        "logs/command.log",
        ".seal",
    }
    saved = {path.stem: json.loads(path.read_text()) for path in session.glob("*.json")}
    assert saved["verification_report"] | {"session": result.json["session"]} == result.json
    assert saved["plan"]["contract_hash"] == saved["contract"]["contract_hash"] == result.json["contract_hash"]

    again = rewarp(*shlex.split(result.json["reproducible_commands"][0])[1:]).json
    assert (again["artifact_hash"], again["cache"]["hit"]) == (result.json["artifact_hash"], True)


def test_project_holds_a_program_that_runs(rewarp):
    assert rewarp("run", *SOFTMAX, "--out", "a project", "--no-session").status == 0
    assert [path.name for path in rewarp.folder.iterdir()] == ["a project"]
    assert (rewarp.folder / "a project/build/kernel.so").read_bytes().startswith(b"\x7fELF")
    assert rewarp("run", "a project/generated/program.rir", *SOFTMAX[1:]).status == 0


def test_session_that_cannot_be_saved_is_a_warning(rewarp):
    (rewarp.folder / ".rewarp").write_text("")
    result = rewarp("info", *SOFTMAX, "--json")
    assert result.status == 0
    assert result.diagnostics("session_not_saved")


def test_geyis_command_line(rewarp):
    flags = ["--target", "local_cpu", "--opt-level", "none", "--allow-llm-plan", "--llm-provider", "mock"]
    result = rewarp("run", *SOFTMAX, *flags, "--session-root", "records", "--json")
    assert (result.status, result.json["llm_used"]) == (0, False)
    unused = [found["message"].split()[0] for found in result.diagnostics("unused_flag")]
    assert unused == ["--allow-llm-plan", "--llm-provider"]
    assert result.json["session"].startswith("records/")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--to=ir"], "shuffle_xor"),
        (["--to=lowered"], "threads"),
        (["--to=llvm"], "@rewarp_entry("),
        (["--to=asm", "--block=32,2"], "rewarp_entry:"),
        (["--to=asm", "--processor=neoverse-n1"], ".4s"),
    ],
)
def test_emit(rewarp, flags, words):
    printed = rewarp("emit", *SOFTMAX, *flags)
    assert words in printed.stdout
    assert rewarp("emit", *SOFTMAX, *flags, "-o", "code").stdout == ""
    assert (rewarp.folder / "code").read_text() == printed.stdout


def test_bytecode_runs_under_any_name_and_is_refused_when_damaged(rewarp):
    assert rewarp("emit", *SOFTMAX, "--to=bytecode", "-o", "program").status == 0
    assert rewarp("run", "program", *SOFTMAX[1:]).status == 0
    (rewarp.folder / "short.rwp").write_bytes((rewarp.folder / "program").read_bytes()[:-9])
    refused = rewarp("run", "short.rwp", *SOFTMAX[1:], "--json")
    assert (refused.status, refused.error["code"]) == (2, "invalid_binary")
    with (rewarp.folder / "short.rwp").open("ab") as sparse:
        sparse.truncate(1 << 40)
    assert f"it has {1 << 40} bytes" in rewarp("info", "short.rwp", "--json").error["message"]
    (rewarp.folder / "short.rwp").unlink()


def test_emit_to_redirected_standard_output_keeps_the_file(rewarp):
    with (rewarp.folder / "log").open("wb", buffering=0) as log:
        log.write(b"before\n")
        subprocess.run([rewarp.command, "emit", *SOFTMAX, "--to=ir", "-o", "/dev/stdout"], stdout=log, check=True)
        log.write(b"after\n")
    assert (rewarp.folder / "log").read_text() == f"before\n{rewarp('emit', *SOFTMAX, '--to=ir').stdout}after\n"


def test_emit_optimises_unless_told_not_to(rewarp):
    rewarp.write("__global__ void k(int* y, int n) { y[0] = n * n; y[1] = n * n; }", "")
    assert rewarp("emit", "kernel.cu", "--to=ir", "-O0").stdout.count(" mul ") == 2
    assert rewarp("emit", "kernel.cu", "--to=ir", "--json").json["text"].count(" mul ") == 1


@pytest.mark.parametrize(("name", "status"), [("spirv", 2), ("fortran", 2)])
def test_emit_refuses_a_format_by_name(rewarp, name, status):
    result = rewarp("emit", *SOFTMAX, "--to", name, "--json")
    assert result.status == status
    assert name in result.error["message"]


def test_doctor(rewarp):
    healthy = rewarp("doctor", "--json")
    assert healthy.status == 0
    assert {"cpu", "reference"} <= {backend["name"] for backend in healthy.json["backends"] if backend["available"]}
    broken = rewarp("doctor", env={"REWARP_CLANG": str(rewarp.folder / "absent")})
    assert broken.status == 3
    assert "install clang-22" in broken.stdout


def test_progress_is_only_for_a_terminal(rewarp):
    assert rewarp("run", *SOFTMAX).stderr == ""
    ours, theirs = pty.openpty()
    command = [rewarp.command, "info", *SOFTMAX, "--no-session"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"compiling softmax.cu" in shown


def test_race_example(rewarp):
    result = rewarp("run", EXAMPLES / "race/reverse.cu", "--spec", EXAMPLES / "race/spec.yaml")
    assert result.status == 1
    assert result.stdout.startswith("reverse_tiles: FAILED\n")
    assert "[data_race]" in result.stderr
    assert "tile[255 - t]" in result.stderr


def test_python_example():
    done = subprocess.run([sys.executable, EXAMPLES / "python/softmax.py"], capture_output=True, text=True, check=True)
    assert "agrees with NumPy" in done.stdout
