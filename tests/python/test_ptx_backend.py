"""Emitting PTX, and running it on the model. ptxas checks the text; nothing here runs on a GPU."""

import os
import subprocess

import numpy as np
import pytest
from corpus import CORPUS, Case
from ptx_tools import ARCHITECTURES, BUILD, MODEL, assemble

CASES = sorted(folder for kind in ("kernels", "lookalikes") for folder in (CORPUS / kind).iterdir())
# Between them: atomics, warp ops, locks, halves, constants, local arrays and tiles.
VARIED = {"conv2d", "rms_norm_bf16", "sgemm_shared_tile", "spin_lock", "topk_local_array", "warp_aggregated_atomics"}


def some_of(cases):
    return [pytest.param(case, id=case.name, marks=() if case.name in VARIED else pytest.mark.slow) for case in cases]


@pytest.mark.parametrize("folder", some_of(CASES))
def test_corpus_assembles_for_every_architecture(rewarp, folder):
    source = [folder / "kernel.cu", "--spec", folder / "spec.yaml"]
    for flags in [*(["--arch", arch] for arch in ARCHITECTURES), ["-O0"]]:
        result = rewarp("emit", *source, "--to", "ptx", "-o", "k.ptx", *flags)
        assert result.status == 0, result.stderr
        assemble(rewarp.folder / "k.ptx")


@pytest.mark.parametrize("folder", some_of(CASES))
def test_corpus_runs_on_the_model(rewarp, folder):
    case = Case.load(folder)
    arch = ARCHITECTURES[CASES.index(folder) % len(ARCHITECTURES)]
    case.check(rewarp, case.sizes[0], "ptx", "--ptx-device", "model", "--arch", arch, "--no-edge-cases")


def test_every_op_assembles(tmp_path):
    """The conformance suite has each op at each type, and the random kernels every kind of control flow."""
    command = [BUILD / "tests/gpu_test", "--gtest_filter=*Meaning*/ptx*"]
    environment = os.environ | {"REWARP_PTX_STORE": str(tmp_path), "REWARP_RANDOM_COUNT": "4"}
    subprocess.run(command, env=environment, capture_output=True, check=True)
    modules = list(tmp_path.glob("*.ptx"))
    assert len(modules) > 30
    for module in modules:
        assemble(module)


GREETS = r"""
#include <cassert>
__constant__ int weights[3] = {2, 3, 5};
__device__ const int* chosen = weights + 1;
__device__ int calls;
__global__ void greet(int* out, int n) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  assert(n > 0);
  if (t == 0) printf("%s %d\n", "n is", n);
  atomicAdd(&calls, 1);
  if (t < n) out[t] = weights[t % 3] * *chosen;
}
"""
GREETS_SPEC = """
launch: {grid: [2], block: [24]}
symbols: {n: 40}
tensors: {out: {dtype: int32, shape: [40], access: write}}
"""


def test_ptx_without_a_spec_stands_alone(rewarp):
    rewarp.write(GREETS, GREETS_SPEC)
    result = rewarp("emit", "kernel.cu", "--to", "ptx", "-o", "k.ptx")
    assert (result.status, result.stderr) == (0, "")
    text = (rewarp.folder / "k.ptx").read_text()
    assert ".target sm_70" in text
    assert ".reqntid" not in text
    assemble(rewarp.folder / "k.ptx")

    # Its parameters keep their names, so the source's own spec binds.
    result = rewarp("run", "k.ptx", "--spec", "spec.yaml", "--output", "out=out.npy", "--no-edge-cases")
    assert result.status == 0, result.stderr
    assert "n is 40" in result.stdout
    np.testing.assert_array_equal(np.load(rewarp.folder / "out.npy"), 3 * np.array([2, 3, 5])[np.arange(40) % 3])
    result = rewarp("run", "k.ptx", "--spec", "spec.yaml", "--set", "n=0", "--json")
    assert (result.error["code"], result.error["line"]) == ("assertion_failed", 7)


def test_the_model_says_what_it_is(rewarp):
    result = rewarp.run(GREETS.replace("*chosen", "3"), GREETS_SPEC, *MODEL, "--arch", "sm_86", "--no-edge-cases")
    assert result.status == 0, result.stdout
    assert result.json["executed_on"] == "the PTX model, an interpreter and no GPU, with PTX for sm_86"
    assert "n is 40" in result.stderr


def test_no_gpu_is_no_reason_to_use_the_model(rewarp):
    result = rewarp(
        "run", *rewarp.write(GREETS, GREETS_SPEC), "--json", "--backend", "ptx", env={"CUDA_VISIBLE_DEVICES": ""}
    )
    assert (result.status, result.error["code"]) == (3, "backend_unavailable")
    assert "--ptx-device model" in result.error["suggested_fix"]


@pytest.mark.parametrize(
    "flags", [["--arch", "sm_52"], ["--ptx-precision", "fp8"], ["--ptx-device", "modle"]], ids=lambda flags: flags[0]
)
def test_a_bad_option_is_bad_usage(rewarp, flags):
    model = [] if flags[0] == "--ptx-device" else ["--ptx-device", "model"]
    result = rewarp.run(GREETS, GREETS_SPEC, "--backend", "ptx", *model, *flags)
    assert result.status == 2
    assert flags[1] in result.error["message"]


def test_too_much_shared_memory_for_the_architecture(rewarp):
    source = "\n\n__global__ void k(int* out) { extern __shared__ int s[]; s[0] = 1; *out = s[0]; }"
    spec = {
        "launch": {"grid": [1], "block": [1], "shared_memory": 65 << 10},
        "tensors": {"out": {"dtype": "int32", "shape": [1], "access": "write"}},
    }
    files = rewarp.write(source, spec)
    assert rewarp("emit", *files, "--to", "ptx", "--arch", "sm_70").status == 0
    for command in (["emit", "--to", "ptx"], ["audit"], ["run", *MODEL]):
        result = rewarp(command[0], *files, *command[1:], "--arch", "sm_75", "--json")
        assert (result.status, result.error["code"], result.error["line"]) == (3, "exceeds_limit", 1)
        assert "cpu" in result.error["suggested_fix"]


PROGRAM = r"""
#include <cooperative_groups.h>
#include <cstdio>
namespace cg = cooperative_groups;
__constant__ int factor;
__global__ void fill(int* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = factor * i;
}
__global__ void pairs(const int* x, int* y) {
  __shared__ int s[128];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  s[threadIdx.x] = x[threadIdx.x];
  tile.sync();
  y[threadIdx.x] = s[threadIdx.x ^ 63];
  if (threadIdx.x == 70) printf("device %d\n", y[70]);
}
int main() {
  int three = 3, host[128], *x, *y;
  cudaMalloc(&x, sizeof host);
  cudaMalloc(&y, sizeof host);
  cudaMemcpyToSymbol(factor, &three, sizeof three);
  fill<<<4, 32>>>(x, 128);
  pairs<<<1, 128>>>(x, y);
  cudaError_t status = cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
  if (status == cudaSuccess) status = cudaGetLastError();
  printf("host %d, status %d\n", status == cudaSuccess ? host[1] : 0, status);
}
"""


def test_a_program_runs_on_the_model(rewarp):
    (rewarp.folder / "main.cu").write_text(PROGRAM)
    assert rewarp("cc", "main.cu", "-o", "main").status == 0
    environment = os.environ | {"REWARP_BACKEND": "ptx", "REWARP_PTX_DEVICE": "model"}
    done = subprocess.run([rewarp.folder / "main"], env=environment, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("device 363\nhost 186, status 0\n", "")
