"""The CUDA headers as a whole: what parses, what the host gets, and what is refused by name."""

import ctypes
import operator
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from intrinsics import BFLOAT16, FLOAT, HALF, rounded, to_integer

SOURCES = Path(__file__).parent / "sources"
HEADERS = Path(__file__).parents[2] / "headers/cuda"
SPEC = {
    "version": 1,
    "source": {"files": ["kernel.cu"]},
    "launch": {"grid": [1], "block": [32]},
    "tensors": {"out": {"dtype": "float32", "shape": [32], "access": "write"}},
}


def compile_with(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_nvcc_dialect_compiles_for_the_device(rewarp):
    result = rewarp("emit", SOURCES / "dialect.cu", "--entry", "clamp", "--to", "ir")
    assert result.status == 0, result.stderr


@pytest.mark.parametrize("standard", ["c++14", "c++20"])
def test_nvcc_dialect_parses_for_the_host(tmp_path, standard):
    cuda = ["-x", "cuda", "--cuda-host-only", "-nocudainc", "-nocudalib", f"--cuda-path={tmp_path}"]
    headers = ["-Xclang", "-target-sdk-version=12.4", "-isystem", HEADERS, "-include", "cuda_runtime.h"]
    compile_with("clang++-22", f"-std={standard}", "-fsyntax-only", *cuda, *headers, SOURCES / "dialect.cu")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_nvcc_agrees_about_its_dialect(tmp_path):
    compile_with("nvcc", "-arch=sm_80", "-ptx", SOURCES / "dialect.cu", "-o", tmp_path / "dialect.ptx")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_nvcc_agrees_about_what_it_permits(tmp_path):
    compile_with("nvcc", "-ptx", SOURCES.parents[1] / "programs/nvcc_permits.cu", "-o", tmp_path / "permits.ptx")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("int extents[int(out[0])];", "variable-length arrays"),
        ("out[0] = out > 1;", "comparison between pointer and integer"),
        ("int n = 0; struct Local { __device__ int get() { return n; } };", "enclosing function"),
        ("switch (int(out[0])) { case 0: int a = 1, b = 2; case 1: break; }", "cannot jump from switch"),
        ("out[0] = rand();", "rand"),
        ("out[0] = undeclared;", "undeclared"),
        ("void* p = out; p = 4 + p;", "pointer to void"),
    ],
)
def test_an_error_that_an_edit_does_not_answer_keeps_its_line(rewarp, statement, message):
    result = rewarp.run(f"__global__ void k(float* out) {{\n{statement}\n}}", SPEC)
    assert (result.status, result.error["line"]) == (2, 2) and message in result.error["message"]


def test_a_variable_named_like_a_zero_is_not_one(rewarp):
    (rewarp.folder / "main.cu").write_text("int main(int n, char**) { float f0 = 7; float y[n] = {f0}; return y[0]; }")
    result = rewarp("cc", "main.cu")
    assert result.status != 0 and "variable-sized object may not be initialized" in result.stderr


def test_late_parsing_of_templates_is_told(rewarp):
    (rewarp.folder / "main.cu").write_text("int f(); template <class T> __device__ T g() { return f(); } int main() {}")
    result = rewarp("cc", "main.cu")
    assert (result.status, result.stderr.count("also see what is declared after them")) == (0, 1)


def test_switches_leave_room_for_a_programs_own_operators(rewarp):
    source = """
        #define __CUDA_NO_HALF_OPERATORS__
        #define __CUDA_NO_HALF2_OPERATORS__
        #define __CUDA_NO_HALF_CONVERSIONS__
        #define __CUDA_NO_BFLOAT16_CONVERSIONS__
        #include <cuda_bf16.h>
        #include <type_traits>
        static_assert(!std::is_constructible_v<half, float> && !std::is_convertible_v<nv_bfloat16, float>);
        __device__ half operator+(const half& a, const half& b) { return __hadd(a, b); }
        __device__ half2 operator+(const half2& a, const half2& b) { return __hadd2(a, b); }
        __global__ void sum(float* out) { out[threadIdx.x] = __half2float(__float2half(1) + __float2half(2)); }
    """
    result = rewarp.run(source, SPEC, "--backend", "reference", "--output", "out=out.npy")
    assert result.status == 0, result.stdout
    assert np.load(rewarp.folder / "out.npy").tolist() == [3] * 32


