"""`rewarp tune` on the CPU. Nothing here depends on which candidate is the fastest."""

import json

import pytest

SOURCE = """
    __global__ void scale(const float* x, float* y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[i] * 3;
    }
"""
SPEC = """
    symbols: {n: 20000}
    launch: {grid: ["ceil_div(n, 256)"], block: [256]}
    tensors:
      x: {dtype: float32, shape: [n], access: read}
      y: {dtype: float32, shape: [n], access: write}
"""
PRODUCT = """
    __global__ void product(const float* a, const float* b, float* c, int n) {
      int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
      if (row >= n || column >= n) return;
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
      c[row * n + column] = sum;
    }
"""
PRODUCT_SPEC = """
    symbols: {n: 70}
    launch: {grid: ["ceil_div(n, 16)", "ceil_div(n, 16)"], block: [16, 16]}
    tensors:
      a: {dtype: float32, shape: [n, n], access: read}
      b: {dtype: float32, shape: [n, n], access: read}
      c: {dtype: float32, shape: [n, n], access: write}
"""


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REWARP_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("REWARP_THREADS", "2")


def names_in(report):
    return {name for candidate in report["candidates"] for name in candidate["parameters"]}


def test_candidates_are_real_and_the_verdict_reaches_the_next_run(rewarp):
    kernel = rewarp.write(SOURCE, SPEC)
    done = rewarp("tune", *kernel, "--no-substitute", "--no-edge-cases", "--out=out", "--json")
    assert done.status == 0, done.stdout
    report = done.json
    candidates = report["candidates"]
    assert candidates[0]["parameters"] == {}
    assert names_in(report) == {"lanes", "threads_per_pass", "chunk_divisor"}
    assert {candidate["status"] for candidate in candidates} == {"finalist", "eliminated", "duplicate"}
    assert len({candidate["artifact_hash"] for candidate in candidates}) >= 3
    assert all(candidate["seconds"] for candidate in candidates if candidate["status"] != "duplicate")
    assert report["baseline_verification"]["passed"]
    assert report["noise"] > 0
    assert report["kept"] == (report["outcome"] == "winner") == (report["speedup"] > 1 / (1 - report["noise"]))
    assert json.loads((rewarp.folder / "out/tuning_report.json").read_text())["candidates"] == candidates

    later = rewarp("run", *kernel, "--no-substitute", "--no-edge-cases", "--json").json
    assert later["passed"]
    assert later["tuned_parameters"] == candidates[report["winner"] or 0]["parameters"]


def test_a_replaced_kernel_has_its_tiles_tuned(rewarp):
    kernel = rewarp.write(PRODUCT, PRODUCT_SPEC)
    report = rewarp("tune", *kernel, "--no-edge-cases", "--json", env={"REWARP_SUBSTITUTE": "always"}).json
    assert names_in(report) == {"tile_edge", "panel_depth"}
    assert {candidate["status"] for candidate in report["candidates"]} == {"finalist", "eliminated"}


def test_a_faulty_kernel_is_not_tuned(rewarp):
    done = rewarp("tune", *rewarp.write(SOURCE.replace("if (i < n)", ""), SPEC), "--json")
    assert (done.status, done.error["code"]) == (1, "out_of_bounds")
    assert "candidates" not in done.json


def test_a_back_end_without_parameters_says_so(rewarp):
    done = rewarp("tune", *rewarp.write(SOURCE, SPEC), "--backend=reference", "--json")
    assert (done.status, done.error["code"]) == (3, "nothing_to_tune")


def test_the_search_starts_from_what_derive_shows(rewarp):
    derived = rewarp("shape", "derive", "--backend=cpu", "--json").json
    assert derived["cpu_parameters"]["lanes"] == derived["shape"]["vector_bits"] // 32
    assert derived["cpu_formulas"]["lanes"]["formula"] == "vector_bits / 32"


@pytest.mark.parametrize(
    ("body", "wide", "narrow"),
    [
        ("y[i] = x[i] * 3;", 64, 32),
        ("float sum = 0; for (int k = 0; k < n; ++k) sum += x[k * n + i]; y[i] = sum;", 256, 64),
        ("if (threadIdx.x & 2) y[i] = x[i];", 256, 32),
        ("y[i] = x[i / n * 7 + i % n];", 32, 32),
    ],
)
def test_a_pass_is_as_wide_as_the_processor_repays(rewarp, body, wide, narrow):
    source = SOURCE.replace("if (i < n) y[i] = x[i] * 3;", body)
    for processor, threads in (("x86-64-v4", wide), ("x86-64-v3", narrow)):
        remarks = rewarp("emit", *rewarp.write(source, SPEC), "--to=remarks", "--processor", processor).stdout
        assert f"from here: {threads} threads at once" in remarks
