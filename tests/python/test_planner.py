"""The planner's search, plans from files, and their way to a back end."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import ROOT

CUMSUM = (ROOT / "examples/planner/cumsum.cu", "--spec", ROOT / "examples/planner/spec.yaml")
SOURCE = Path(__file__).parent / "sources/planned.cu"
ASCEND = ("--backend=ascendc", "--npu-arch=dav-2201", "--target=local_cpu", "--json")
SCAFFOLD = ("--backend=ascendc", "--target=scaffold", "--out=port", "--json")
PLANNER = ("--allow-llm-plan", "--proof-time=60", "--json")
HEADER = "plan(x: f32*, y: f32*, rows: i32, cols: i32)\naxis r < rows\naxis c < cols\naxis k < cols\n"
MATRIX = ["rows", "cols"]
IMAGES = ["n", "channels", "area"]

# The grid, the symbols, the inputs and the outputs.
KERNELS = {
    "running_peak": ("ceil_div(cols, 32)", {"rows": 20, "cols": 40}, {"x": MATRIX}, {"y": MATRIX}),
    "triangular_product": (
        "n",
        {"n": 12, "m": 40, "alpha": 1.0},
        {"a": ["n", "n"], "b": ["n", "m"]},
        {"c": ["n", "m"]},
    ),
    "channel_statistics": (
        "channels",
        {"n": 8, "channels": 3, "area": 64},
        {"x": IMAGES},
        {"mean": ["channels"], "variance": ["channels"]},
    ),
    "batch_norm": (
        "channels",
        {"n": 8, "channels": 3, "area": 64},
        {"x": IMAGES, "weight": ["channels"], "bias": ["channels"]},
        {"y": IMAGES},
    ),
    "welford_deviation": ("ceil_div(rows, 32)", {"rows": 5, "cols": 200}, {"x": MATRIX}, {"y": ["rows"]}),
    "nearest_distance": (
        "n",
        {"n": 5, "m": 9, "depth": 200},
        {"a": ["n", "depth"], "b": ["m", "depth"]},
        {"y": ["n"]},
    ),
    "retried_sum": ("rows", {"rows": 5, "cols": 70}, {"x": MATRIX}, {"y": ["rows"]}),
    "running_product": ("ceil_div(rows, 32)", {"rows": 5, "cols": 9}, {"x": MATRIX}, {"y": MATRIX}),
}
SOLVED = [name for name in KERNELS if name not in ("retried_sum", "running_product")]


@pytest.fixture
def own_cache(tmp_path):
    return {"REWARP_CACHE_DIR": str(tmp_path / "cache")}


def kernel(rewarp, name):
    grid, symbols, inputs, outputs = KERNELS[name]
    dtype, tolerance = ("float16", 1e-3) if name == "running_peak" else ("float32", 2e-5)
    written = "read_write" if name == "retried_sum" else "write"
    spec = {
        "version": 1,
        "source": {"entry": name},
        "launch": {"grid": [grid], "block": [32]},
        "symbols": symbols,
        "tensors": {
            tensor: {"dtype": dtype, "shape": list(shape), "access": "read" if tensor in inputs else written}
            for tensor, shape in (inputs | outputs).items()
        },
        "verification": {"tolerance": {"atol": tolerance, "rtol": tolerance}},
    }
    (rewarp.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    return SOURCE, "--spec", "spec.yaml"


def plan_file(rewarp, text):
    (rewarp.folder / "given.plan").write_text(text)
    return "--plan", "given.plan"


def edges(result):
    return [case for case in result.json["case_results"] if case["kind"] == "edge"]


def test_scan_reaches_a_verified_ascend_project(rewarp, own_cache):
    refused = rewarp("run", *CUMSUM, *ASCEND, env=own_cache)
    assert (refused.status, refused.error["code"]) == (3, "no_intent")

    x = np.random.default_rng(0).uniform(-1, 1, (6, 70)).astype(np.float32)
    np.save(rewarp.folder / "x.npy", x)
    data = ("--input=x=x.npy", "--output=y=y.npy")
    result = rewarp("run", *CUMSUM, *ASCEND, *data, "--allow-llm-plan", "--out=port", env=own_cache)
    assert (result.status, result.json["level"], result.json["strategy"]) == (0, "golden", "tile_plan")
    np.testing.assert_allclose(np.load(rewarp.folder / "y.npy"), x.cumsum(1), atol=1e-5)
    assert [(call["provider"], call["outcome"]) for call in result.json["llm_calls"]] == [("offline", "proved")]
    assert {case["status"] for case in edges(result)} == {"passed"}
    assert "is proved to compute" in (rewarp.folder / "port/cumsum_tiling.asc").read_text()
    assert json.loads((rewarp.folder / "port/contract.json").read_text())["intents"][0]["proof"] == "this_shape"

    again = rewarp("info", *CUMSUM, *PLANNER, "--llm-provider=mock", env=own_cache).json
    assert (again["llm_used"], again["llm_calls"], again["planner"]["cache_hit"]) == (True, [], True)
    assert again["planner"]["plan"] == result.json["planner"]["plan"]


@pytest.mark.parametrize("name", SOLVED)
def test_search_finds_what_the_proposers_miss(rewarp, name):
    result = rewarp("info", *kernel(rewarp, name), *PLANNER)
    assert result.status == 0, result.json["diagnostics"]
    assert result.json["llm_used"]
    assert (result.json["planner"]["verdict"], result.json["intents"][0]["proof"]) == ("proved", "this_shape")


def test_search_folds_a_statistic_once_for_its_elements(rewarp):
    plan = rewarp("info", *kernel(rewarp, "batch_norm"), *PLANNER).json["planner"]["plan"]
    assert plan.count("reduce(fadd, k,") == 2, plan


@pytest.mark.slow
@pytest.mark.parametrize("name", SOLVED)
def test_found_plan_is_ported(rewarp, name):
    result = rewarp("run", *kernel(rewarp, name), *ASCEND, "--allow-llm-plan", "--no-edge-cases")
    assert (result.status, result.json["level"]) == (0, "golden"), result.json["diagnostics"]
    assert result.json["llm_used"]


def test_planner_is_not_asked_where_there_is_a_plan(rewarp):
    softmax = (ROOT / "examples/softmax/softmax.cu", "--spec", ROOT / "examples/softmax/spec.yaml", "--set=rows=4")
    for command in (("info", *softmax, *PLANNER), ("run", *softmax, *SCAFFOLD, "--allow-llm-plan")):
        result = rewarp(*command)
        assert (result.status, result.json["llm_used"], result.json["llm_calls"]) == (0, False, [])


def test_search_that_fails_hands_off(rewarp):
    result = rewarp("run", *kernel(rewarp, "running_product"), *SCAFFOLD, "--allow-llm-plan")
    assert (result.status, result.error["code"]) == (3, "llm_refused")
    assert (
        "plan(x: f32*, y: f32*, rows: i32, cols: i32)"
        in (rewarp.folder / result.json["planner"]["hand_off"]).read_text()
    )
    assert not (rewarp.folder / "port").exists()


def test_tested_plan_is_never_called_proved(rewarp):
    arguments = kernel(rewarp, "retried_sum")
    info = rewarp("info", *arguments, *PLANNER).json
    assert (info["planner"]["verdict"], info["intents"][0]["proof"]) == ("tested", None)
    assert "NaN" in info["planner"]["tested_on"]

    refused = rewarp("run", *arguments, *ASCEND, "--allow-llm-plan")
    assert (refused.status, refused.error["code"]) == (3, "plan_not_proved")

    result = rewarp("run", *arguments, *ASCEND, "--allow-llm-plan", "--allow-tested-plan", "--out=port")
    assert (result.status, result.json["planner"]["verdict"]) == (0, "tested")
    assert result.diagnostics("plan_only_tested")
    assert {case["status"] for case in edges(result) if case["symbols"]["cols"] != 70} == {"skipped"}
    for name in ("README.md", "retried_sum.asc", "retried_sum_tiling.asc"):
        text = (rewarp.folder / "port" / name).read_text()
        assert "only tested" in text
        assert "proved" not in text
        assert "from a proof" not in text


def test_wrong_plan_is_refuted_by_runs_where_the_prover_gives_up(rewarp):
    plan = plan_file(rewarp, HEADER + "y[r] = reduce(fadd, k, x[r * cols + k])")
    result = rewarp("run", *kernel(rewarp, "retried_sum"), *SCAFFOLD, *plan, "--allow-tested-plan")
    assert (result.status, result.error["code"]) == (1, "plan_refuted")


def test_plan_that_cannot_be_compared_is_not_called_tested(rewarp):
    source = "__global__ void last(const float* x, float* y) { atomicExch(y, x[threadIdx.x]); }"
    tensors = {
        "x": {"dtype": "float32", "shape": [64], "init": {"range": [-1, 1]}},
        "y": {"dtype": "float32", "shape": [1], "init": "zeros"},
    }
    files = rewarp.write(source, {"launch": {"grid": 1, "block": 64}, "tensors": tensors})
    plan = plan_file(rewarp, "plan(x: f32*, y: f32*)\ny[0] = f32(42)")
    result = rewarp("run", *files, *SCAFFOLD, *plan, "--allow-tested-plan")
    assert (result.status, result.json["planner"]["verdict"]) == (3, "none")
    assert "order of atomics" in result.error["message"]


@pytest.mark.parametrize(
    ("value", "status", "code"),
    [
        ("reduce(fadd, k <= c, x[r * cols + k]) - x[r * cols + c]", 1, "plan_refuted"),
        ("reduce(fadd, k, x[r * cols + k])", 1, "plan_refuted"),
        ("reduce(fadd, k <= c, x[r * cols + k]) + x[r * cols + c + 1] * f32(0)", 2, "invalid_plan"),
        ("reduce(fadd, k <= c, x[r * cols + k]) + reduce(fadd, long, f32(0))", 2, "invalid_plan"),
    ],
)
def test_bad_plan_is_not_ported(rewarp, value, status, code):
    plan = plan_file(rewarp, f"{HEADER}axis long < 1000000000000\ny[r * cols + c] = {value}")
    result = rewarp("run", *CUMSUM, *SCAFFOLD, *plan, "--allow-tested-plan")
    assert (result.status, result.error["code"], result.error["file"]) == (status, code, "given.plan")
    assert not (rewarp.folder / "port").exists()


PAIRS = "__global__ void pairs(const float* x, float* y) { int i = threadIdx.x; y[i] = x[3 * i] + x[3 * i + 2]; }"


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("x[3 * i] + x[3 * i + 2] + x[3 * i + 1] * f32(0)", "cancels"),
        ("fconvert<f32>(fconvert<bf16>(x[3 * i])) + x[3 * i + 2]", "the plan rounds"),
    ],
)
def test_plan_that_is_right_only_over_the_reals_is_not_proved(rewarp, value, reason):
    tensors = {"x": {"dtype": "float32", "shape": [768]}, "y": {"dtype": "float32", "shape": [256], "access": "write"}}
    files = rewarp.write(PAIRS, {"launch": {"grid": 1, "block": 256}, "tensors": tensors})
    plan = plan_file(rewarp, f"plan(x: f32*, y: f32*)\naxis i < 256\ny[i] = {value}")
    info = rewarp("info", *files, *plan, "--proof-time=60", "--json")
    assert (info.status, info.error["code"]) == (3, "plan_not_proved")
    assert reason in info.error["message"]
    result = rewarp("run", *files, *SCAFFOLD, *plan, "--allow-tested-plan")
    assert (result.status, result.error["code"]) == (1, "plan_refuted")


def test_edge_size_that_the_plan_does_not_fit_is_skipped(rewarp):
    plan = plan_file(rewarp, HEADER + "y[r * cols + c] = reduce(fadd, k <= c, x[r * 70 + k])")
    result = rewarp("run", *CUMSUM, *ASCEND, *plan)
    assert (result.status, result.json["llm_used"]) == (0, False)
    narrower = [case for case in edges(result) if case["symbols"]["cols"] != 70 and case["symbols"]["rows"] > 1]
    assert narrower
    assert all(case["status"] == "skipped" and "the given plan" in case["detail"] for case in narrower)


def test_plan_that_overflows_where_the_kernel_does_not_is_warned_of(rewarp):
    softmax = (ROOT / "examples/softmax/softmax.cu", "--spec", ROOT / "examples/softmax/spec.yaml", "--set=rows=4")
    plan = plan_file(rewarp, HEADER + "y[r * cols + c] = exp(x[r * cols + c]) / reduce(fadd, k, exp(x[r * cols + k]))")
    result = rewarp("run", *softmax, *SCAFFOLD, *plan)
    assert any("large values" in found["message"] for found in result.diagnostics("range_differs"))


def test_plan_needs_a_back_end_that_ports_one(rewarp):
    result = rewarp("run", *CUMSUM, *plan_file(rewarp, HEADER), "--json")
    assert (result.status, result.error["code"]) == (2, "bad_usage")
