"""The tilelang back end. The tests that need the package are slow, and skipped without it."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from styles import style_case
from test_ascend import CASES, INDEX, spec_of

FLAGS = ("--backend=tilelang", "--no-edge-cases", "--no-session")
PYTHON = Path(os.environ.get("REWARP_TILELANG_PYTHON", Path(__file__).parents[2] / ".venv/tilelang/bin/python"))
VECTORS = {"x": ("float32", "read", "n"), "y": ("float32", "write", "n")}


def needs_package(test):
    return pytest.mark.slow(pytest.mark.skipif(not PYTHON.exists(), reason="no TileLang: run `make tilelang`")(test))


def map_of(formula):
    return f"__global__ void k(const float* x, float* y, int n) {{\n{INDEX}\nif (i < n) y[i] = {formula};\n}}"


def verified(result):
    assert (result.status, result.json.get("level")) == (0, "golden"), result.json["diagnostics"]
    assert "TileLang" in result.json["executed_on"]


@pytest.fixture(autouse=True)
def _private_kernels(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TILELANG_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "tilelang"))


@pytest.fixture
def broken_python(tmp_path, monkeypatch):
    """It claims to have the package, and ends when it is asked for more."""
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\nprintf 0.1.16\n")
    python.chmod(0o755)
    monkeypatch.setenv("REWARP_TILELANG_PYTHON", str(python))


@pytest.mark.parametrize("python", ["false", "./absent"])
def test_missing_package_says_how_to_get_it(rewarp, monkeypatch, python):
    monkeypatch.setenv("REWARP_TILELANG_PYTHON", python)
    result = rewarp.run(map_of("x[i]"), spec_of(VECTORS, n=64), *FLAGS)
    assert (result.status, result.error["code"]) == (3, "backend_unavailable")
    assert "make tilelang" in result.stdout


@pytest.mark.usefixtures("broken_python")
@pytest.mark.parametrize(
    ("formula", "code"),
    [("x[i]", "tilelang_failed"), ("x[x[i] > 0]", "no_intent"), ("(float)(long long)x[i]", "unsupported_plan")],
)
def test_refusal_has_status_3(rewarp, formula, code):
    result = rewarp.run(map_of(formula), spec_of(VECTORS, n=64), *FLAGS)
    assert (result.status, result.error["code"]) == (3, code)
    assert code == "tilelang_failed" or result.error["line"] == 3


@needs_package
@pytest.mark.parametrize("name", sorted(CASES))
def test_corpus_is_right_or_has_no_intent(rewarp, name):
    case = CASES[name]
    for symbols in case.sizes:
        if "INTENT" in case.reference or case.run(rewarp, symbols, case.inputs(symbols), *FLAGS).status != 3:
            case.check(rewarp, symbols, "tilelang", *FLAGS[1:])


@needs_package
def test_special_values(rewarp):
    formulas = [
        *(f"{name}f(a)" for name in ("tanh", "erf", "expm1", "rsqrt", "round", "rint", "trunc", "fabs")),
        *("fmaxf(a, b)", "fminf(a, b)", "!(a < b) ? 1.0f : 2.0f", "a != b ? 1.0f : 2.0f", "(float)(int)a"),
        *("(float)((unsigned)(int)b * 4000000000u + 7u)", "fmaxf(a, -3.402823466e38f)", "-a"),
        *("__bfloat162float(__float2bfloat16(a))", "__half2float(__float2half(a))"),
    ]
    stores = "".join(f"y[{k} * n + i] = {formula};\n" for k, formula in enumerate(formulas))
    source = f"""#include <cuda_bf16.h>
    #include <cuda_fp16.h>
    __global__ void k(const float* x, const float* w, float* y, int n) {{
      {INDEX}
      if (i >= n) return;
      float a = x[i], b = w[i];
      {stores}
    }}"""
    values = np.array([0, -0.0, 1e-6, 0.5, -2.5, 1.00390625, 2049, 7e4, 3e9, -3e9, np.inf, -np.inf, np.nan], np.float32)
    for name, grid in zip("xw", np.meshgrid(values, values), strict=True):
        np.save(rewarp.folder / f"{name}.npy", grid.ravel())
    tensors = VECTORS | {"w": VECTORS["x"], "y": ("float32", "write", len(formulas), "n")}
    verified(rewarp.run(source, spec_of(tensors, n=len(values) ** 2), *FLAGS, "--input=x=x.npy", "--input=w=w.npy"))


@needs_package
def test_loads_see_tensors_as_they_were_whatever_their_names(rewarp):
    source = f"""__global__ void launch(float* T, float* lane, float expf, int lambda) {{
      {INDEX}
      if (i >= lambda) return;
      float a = T[i], b = lane[i];
      T[i] = b * expf;
      lane[i] = __expf(a);
    }}"""
    tensors = dict.fromkeys(("T", "lane"), ("float32", "read_write", "n"))
    verified(rewarp.run(source, spec_of(tensors, n=300, expf=1.5, **{"lambda": 300}), *FLAGS))


@needs_package
def test_project_stands_alone(rewarp):
    verified(rewarp.run(map_of("expf(x[i]) + 1"), spec_of(VECTORS, n=4096), FLAGS[0], "--out=out"))
    project = rewarp.folder / "out"
    assert "expf(" in (project / "k_950.asc").read_text()
    assert "k_a2.py: unverified" in (project / "README.md").read_text()
    compile((project / "k_a2.py").read_text(), "k_a2.py", "exec")

    def python(*arguments):
        return subprocess.run([PYTHON, *arguments], cwd=project, capture_output=True, text=True, check=False)

    assert python("run_case.py", "k_cpu.py", "cases/0", "results").returncode == 0
    assert "all 4096 elements of y agree" in python("check.py", "cases/0", "results").stdout
    short = "import k_cpu, torch; k_cpu.launch(torch.ones(8), torch.ones(9), 9, (1, 1, 1), (128, 1, 1))"
    assert "Refusal: needs x to have bytes" in python("-c", short).stderr


@needs_package
@pytest.mark.parametrize("name", ["causal_by_mask", "causal_packed_online", "causal_with_log_sum", "gemm_column_major"])
def test_causal_attention_and_column_major_products(rewarp, name, tmp_path_factory):
    case = style_case(name, rewarp.command, tmp_path_factory.getbasetemp())
    case.check(rewarp, case.sizes[0], "tilelang", *FLAGS[1:])
