"""SIMT code for the Ascend 950, on rewarp's model of Ascend C."""

import pytest
from corpus import CORPUS, Case

FLAGS = ("--npu-arch=dav-3510", "--target=local_cpu", "--no-edge-cases")
CASES = {folder.name: Case.load(folder) for group in ("kernels", "lookalikes") for folder in (CORPUS / group).iterdir()}
QUICK = {"generic_pointers", "last_block_reduction", "subwarp_shuffle"}
REFUSED = {
    **dict.fromkeys(("cas_double_add", "cxx_idioms", "nbody_double"), "needs `double`"),
    **dict.fromkeys(("look_back_scan", "spin_lock"), "may wait for another thread"),
}
RUNNABLE = sorted(CASES.keys() - REFUSED.keys())


def run(rewarp, source, outputs=64, **more):
    spec = {
        "version": 1,
        "launch": {"grid": [1], "block": [64], "shared_memory": 256},
        "tensors": {
            "x": {"dtype": "float32", "shape": [64], "access": "read"},
            "y": {"dtype": "float32", "shape": [outputs], "access": "write"},
        },
        "verification": {"tolerance": {"atol": 1e-6, "rtol": 1e-5}},
    }
    return rewarp.run(source, spec | more, "--backend=ascendc", "--no-session", *FLAGS)


def assert_verified(result):
    assert (result.status, result.json["level"]) == (0, "golden"), result.json["diagnostics"]
    assert "model of Ascend C for dav-3510" in result.json["executed_on"]


@pytest.mark.parametrize("name", [pytest.param(n, marks=[] if n in QUICK else [pytest.mark.slow]) for n in RUNNABLE])
def test_kernel_gives_numpys_result(rewarp, name):
    CASES[name].check(rewarp, CASES[name].sizes[0], "ascendc", *FLAGS)


@pytest.mark.parametrize("name", REFUSED)
def test_kernel_that_the_chip_cannot_run_is_refused(rewarp, name):
    case = CASES[name]
    result = case.run(rewarp, case.sizes[0], case.inputs(case.sizes[0]), "--backend=ascendc", *FLAGS)
    assert (result.status, result.error["code"]) == (3, "unsupported_op")
    assert REFUSED[name] in result.error["message"]


def test_every_maths_function_holds_beyond_the_chips_domains(rewarp):
    signed = "cbrt exp exp2 exp10 expm1 sin cos tan asin acos atan cosh tanh atanh erf erfc round"
    formulas = [
        *(f"{name}f(v)" for name in signed.split()),
        *(f"{name}f(p)" for name in ("sqrt", "rsqrt", "log", "log2", "log10", "log1p", "lgamma", "tgamma")),
        *(f"{name}f(p, v)" for name in ("pow", "atan2", "hypot", "fmod", "remainder")),
        *("sinhf(copysignf(89.41f, v))", "asinhf(v * 1e9f)", "acoshf(p * 1e9f)", "copysignf(p, -0.0f * p)"),
    ]
    stores = "".join(f"y[{row} * 64 + threadIdx.x] = {formula};" for row, formula in enumerate(formulas))
    source = f"__global__ void k(const float* x, float* y) {{ float v = x[threadIdx.x], p = fabsf(v) + 0.1f; {stores}}}"
    assert_verified(run(rewarp, source, 64 * len(formulas)))


def test_structs_narrow_types_and_volatile_warps_need_no_double(rewarp):
    source = """#include <cassert>
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    struct Terms { float a; short b; int c[3]; };
    __device__ int table[2] = {7, 9};
    __global__ void k(const float* x, float* y, Terms terms, signed char small) {
      extern __shared__ float dynamic[];
      __shared__ __half counts[2];
      volatile float* sums = dynamic;
      const int t = threadIdx.x;
      assert(x[t] < 5);
      if (t < 2) counts[t] = t;
      sums[t] = x[t] * terms.a + terms.b + terms.c[t % 3] + small + table[t % 2];
      __syncthreads();
      for (int d = 32; t < 32 && d > 0; d /= 2) {
        const float sum = sums[t] + sums[t + d];
        __syncwarp();
        sums[t] = sum;
        __syncwarp();
      }
      atomicAdd(&counts[t % 2], __float2half(1));
      __syncthreads();
      const __nv_bfloat16 fused = __hfma(__float2bfloat16(x[t]), __int2bfloat16_rn(-37 * t), __float2bfloat16(3));
      y[t] = sums[0] + __half2float(counts[1]) + __bfloat162float(fused) + __match_any_sync(~0u, t / 5) % 1000;
    }"""
    assert_verified(run(rewarp, source, arguments={"terms": {"a": 1.5, "b": -2, "c": [1, 2, 3]}, "small": -3}))


@pytest.mark.parametrize(
    ("statement", "message", "fix"),
    [
        ("y[t] = x[t] * 0.1;", "`double`", "0.5f"),
        ("while (atomicCAS(&lock, 0, 1) != 0) {} y[t] = x[t]; atomicExch(&lock, 0);", "spin lock", "one atomic"),
        ("float big[300]; for (int i = 0; i < 300; ++i) big[i] = x[i % 64]; y[t] = big[t];", "stack", "local arrays"),
    ],
)
def test_refusal_has_the_line_and_what_would_work(rewarp, statement, message, fix):
    source = (
        f"__device__ int lock;\n__global__ void k(const float* x, float* y) {{ int t = threadIdx.x;\n{statement}\n}}"
    )
    result = run(rewarp, source)
    assert (result.status, result.error["line"]) == (3, 3), result.error
    assert message in result.error["message"]
    assert fix in result.error["suggested_fix"]
