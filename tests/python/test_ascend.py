"""Vector and cube code for Ascend A2 and A3, on rewarp's model of Ascend C."""

import numpy as np
import pytest
from corpus import CORPUS, Case
from styles import STYLES, style_case

FLAGS = ("--backend=ascendc", "--target=local_cpu", "--no-edge-cases", "--no-session")
CASES = {folder.name: Case.load(folder) for group in ("kernels", "lookalikes") for folder in (CORPUS / group).iterdir()}
QUICK = {"bias_gelu", "flash_attention", "rms_norm_bf16", "sgemm_register_tile", "sum_atomic", "transpose_tiled"}
INDEX = "int i = blockIdx.x * blockDim.x + threadIdx.x;"


def slow_unless(quick, names):
    return [pytest.param(name, marks=[] if name in quick else [pytest.mark.slow]) for name in sorted(names)]


def spec_of(tensors, grid="ceil_div(n, 128)", tolerance=(1e-6, 1e-5), **symbols):
    """A tensor is its dtype, its access and its extents."""
    return {
        "version": 1,
        "launch": {"grid": [grid], "block": [128]},
        "symbols": symbols,
        "tensors": {
            name: {"dtype": dtype, "access": access, "shape": shape}
            for name, (dtype, access, *shape) in tensors.items()
        },
        "verification": {"tolerance": {"atol": tolerance[0], "rtol": tolerance[1]}},
    }


def verified(result):
    assert (result.status, result.json["level"]) == (0, "golden"), result.json["diagnostics"]
    assert "model" in result.json["executed_on"]
    return result


@pytest.mark.parametrize("name", slow_unless(QUICK, [name for name in CASES if "INTENT" in CASES[name].reference]))
def test_operator_gives_numpys_result(rewarp, name):
    CASES[name].check(rewarp, CASES[name].sizes[0], "ascendc", *FLAGS[1:3])


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(CASES))
def test_corpus_is_right_or_refused_at_every_size(rewarp, name):
    case = CASES[name]
    for symbols in case.sizes:
        if "INTENT" in case.reference or case.run(rewarp, symbols, case.inputs(symbols), *FLAGS[:3]).status != 3:
            case.check(rewarp, symbols, "ascendc", *FLAGS[1:3])


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(STYLES))
def test_style_is_right_or_refused(rewarp, name, tmp_path_factory):
    case = style_case(name, rewarp.command, tmp_path_factory.getbasetemp())
    symbols = case.sizes[0]
    result = case.run(rewarp, symbols, case.inputs(symbols), *FLAGS[:3])
    if result.status == 3:
        assert result.error["code"] == "unsupported_plan" or not case.reference["INTENT"]
    else:
        case.check(rewarp, symbols, "ascendc", *FLAGS[1:3])


def test_functions_hold_near_zero_and_on_special_values(rewarp):
    formulas = [
        *(f"{name}f(a)" for name in ("tanh", "erf", "expm1", "log1p", "log2", "rsqrt", "floor", "round", "rint")),
        *("fmaxf(a, b)", "fminf(a, b)", "(a < b) != (a < 0.3f) ? a : b", "(float)(int)a", "powf(a, 3.0f)"),
        *("a != b ? 1.0f : 2.0f", "isnan(a) ? 0.0f : a", "1.0f / ceilf(a)", "1.0f / truncf(a)"),
        "__half2float(__float2half(a * 4096.0f))",
    ]
    source = f"""#include <cuda_fp16.h>
    __global__ void k(const float* x, const float* w, float* y, int n) {{
      {INDEX}
      if (i >= n) return;
      float a = x[i], b = w[i];
      {"".join(f"y[{row} * n + i] = {formula};" for row, formula in enumerate(formulas))}
    }}"""
    magnitudes = np.concatenate([np.geomspace(1e-9, 50, 150), np.linspace(0, 2.5, 101), [np.inf, np.nan]])
    x = np.concatenate([magnitudes, -magnitudes]).astype(np.float32)
    np.save(rewarp.folder / "x.npy", x)
    np.save(rewarp.folder / "w.npy", np.roll(x, 7))
    tensors = {
        "x": ("float32", "read", "n"),
        "w": ("float32", "read", "n"),
        "y": ("float32", "write", len(formulas), "n"),
    }
    spec = spec_of(tensors, tolerance=(0, 2e-6), n=len(x))
    verified(rewarp.run(source, spec, *FLAGS, "--input=x=x.npy", "--input=w=w.npy"))


def test_rows_longer_than_the_buffer_are_normalised_in_place(rewarp):
    source = """__global__ void k(float* x, int cols) {
      __shared__ float part[128];
      float* row = x + blockIdx.x * cols;
      part[threadIdx.x] = 0;
      for (int c = threadIdx.x; c < cols; c += 128) part[threadIdx.x] += row[c] * row[c];
      __syncthreads();
      float total = 0;
      for (int t = 0; t < 128; ++t) total += part[t];
      for (int c = threadIdx.x; c < cols; c += 128) row[c] *= rsqrtf(total / cols);
    }"""
    spec = spec_of({"x": ("float32", "read_write", "rows", "cols")}, grid="rows", rows=2, cols=50_001)
    verified(rewarp.run(source, spec, *FLAGS))