def test_constructors_of_shared_arrays_do_not_run(rewarp):
    source = """
        struct Mean { float sum = 5, count = 0; };
        template <typename T> __device__ T* scratch() { static __shared__ T items[32]; return items; }
        __global__ void k(float* out) {
          extern __shared__ float unused[];
          __shared__ Mean means[32];
          means[threadIdx.x].count = scratch<Mean>()[threadIdx.x].count = threadIdx.x;
          __syncthreads();
          out[threadIdx.x] = means[31 - threadIdx.x].FIELD + scratch<Mean>()[1].count;
        }
    """
    assert rewarp.run(source, SPEC, "-DFIELD=count", "--output", "out=out.npy").status == 0
    assert np.load(rewarp.folder / "out.npy").tolist() == list(range(32, 0, -1))
    assert rewarp.run(source, SPEC, "-DFIELD=sum").error["code"] == "uninitialized_read"


def test_pipeline_copies_and_fills_with_zeros(rewarp):
    source = """
        #include <cuda_pipeline.h>
        __device__ __align__(16) const float from[4] = {1, 2, 3, 4};
        __global__ void k(float* out) {
          __shared__ __align__(16) float s[12];
          if (threadIdx.x == 0) {
            __pipeline_memcpy_async(s, from, 16);
            __pipeline_memcpy_async(s + 4, from, 16, 4);
            __pipeline_memcpy_async(s + 8, from + 2, 8);
            __pipeline_memcpy_async(s + 10, from, 4);
            __pipeline_commit();
            __pipeline_wait_prior(0);
          }
          __syncthreads();
          out[threadIdx.x] = s[threadIdx.x % 11];
        }
    """
    assert rewarp.run(source, SPEC, "--output", "out=out.npy").status == 0
    assert np.load(rewarp.folder / "out.npy")[:11].tolist() == [1, 2, 3, 4, 1, 2, 3, 0, 3, 4, 1]


@pytest.mark.parametrize("header", ["cufft.h", "cuda_fp4.h", "nvml.h", "cuda_gl_interop.h", "cutlass/cutlass.h"])
def test_missing_library_is_named_whether_or_not_a_toolkit_has_it(rewarp, header):
    result = rewarp.run(f"#include <vector>\n#include <{header}>\n__global__ void k(float* out) {{}}", SPEC)
    assert (result.status, result.error["line"], result.error["message"]) == (3, 2, f"rewarp has no <{header}>")


def test_16_bit_floats_on_the_host(tmp_path):
    compile_with("c++", "-shared", "-fPIC", "-I", HEADERS, SOURCES / "host_float16.cpp", "-o", tmp_path / "host.so")
    library = ctypes.CDLL(tmp_path / "host.so")
    for name, format_ in (("half", HALF), ("bfloat16", BFLOAT16)):
        ties = [1 + format_.epsilon / 2, 1 + format_.epsilon * 1.5, format_.least / 2, 2.5, 65520.0]
        for x in [*format_.corners(), *FLOAT.corners(), *ties, *(-tie * (1 + 2**-40) for tie in ties)]:
            answers = {
                "of": format_.round(x),
                "down": format_.round(FLOAT.round(x), "rd"),
                "third": rounded(format_, "rn", operator.truediv)(format_.round(x), 3.0),
                "to_int": float(to_integer(format_.round(x), "rn", "int32", 0)),
            }
            for suffix, want in answers.items():
                function = library[f"{name}_{suffix}"]
                function.restype = ctypes.c_double
                assert repr(function(ctypes.c_double(x))) == repr(want), f"{name}_{suffix}({x})"


def test_what_a_header_cannot_express_is_refused_by_name(rewarp):
    result = rewarp.run('__global__ void k(float* out) {\n __rewarp_unsupported("cluster sync");\n}', SPEC)
    assert result.status == 3
    assert "cluster sync" in result.error["message"]
    assert result.error["line"] == 2
