"""The calls to NVIDIA's driver, against the stand-in of tests/cuda_driver, and the race that is meant for a GPU."""

import os
import shutil
import subprocess

import pytest
import yaml
from ptx_tools import BUILD

ROOT = BUILD.parent
DOUBLES = """
__global__ void twice(int* x, int n) {
  extern __shared__ int staged[];
  staged[n] = x[threadIdx.x];
  x[threadIdx.x] = 2 * staged[n];
}
"""
SWAPS = """
#include <cooperative_groups.h>
__global__ void swaps(int* x, int* y) {
  x[blockIdx.x] = blockIdx.x;
  cooperative_groups::this_grid().sync();
  y[blockIdx.x] = x[gridDim.x - 1 - blockIdx.x];
}
"""


def with_driver(**settings):
    return {"LD_LIBRARY_PATH": str(BUILD / "tests/cuda_driver")} | {
        f"STAND_IN_{k.upper()}": v for k, v in settings.items()
    }


def run_doubles(rewarp, *flags, words=1, **settings):
    spec = {
        "launch": {"grid": [1], "block": [1], "shared_memory": 4 * words},
        "symbols": {"n": words - 1},
        "tensors": {"x": {"dtype": "int32", "shape": [1], "access": "read_write"}},
    }
    files = rewarp.write(DOUBLES, spec)
    return rewarp("run", *files, "--json", "--no-session", "--backend", "ptx", *flags, env=with_driver(**settings))


@pytest.mark.parametrize(
    ("flags", "executed_on"),
    [
        ([], "Stand-in 61, with PTX for sm_60"),
        (["--device", "1"], "Stand-in 87, with PTX for sm_86"),
        (["--device", "in 120"], "Stand-in 120, with PTX for sm_90"),
        (["--device", "1", "--arch", "sm_75"], "Stand-in 87, with PTX for sm_75"),
    ],
)
def test_code_suits_the_chosen_gpu(rewarp, flags, executed_on):
    result = run_doubles(rewarp, *flags, gpus="61,87,120")
    assert result.status == 0, result.stdout
    assert result.json["executed_on"] == executed_on


def test_doctor_lists_the_gpus(rewarp):
    backends = rewarp("doctor", "--json", env=with_driver(gpus="75,90")).json["backends"]
    assert [found["devices"] for found in backends if found["name"] == "ptx"] == [["Stand-in 75", "Stand-in 90"]]


def test_large_shared_memory_is_requested(rewarp):
    assert run_doubles(rewarp, words=20_000).status == 0
    result = run_doubles(rewarp, words=30_000)
    assert (result.status, result.error["code"], result.error["line"]) == (3, "exceeds_limit", 1)


@pytest.mark.parametrize(
    ("settings", "flags", "status", "code", "words"),
    [
        ({"gpus": "none"}, [], 3, "backend_unavailable", "CUDA_ERROR_NO_DEVICE"),
        ({"gpus": "52"}, [], 3, "backend_unavailable", "is an sm_52"),
        ({"gpus": "75"}, ["--arch", "sm_80"], 3, "backend_unavailable", "cannot run code for sm_80"),
        ({"fails": "cuMemAlloc=2"}, [], 3, "out_of_memory", "4 bytes"),
        ({"fails": "cuModuleLoadDataEx=218"}, [], 3, "driver_failed", "ptxas refuses it"),
        ({"fails": "cuLaunchKernel=701"}, [], 3, "exceeds_limit", "registers"),
        ({"fails": "cuLaunchKernel=1"}, [], 3, "driver_failed", "cuLaunchKernel failed: error 1"),
        ({"fails": "cuStreamSynchronize=700"}, [], 1, "device_lost", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ({"fails": "cuMemcpyDtoH=719"}, [], 1, "device_lost", "cuMemcpyDtoH"),
    ],
)
def test_a_failure_is_an_error_and_no_result(rewarp, settings, flags, status, code, words):
    result = run_doubles(rewarp, *flags, "--output", "x=x.npy", **settings)
    assert (result.status, result.error["code"]) == (status, code)
    assert words in result.error["message"]
    assert not (rewarp.folder / "x.npy").exists()


def test_a_grid_barrier_launches_cooperatively(rewarp):
    spec = """
        launch: {grid: [n], block: [1]}
        symbols: {n: 5}
        tensors: {x: {dtype: int32, shape: [n], access: write}, y: {dtype: int32, shape: [n], access: write}}
    """
    command = ["run", *rewarp.write(SWAPS, spec), "--json", "--backend", "ptx", "--no-edge-cases"]
    assert rewarp(*command, env=with_driver()).status == 0
    result = rewarp(*command, "--set", "n=33", env=with_driver())
    assert (result.status, result.error["code"], result.error["line"]) == (3, "exceeds_limit", 2)


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="no nvcc")
def test_the_race_needs_no_compiler_and_notices_a_difference(tmp_path):
    for folder, size in [("kernels/saxpy", 300), ("gpu/hgemm_naive", 24)]:
        case = shutil.copytree(ROOT / "bench" / folder, tmp_path / "cases" / folder)
        spec = yaml.safe_load((case / "spec.yaml").read_text())
        spec["symbols"]["n"] = size
        (case / "spec.yaml").write_text(yaml.safe_dump(spec))
    bundle = tmp_path / "bundle"
    subprocess.run([BUILD / "bench/gpu/gpu_race", "prepare", bundle, "sm_80", tmp_path / "cases"], check=True)

    def race():
        environment = os.environ | with_driver() | {"REWARP_CACHE_DIR": str(tmp_path / "empty")}
        return subprocess.run([bundle / "gpu_race", "1"], env=environment, capture_output=True, text=True, check=False)

    done = race()
    assert done.returncode == 0, done.stderr
    assert "agree; ran as mma of 24 x 24 x 24 in f16" in done.stdout
    assert "geometric mean" in done.stdout

    other = bundle / "cases/saxpy/nvcc.ptx"
    other.write_text(other.read_text().replace("st.global", "// st.global"))
    done = race()
    assert done.returncode == 1
    assert "DIFFER" in done.stdout

    shutil.rmtree(bundle / "store")
    assert "rewarp-compile" in race().stderr
