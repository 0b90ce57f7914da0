"""Whole PTX files as sources, and nvcc's PTX for the corpus as a second opinion on the CUDA front end."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from corpus import CORPUS, Case

SAMPLE = Path(__file__).resolve().parents[1] / "unit/frontend/ptx/sample.ptx"
SPEC = """
launch: {grid: [1], block: [32], shared_memory: 128}
tensors:
  x: {dtype: int32, shape: [32], access: read, init: {file: x.npy}}
  out: {dtype: int32, shape: [n], access: write}
symbols: {n: 30}
"""


def run_ptx(rewarp, text, spec, *flags):
    (rewarp.folder / "k.ptx").write_bytes(text.encode())
    (rewarp.folder / "spec.yaml").write_text(spec)
    return rewarp("run", "k.ptx", "--spec", "spec.yaml", "--json", "--no-edge-cases", *flags)


@pytest.mark.parametrize("arguments", ["{box: {at0: x, at8: -3}}", "[[x, -3], out, n]"], ids=["by name", "in order"])
def test_handwritten_module(rewarp, arguments):
    t = np.arange(32, dtype="int32")
    np.save(rewarp.folder / "x.npy", t * t)
    text = "\ufeff" + SAMPLE.read_text().replace("\n", "\r\n")
    result = run_ptx(rewarp, text, f"{SPEC}arguments: {arguments}", "--output", "out=out.npy")
    assert result.status == 0, result.stdout
    value = (31 - t) ** 2 * -3
    expected = np.where(t % 2, -value, 2 * value) + np.array([16, -2, 0])[t % 3]
    np.testing.assert_array_equal(np.load(rewarp.folder / "out.npy"), expected[:30])
    assert f"sum {expected[0]}" in result.stdout + result.stderr


def one_statement(statement):
    return f""".version 8.4
        .file 1 "origin.cu"
        .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);
        .global .b8 text[] = {{110, 111, 0}};
        .entry k(.param .u64 unused) {{ .reg .b64 w;
        {statement}
        }}"""


@pytest.mark.parametrize(
    ("statement", "status", "place", "message"),
    [
        ("wgmma.fence.sync.aligned;", 3, ("k.ptx", 6), "`wgmma.fence.sync.aligned` is not supported"),
        ("add.rz.u64 w, w, 1;", 3, ("k.ptx", 6), "`add.rz.u64` is not supported"),
        ("tex.1d.v4.s32.s32 {w, w, w, w}, [w, {w}];", 3, ("k.ptx", 6), "`tex.1d.v4.s32.s32` is not supported"),
        ("mov.u64 w, x;", 2, ("k.ptx", 6), "`x` is not declared"),
        (".loc 1 41 2 mov.u64 w, text; call __assertfail, (w, w, 1, w, 1);", 1, ("origin.cu", 41), "no"),
    ],
)
def test_failures_are_located(rewarp, statement, status, place, message):
    result = run_ptx(rewarp, one_statement(statement), "launch: {grid: [1], block: [1]}\narguments: [null]")
    assert result.status == status
    assert (Path(result.error["file"]).name, result.error["line"]) == place
    assert message in result.error["message"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("vmad.u32.u32.u32 %0, 1, 2, 3;", "`vmad.u32.u32.u32` is not supported"), ("mov.u32 %0, 1", "expected `;`")],
)
def test_bad_asm_stops_only_the_kernels_that_reach_it(rewarp, text, message):
    source = f"""
        __device__ int bad() {{ int x; asm("{text}" : "=r"(x)); return x; }}
        __global__ void spared(int* p) {{ *p = sizeof(int) == 2 ? bad() : 1; }}
        __global__ void stopped(int* p) {{ *p = bad(); }}"""
    spec = "launch: {grid: [1], block: [1]}\ntensors: {p: {dtype: int32, shape: [1], access: write}}"
    assert rewarp.run(source, spec, "--entry", "spared").status == 0
    result = rewarp.run(source, spec, "--entry", "stopped")
    assert (result.status, result.error["line"]) == (3, 1)
    assert message in result.error["message"]


QUICK = {"cxx_idioms", "layer_norm", "look_back_scan", "swiglu_half2"}
# nvcc removes the loop whose iterations this kernel observes.
OPTIMISED_AWAY = {"break_path_ballot"}


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize(
    "folder",
    [
        pytest.param(folder, id=folder.name, marks=[pytest.mark.slow] * (folder.name not in QUICK))
        for group in ["kernels", "lookalikes"]
        for folder in sorted((CORPUS / group).iterdir())
        if folder.name not in OPTIMISED_AWAY
    ],
)
def test_nvccs_ptx_gives_the_same_answers(rewarp, folder):
    case = Case.load(folder)
    signature = rewarp("emit", case.source, "--spec", case.spec_path, "--to", "ir", "-O0").stdout
    names = re.findall(r"%(\w+): ", signature[signature.index("\nkernel ") :].partition("{\n")[0])
    named = case.spec.get("arguments", {})
    spec = case.spec | {"arguments": [named.get(name, name) for name in names]}

    entry = spec["source"].get("entry", "")
    if "<" in entry:
        wrapper = rewarp.folder / "instance.cu"
        wrapper.write_text(f'#include "{case.source}"\nauto* instance = &{entry};\n')
        case.source = wrapper
        spec["source"]["entry"] = re.search(r'symbol "(\w+)"', signature)[1]

    ptx = rewarp.folder / "kernel.ptx"
    subprocess.run(["nvcc", "-arch=sm_80", "-ptx", "--expt-relaxed-constexpr", case.source, "-o", ptx], check=True)
    case.source, case.spec_path = ptx, rewarp.folder / "spec.yaml"
    case.spec_path.write_text(yaml.safe_dump(spec))
    case.check(rewarp, case.sizes[0], "cpu", "--no-edge-cases")
