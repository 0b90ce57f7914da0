"""What `rewarp bench` counts and explains. Nothing here depends on how long a launch takes."""

import numpy as np
import pytest

SOURCE = """
    __global__ void blend(const float* x, const int* index, float* y, float* total) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      float near = x[i];
      float far = x[index[i]];
      y[i] = fmaf(near, far, -expf(near));
      if (threadIdx.x == 0) atomicAdd(total, 1.0f);
    }
"""
SPEC = """
    symbols: {blocks: 3}
    launch: {grid: [blocks], block: [64]}
    tensors:
      x: {dtype: float32, shape: [64 * blocks], access: read}
      index: {dtype: int32, shape: [64 * blocks], access: read, init: zeros}
      y: {dtype: float32, shape: [64 * blocks], access: write}
      total: {dtype: float32, shape: [1], access: read_write, init: zeros}
"""
OPERATIONS_IN_BLOCK = 64 * 3 + 1
ONE_TENSOR = """
    launch: {{grid: [{blocks}], block: [64]}}
    tensors:
      y: {{dtype: float32, shape: [64 * {blocks}], access: read_write}}
"""


@pytest.fixture
def bench(rewarp):
    def run(*flags, source=SOURCE, spec=SPEC, env=None):
        return rewarp("bench", *rewarp.write(source, spec), "--repeat=5", *flags, env=env)

    return run


def test_each_launch_gets_the_same_input(bench, rewarp):
    report = bench("--output=total=total.npy", "--json").json
    assert (report["launches"], report["bytes"]) == (5, 3 * 192 * 4 + 8)
    assert 0 < report["best_seconds"] <= report["median_seconds"]
    assert report["gigabytes_per_second"] == pytest.approx(report["bytes"] / report["best_seconds"] / 1e9)
    assert np.load(rewarp.folder / "total.npy") == [3]


def test_each_launch_gets_the_same_globals(bench, rewarp):
    source = """
        __device__ int launches = 7;
        __global__ void count(float* y) { if (threadIdx.x == 0) y[0] = ++launches; }
    """
    bench("--output=y=y.npy", source=source, spec=ONE_TENSOR.format(blocks=1))
    assert np.load(rewarp.folder / "y.npy")[0] == 8


def test_a_small_launch_is_counted_exactly(bench):
    report = bench("--json").json
    assert (report["float_operations"], report["float_operations_estimated"]) == (3 * OPERATIONS_IN_BLOCK, False)
    assert report["gigaflops"] == pytest.approx(report["float_operations"] / report["best_seconds"] / 1e9)
    assert f"counting {3 * OPERATIONS_IN_BLOCK} operations\n" in bench().stdout


def test_a_large_launch_is_estimated_from_all_over_the_grid(bench):
    source = """
        __global__ void ramp(float* y) {
          for (int k = 0; k < blockIdx.x; k++) y[blockIdx.x * 64 + threadIdx.x] += 1.0f;
        }
    """
    spec = ONE_TENSOR.format(blocks=400)
    report = bench("--json", source=source, spec=spec).json
    assert report["float_operations_estimated"]
    assert 1 < report["blocks_counted"] < 400
    assert report["float_operations"] == pytest.approx(64 * sum(range(400)), rel=0.05)
    assert "counting an estimate of" in bench(source=source, spec=spec).stdout


def test_a_fault_leaves_a_time_and_no_count(bench):
    racy = {"source": "__global__ void racy(float* y) { y[0] += threadIdx.x; }", "spec": ONE_TENSOR.format(blocks=1)}
    result = bench("--json", **racy)
    assert (result.status, result.json["float_operations"], result.json["gigaflops"]) == (0, None, None)
    assert "data_race" in result.json["not_counted_because"]
    assert bench("--json", "--allow=data_race", **racy).json["float_operations"] == 64


def test_limits_are_kept_for_each_number_of_threads(bench, tmp_path):
    def limits(threads, *flags):
        env = {"REWARP_CACHE_DIR": str(tmp_path / "cache"), "REWARP_THREADS": str(threads)}
        return bench("--json", *flags, env=env).json["limits"]

    first = limits(1)
    assert (first["threads"], first["cache_hit"]) == (1, False)
    assert min(first["gigaflops"], first["read_gigabytes_per_second"], first["copy_gigabytes_per_second"]) > 0
    assert limits(2).items() >= {"threads": 2, "cache_hit": False}.items()
    assert limits(1) == first | {"cache_hit": True}
    again = limits(1, "--remeasure")
    assert not again["cache_hit"]
    assert limits(1) == again | {"cache_hit": True}


def test_the_interpreter_has_no_limits_or_remarks(bench):
    assert bench("--json", "--backend=reference").json["limits"] is None
    refused = bench("--json", "--backend=reference", "--explain")
    assert (refused.status, refused.error["code"]) == (2, "bad_usage")


def test_explain_puts_remarks_under_their_lines(bench):
    lines = bench("--explain").stdout.splitlines()
    under = lines[lines.index("    3 |   float near = x[i];") + 1 :]
    assert "      |                ^ load: whole vectors" in under
    assert "remarks" not in bench("--json").json


def test_explain_takes_a_path_with_colons(rewarp):
    rewarp.write(SOURCE, SPEC)
    (rewarp.folder / "kernel.cu").rename(rewarp.folder / "a:1: b.cu")
    remarks = rewarp("bench", "a:1: b.cu", "--spec=spec.yaml", "--repeat=1", "--explain", "--json").json["remarks"]
    assert any(
        remark["file"].endswith("a:1: b.cu") and remark["line"] == 4 and "gathered" in remark["text"]
        for remark in remarks
    )
