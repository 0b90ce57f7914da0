"""Kernels as NVIDIA's compiler and headers make them, for a second opinion."""

import os
import re
import subprocess

import numpy as np

# `make test-gpu` sets it.
ON_GPU = bool(os.environ.get("REWARP_TEST_GPU"))
NVCC = ["nvcc", "-std=c++17", "-arch=sm_90", "--expt-relaxed-constexpr", "-DWITH_NVCC"]

# What rewarp keeps for old code, and CUDA 13 has dropped.
DROPPED = """
#define __all(...) __all_sync(__activemask(), __VA_ARGS__)
#define __any(...) __any_sync(__activemask(), __VA_ARGS__)
#define __ballot(...) __ballot_sync(__activemask(), __VA_ARGS__)
#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)
"""

# Each argument of the program is a file that holds an array for the kernel. The last one is written back.
HOST = r"""
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

int main(int count, char** paths) {
  std::vector<char> bytes;
  std::vector<void*> arrays(count - 1), arguments;
  for (void*& array : arrays) {
    std::ifstream file(*++paths, std::ios::binary);
    bytes.assign(std::istreambuf_iterator<char>(file), {});
    cudaMalloc(&array, bytes.size());
    cudaMemcpy(array, bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
    arguments.push_back(&array);
  }
  cudaLaunchCooperativeKernel(KERNEL, dim3(GRID), dim3(BLOCK), arguments.data());
  cudaMemcpy(bytes.data(), arrays.back(), bytes.size(), cudaMemcpyDeviceToHost);
  std::ofstream(*paths, std::ios::binary).write(bytes.data(), bytes.size());
  const cudaError_t status = cudaGetLastError();
  fputs(cudaGetErrorString(status), stderr);
  return status != cudaSuccess;
}
"""


def execute(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def build(folder, source, *flags):
    (folder / "nvcc.cu").write_text(source.replace("__global__", DROPPED + "__global__"))
    execute(folder, *NVCC, "nvcc.cu", *flags)


def launch_on_gpu(folder, source, grid, block, inputs, out):
    """The kernel takes the inputs in order and then `out`, whose new contents are returned."""
    name = re.search(r"__global__ void (\w+)", source)[1]
    macros = {"KERNEL": name, "GRID": ", ".join(map(str, grid)), "BLOCK": ", ".join(map(str, block))}
    build(folder, source + re.sub("|".join(macros), lambda found: macros[found[0]], HOST))
    files = []
    for array in [*inputs, out]:
        files.append(folder / f"{len(files)}.bin")
        array.tofile(files[-1])
    execute(folder, "./a.out", *files)
    return np.fromfile(files[-1], out.dtype).reshape(out.shape)