@pytest.mark.parametrize(
    ("dtype", "cuda", "body"),
    [
        ("float16", "half", "y[i] = x[n - 1 - i] * x[i] + x[2 * i];"),
        ("int8", "int8_t", "int a = x[i] * 3 - 99; y[i] = a < -7 ? a : min((int)(x[2 * i] * 1.5f), (uint8_t)x[n]);"),
        pytest.param("int32", "int", "y[i] = x[i] <= x[n] ? max(x[i] * 3 - n, x[n + i]) : 1;", marks=pytest.mark.slow),
        ("float32", "float", "float s = 0; for (int r = 0; r < 2 * n / 7; ++r) s += x[r]; y[i] = x[i] / s;"),
    ],
    ids=["strides", "bytes", "integers", "whole_sum"],
)
def test_expression(rewarp, dtype, cuda, body):
    source = f"""#include <cstdint>
    #include <cuda_fp16.h>
    __global__ void k(const {cuda}* x, {cuda}* y, int n) {{ {INDEX} if (i < n) {{ {body} }} }}"""
    tolerance = (2e-3, 2e-3) if dtype == "float16" else (1e-5, 1e-4)
    spec = spec_of({"x": (dtype, "read", "2 * n"), "y": (dtype, "write", "n")}, tolerance=tolerance, n=777)
    if dtype.startswith("int"):
        spec["tensors"]["x"]["init"] = {"range": [-128, 128]}
    verified(rewarp.run(source, spec, *FLAGS))


def test_empty_product_is_zero(rewarp):
    inputs = {"C": np.ones((3, 5), np.float32)}
    verified(CASES["sgemm_naive"].run(rewarp, {"M": 3, "N": 5, "K": 0}, inputs, *FLAGS[:3]))
    np.testing.assert_array_equal(np.load(rewarp.folder / "C.out.npy"), np.zeros((3, 5)))


def test_reading_what_another_core_stores_is_refused(rewarp):
    source = """__global__ void k(float* x, int n) {
      float next = x[(int)threadIdx.x + 1];
      __syncthreads();
      x[threadIdx.x] = next;
    }"""
    result = rewarp.run(source, spec_of({"x": ("float32", "read_write", "n + 1")}, n=128), *FLAGS)
    assert (result.status, result.error["code"], result.error["line"]) == (3, "unsupported_plan", 4)
    assert "overwritten" in result.error["message"]


def test_difference_in_range_is_a_warning_and_in_the_readme(rewarp):
    source = f"""__global__ void k(const float* x, float* y, int n) {{
      {INDEX}
      if (i >= n) return;
      float most = -INFINITY;
      for (int c = 0; c < n; ++c) most = most > x[i * n + c] ? most : x[i * n + c];
      y[i] = most;
    }}"""
    spec = spec_of({"x": ("float32", "read", "n", "n"), "y": ("float32", "write", "n")}, n=9)
    result = rewarp.run(source, spec, FLAGS[0], *FLAGS[2:], "--target=scaffold", "--out=project")
    warnings = result.json["diagnostics"]
    assert (result.status, {warning["code"] for warning in warnings}) == (0, {"range_differs"})
    assert all(warning["message"] in (rewarp.folder / "project/README.md").read_text() for warning in warnings)


def test_quantiser_that_is_off_at_a_tie_is_told_why(rewarp):
    def quantise(product):
        source = f"""__global__ void k(const float* x, signed char* y, float scale, float zero, int n) {{
          {INDEX}
          if (i < n) y[i] = (signed char)(int)rintf({product} + zero);
        }}"""
        spec = spec_of({"x": ("float32", "read", "n"), "y": ("int8", "write", "n")}, n=1, scale=5.0, zero=-1.0)
        np.save(rewarp.folder / "x.npy", np.array([0.3], np.float32))  # Times 5, it is above 1.5, and rounds to that.
        return rewarp.run(source, spec, *FLAGS, "--input=x=x.npy")

    fused = quantise("x[i] * scale")
    assert (fused.status, fused.error["code"]) == (1, "result_mismatch")
    assert "is 0, expected 1" in fused.error["message"]
    assert "quantiser's tie" in fused.error["suggested_fix"]
    assert [(note["line"], "__fmul_rn" in note["label"]) for note in fused.error["related"]] == [(3, True)]
    assert quantise("__fmul_rn(x[i], scale)").status == 0


def test_one_product_serves_every_size(rewarp):
    case = CASES["sgemm_naive"]
    result = verified(case.run(rewarp, {"M": 3, "N": 5, "K": 2}, {}, *FLAGS[:2]))
    edges = [found["status"] for found in result.json["case_results"] if found["kind"] == "edge"]
    assert len(edges) > 3
    assert set(edges) == {"passed"}


@pytest.mark.parametrize(
    ("statement", "code", "words", "fix"),
    [
        ("y[i] = x[(int)fabsf(x[i])];", "no_intent", "depends on", "dav-3510"),
        ("y[i] = x[i] * 0.1;", "unsupported_plan", "double", "use float"),
        ("y[i] = sinf(x[i]);", "unsupported_plan", "`sin`", "dav-3510"),
    ],
)
def test_refusal_has_the_line_and_what_would_work(rewarp, statement, code, words, fix):
    source = f"__global__ void k(const float* x, float* y, int n) {{\n{INDEX}\nif (i >= n) return;\n{statement}\n}}"
    result = rewarp.run(source, spec_of({"x": ("float32", "read", "n"), "y": ("float32", "write", "n")}, n=200), *FLAGS)
    assert (result.status, result.error["code"], result.error["line"]) == (3, code, 4)
    assert words in result.error["message"]
    assert fix in result.error["suggested_fix"]
