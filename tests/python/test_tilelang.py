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


def stores_of(formulas):
    return "".join(f"y[{k} * n + i] = {formula};\n" for k, formula in enumerate(formulas))


def save_all_pairs(rewarp, values):
    for name, grid in zip("xw", np.meshgrid(values, values), strict=True):
        np.save(rewarp.folder / f"{name}.npy", grid.ravel())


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


def test_slow_start_is_not_called_a_bug(rewarp, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\nprintf 0.1.16\n[ "$3" != --serve ] || exec cat\n')  # It never answers.
    python.chmod(0o755)
    monkeypatch.setenv("REWARP_TILELANG_PYTHON", str(python))
    result = rewarp.run(map_of("x[i]"), spec_of(VECTORS, n=64), *FLAGS, "--timeout=1")
    assert (result.status, result.error["code"]) == (1, "timeout")
    assert "raise --timeout" in result.error["suggested_fix"]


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
    source = f"""#include <cuda_bf16.h>
    #include <cuda_fp16.h>
    __global__ void k(const float* x, const float* w, float* y, int n) {{
      {INDEX}
      if (i >= n) return;
      float a = x[i], b = w[i];
      {stores_of(formulas)}
    }}"""
    values = np.array([0, -0.0, 1e-6, 0.5, -2.5, 1.00390625, 2049, 7e4, 3e9, -3e9, np.inf, -np.inf, np.nan], np.float32)
    save_all_pairs(rewarp, values)
    tensors = VECTORS | {"w": VECTORS["x"], "y": ("float32", "write", len(formulas), "n")}
    verified(rewarp.run(source, spec_of(tensors, n=len(values) ** 2), *FLAGS, "--input=x=x.npy", "--input=w=w.npy"))


@needs_package
def test_constants_keep_every_bit(rewarp):
    formulas = ["a * 1.2345678f", "a / 3.0f", "a / 0.0f", "a * 0.0f", "(a + 12582912.0f) * 1.0000001f"]
    formulas += ["(int)(a + 2147483648.0f)", "a * 0.1234567890123"]
    source = f"""__global__ void k(const float* x, double* y, int n) {{
      {INDEX}
      if (i >= n) return;
      float a = x[i];
      {stores_of(formulas)}
    }}"""
    tensors = VECTORS | {"y": ("float64", "write", len(formulas), "n")}
    result = rewarp.run(source, spec_of(tensors, tolerance=(0, 0), n=129), *FLAGS, "--out=out")
    verified(result)
    omitted = [warning for warning in result.json["diagnostics"] if warning["code"] == "dialect_omitted"]
    assert ["use float" in warning["suggested_fix"] for warning in omitted] == [True, True]


@needs_package
def test_shifts_by_any_amount(rewarp):
    terms = ["a << b", "a >> b", "(unsigned)a >> b", "a >> 4 & 15", "(long long)a >> b", "(unsigned long long)a >> 40"]
    total = " + ".join(f"{2 * k + 1} * (int)({term})" for k, term in enumerate(terms))
    source = f"""__global__ void k(const int* x, const int* w, int* y, int n) {{
      {INDEX}
      if (i >= n) return;
      int a = x[i], b = w[i];
      y[i] = {total};
    }}"""
    values = np.array([0, 1, 7, 31, 32, 63, 64, -1, -12345678, 2**31 - 1, -(2**31)], np.int32)
    save_all_pairs(rewarp, values)
    tensors = dict.fromkeys("xw", ("int32", "read", "n")) | {"y": ("int32", "write", "n")}
    verified(rewarp.run(source, spec_of(tensors, n=len(values) ** 2), *FLAGS, "--input=x=x.npy", "--input=w=w.npy"))


@needs_package
def test_more_axes_than_a_grid_has(rewarp):
    source = f"""__global__ void k(const float* x, float* y) {{
      {INDEX}
      if (i < 2 * 3 * 4 * 5 * 7) y[i] = x[i % 7 * 120 + i / 7 % 5 * 24 + i / 35 % 4 * 6 + i / 140 % 3 * 2 + i / 420];
    }}"""
    verified(rewarp.run(source, spec_of(VECTORS, n=840), *FLAGS))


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
def test_project_replaces_only_a_project_and_all_of_it(rewarp, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path_factory.mktemp("scratch")))
    project = rewarp.folder / 'it\'s "$(out)"'
    project.mkdir()
    (project / "README.md").write_text("mine")

    def port(formula):
        source = map_of(formula).replace("x[i]", "block_idx[i]").replace("* x", "* block_idx")
        return rewarp.run(
            source, spec_of({"block_idx": VECTORS["x"], "y": VECTORS["y"]}, n=64), *FLAGS, f"--out={project}"
        )

    assert (port("-x[i]").status, (project / "README.md").read_text()) == (2, "mine")
    (project / "README.md").unlink()
    verified(port("-x[i]"))
    assert "float* block_idx_2" in (project / "k_950.asc").read_text()  # The chip has a `block_idx` of its own.
    assert 'T.symbolic("y_length")' in (project / "k_a2.py").read_text()
    verified(port("atanf(x[i])"))
    assert [path.name for path in project.glob("k_*")] == ["k_cpu.py"]
    assert not list(scratch.glob("*.so"))


@needs_package
@pytest.mark.parametrize("name", ["causal_by_mask", "causal_packed_online", "causal_with_log_sum", "gemm_column_major"])
def test_causal_attention_and_column_major_products(rewarp, name, tmp_path_factory):
    case = style_case(name, rewarp.command, tmp_path_factory.getbasetemp())
    case.check(rewarp, case.sizes[0], "tilelang", *FLAGS[1:])


@needs_package
def test_plan_from_the_planner(rewarp):
    example = Path(__file__).parents[2] / "examples/planner"
    result = rewarp("run", example / "cumsum.cu", "--spec", example / "spec.yaml", *FLAGS, "--allow-llm-plan", "--json")
    verified(result)
    assert result.json["planner"]["verdict"] == "proved"
