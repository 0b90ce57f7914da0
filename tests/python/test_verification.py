"""What `rewarp run` compares, and what it says about it."""

import numpy as np
import pytest
from conftest import ROOT


def spec(n=1000, block=64, dtype="float32", **tensors):
    return {
        "launch": {"grid": [f"ceil_div(n, {block})"], "block": [block]},
        "symbols": {"n": n},
        "tensors": {
            "x": {"dtype": "float32", "shape": ["n"], "access": "read"},
            "y": {"dtype": dtype, "shape": ["n"], "access": "write"},
        }
        | tensors,
    }


def kernel(body, parameters="const float* x, float* y, int n"):
    """`body` starts on line 3."""
    return f"__global__ void k({parameters}) {{\n  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  {body}\n}}\n"


DOUBLE = kernel("if (i < n) y[i] = 2 * x[i];")


def user_output(result):
    return result.json["case_results"][0]["outputs"][0]


def test_every_element_of_a_million_is_compared(rewarp):
    result = rewarp.run(DOUBLE, spec(n=1 << 20, block=256))
    report = result.json
    assert (result.status, report["passed"], report["level"], report["diagnostics"]) == (0, True, "golden", [])
    assert user_output(result)["compared"] == 1 << 20
    assert report["coverage"]["interpreted"] == "whole"
    assert report["coverage"]["unchecked"] == []
    assert "n = 1" in report["coverage"]["edge_cases"]


def test_reference_backend_claims_no_comparison(rewarp):
    result = rewarp.run(DOUBLE, spec(), "--backend", "reference")
    assert result.json["passed"] is True
    assert "interpreter" in result.json["executed_on"]
    assert result.json["compared_with"] is None
    assert user_output(result)["compared"] == 0


@pytest.mark.parametrize(("dtype", "ctype", "rtol"), [("float64", "double", 1e-10), ("int32", "int", 0)])
def test_default_tolerance_follows_the_dtype(rewarp, dtype, ctype, rtol):
    source = kernel("if (i < n) y[i] = 100 * x[i];", f"const float* x, {ctype}* y, int n")
    assert rewarp.run(source, spec(dtype=dtype), "--backend=reference").json["tolerance"]["rtol"] == rtol


@pytest.mark.parametrize(
    ("body", "code", "need"),
    [
        ("if (i < (n + 3) / 4) ((float4*)y)[i] = ((const float4*)x)[i];", "out_of_bounds", "a multiple of 4"),
        ("y[i] = x[i];", "out_of_bounds", "a multiple of 64"),
        ("if (i < n) y[i] = x[i] + x[2];", "out_of_bounds", "at least 3"),
        (
            "if (i < n) { float s = 0; for (int j = n; j != 0; j -= 2) s += x[i]; y[i] = s; }",
            "timeout",
            "a multiple of 2",
        ),
    ],
)
def test_fault_at_an_edge_size_names_the_precondition(rewarp, body, code, need):
    result = rewarp.run(kernel(body), spec(n=256))
    assert result.status == 0
    [warning] = result.json["diagnostics"]
    assert (warning["severity"], warning["code"]) == ("warning", code)
    assert f"needs n to be {need}:" in warning["message"]


def test_illegal_launch_at_an_edge_size_is_skipped(rewarp):
    result = rewarp.run(DOUBLE, spec(n=256) | {"launch": {"grid": ["n / 64"], "block": [64]}})
    assert (result.status, result.json["diagnostics"]) == (0, [])
    assert {case["name"]: case["status"] for case in result.json["case_results"]}["n = 1"] == "skipped"


def test_block_sizes_that_follow_a_symbol_are_not_all_compiled(rewarp):
    result = rewarp.run(DOUBLE, spec() | {"launch": {"grid": [1], "block": ["n"]}})
    cases = result.json["case_results"]
    assert len({case["name"] for case in cases if case["status"] == "passed"}) == 3
    assert any(case["status"] == "interpreted" for case in cases)


def test_generated_indices_are_not_blamed_on_a_size(rewarp):
    source = kernel("if (i < n) y[i] = x[at[i]];", "const float* x, const int* at, float* y, int n")
    np.save(rewarp.folder / "at.npy", np.arange(10, dtype=np.int32))
    at = {"dtype": "int32", "shape": ["n"], "access": "read"}
    result = rewarp.run(source, spec(n=10, at=at), "--input", "at=at.npy")
    assert result.status == 0
    [warning] = result.json["diagnostics"]
    assert "init" in warning["suggested_fix"]


def test_unwritten_elements_are_reported(rewarp):
    result = rewarp.run(kernel("if (i < n && i % 4) y[i] = x[i];"), spec())
    assert result.status == 0
    assert "250 of its 1000" in result.diagnostics("unwritten_output")[0]["message"]


def test_copies_of_unwritten_bytes_are_not_compared(rewarp):
    body = "__shared__ Padded s[64]; s[i % 64].value = i; if (i < n) y[i] = s[i % 64];"
    source = "struct alignas(8) Padded { int value; };\n" + kernel(body, "const float* x, Padded* y, int n")
    result = rewarp.run(source, spec(y={"dtype": "int32", "shape": ["n", 2], "access": "write"}))
    assert result.status == 0
    assert (user_output(result)["compared"], user_output(result)["undefined"]) == (1000, 1000)
    assert [found["code"] for found in result.json["diagnostics"]] == ["undefined_output"]


def test_magnified_rounding_points_at_the_maths_function(rewarp):
    source = kernel("if (i < n) y[i] = tanhf(x[i]) * 1e9f;", "const float* x, int* y, int n")
    result = rewarp("run", *rewarp.write(source, spec(dtype="int32")))
    assert result.status == 1
    assert "may differ in its last bits" in result.stderr
    assert "tolerance" not in result.stderr


def test_order_of_atomics_is_no_failure(rewarp):
    source = kernel(
        "if (i < n && x[i] > 0) y[atomicAdd(used, 1)] = x[i];", "const float* x, float* y, int* used, int n"
    )
    used = {"dtype": "int32", "shape": [1], "access": "read_write", "init": "zeros"}
    result = rewarp.run(source, spec(n=20000, used=used), "--output=used=used.npy", "--output=x=x.npy")
    assert result.status == 0
    assert user_output(result)["order_dependence"] == "arbitrary"
    assert user_output(result)["unchecked"] == 0
    assert result.diagnostics("order_dependent")
    assert np.load(rewarp.folder / "used.npy")[0] == (np.load(rewarp.folder / "x.npy") > 0).sum()


def test_large_launch_is_sampled_and_reduced(rewarp):
    source = kernel("if (i < n) { y[i] = x[i]; atomicAdd(count, 1); }", "const float* x, float* y, int* count, int n")
    count = {"dtype": "int32", "shape": [1], "access": "read_write", "init": "zeros"}
    result = rewarp.run(source, spec(n=200_000, count=count), "--budget=500000", "--no-edge-cases")
    assert result.status == 0
    assert result.json["coverage"]["interpreted"] == "sampled"
    assert [line.split(":")[0] for line in result.json["coverage"]["unchecked"]] == ["y", "count"]
    assert "count" in result.diagnostics("unchecked_output")[0]["message"]
    full, reduced = result.json["case_results"]
    assert 0 < full["outputs"][0]["compared"] < 200_000
    assert (reduced["kind"], reduced["status"]) == ("reduced", "passed")
    assert [output["unchecked"] for output in reduced["outputs"]] == [0, 0]


def test_sample_holds_the_last_block(rewarp):
    result = rewarp.run(kernel("y[i] = x[i];"), spec(n=200_001), "--budget=100000")
    assert (result.status, result.error["code"], result.error["line"]) == (1, "out_of_bounds", 3)


def test_allowed_race_is_a_warning_and_runs_in_lock_step(rewarp):
    source = kernel("__shared__ float s[32]; s[i % 32] = x[i]; y[i] = s[31 - i % 32];")
    assert rewarp.run(source, spec(n=64, block=32)).status == 1
    result = rewarp.run(source, spec(n=64, block=32), "--allow", "data_race", "--output=x=x.npy", "--output=y=y.npy")
    assert result.status == 0
    assert result.diagnostics("data_race")[0]["severity"] == "warning"
    x, y = (np.load(rewarp.folder / name).reshape(2, 32) for name in ["x.npy", "y.npy"])
    np.testing.assert_array_equal(y, x[:, ::-1])


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_printf_appears_once(rewarp, backend):
    arguments = rewarp.write(kernel('if (i < n) y[i] = x[i]; if (i == 0) printf("n is %d\\n", n);'), spec())
    plain = rewarp("run", *arguments, "--backend", backend)
    assert (plain.stdout + plain.stderr).count("n is ") == 1
    assert plain.stdout.startswith("n is 1000\n")
    as_json = rewarp("run", *arguments, "--backend", backend, "--json")
    assert as_json.json["passed"] is True
    assert as_json.stderr == "n is 1000\n"


def test_printf_before_a_fault_is_shown(rewarp):
    result = rewarp.run(kernel('if (i == 0) { printf("here\\n"); y[n] = x[0]; }'), spec())
    assert (result.status, result.stderr) == (1, "here\n")


def test_aliased_tensors_run_in_place(rewarp):
    aliased = spec()
    for tensor in aliased["tensors"].values():
        tensor["alias_group"] = "a"
    result = rewarp.run(DOUBLE, aliased)
    assert (result.status, user_output(result)["compared"]) == (0, 1000)


def test_gpu_reference_is_replaced_and_says_so(rewarp):
    result = rewarp.run(DOUBLE, spec() | {"verification": {"reference": "gpu"}})
    assert result.json["level"] == "golden"
    assert result.diagnostics("reference_replaced")


def test_the_reduced_size_of_a_cubic_kernel_uses_its_budget(rewarp):
    case = ROOT / "bench/kernels/sgemm_tiled"
    report = rewarp("run", case / "kernel.cu", "--spec", case / "spec.yaml", "--no-edge-cases", "--json").json
    [reduced] = [result for result in report["case_results"] if result["kind"] == "reduced"]
    assert reduced["status"] == "passed"
    assert reduced["blocks"] > 4
