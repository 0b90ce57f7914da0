"""The 8-bit floats: as dtypes, on the device, and on the host."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from intrinsics import Format, check, on_each_backend

from rewarp import CallError, load

SOURCE = Path(__file__).parent / "sources/host_float8.cpp"
HEADERS = Path(__file__).parents[2] / "headers/cuda"
# Each format's greatest number, and what overflow gives. E4M3 has a range one binade wider than its bias implies.
FORMATS = {"E4M3": (Format(3, 7), 448.0, np.nan), "E5M2": (Format(2, 15), 57344.0, np.inf)}


def rounding(kind, saturates):
    format_, greatest, overflow = FORMATS[kind]

    def answer(x):
        nearest = format_.round(x) if abs(x) < 1 else 2 * format_.round(x / 2)
        return np.copysign(greatest if saturates else overflow, x) if abs(nearest) > greatest else nearest

    return answer


@on_each_backend
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_conversions_round_once(rewarp, backend, dtype):
    ties = np.outer(2.0 ** np.arange(-21, 14), np.arange(16, 32) / 4).astype(dtype).ravel()
    x = np.concatenate([ties, -np.nextafter(ties, 0), np.nextafter(ties, np.inf), [0, -0.0, -np.inf, np.nan]])
    convert = "__nv_cvt_float_to_fp8" if dtype == "float32" else "__nv_cvt_double_to_fp8"
    answers = {}
    for kind in FORMATS:
        unsaturated = f"__half2float(__nv_cvt_fp8_to_halfraw({convert}(x, __NV_NOSAT, __NV_{kind}), __NV_{kind}))"
        answers[unsaturated] = rounding(kind, saturates=False)
        answers[f"float(__nv_fp8_{kind.lower()}(x))"] = rounding(kind, saturates=True)
        answers[f"float4(__nv_fp8x4_{kind.lower()}(double4{{0, 1, x, 2}})).z"] = rounding(kind, saturates=True)
    check(rewarp, backend, answers, "float32", {"x": x.astype(dtype)}, prelude="#include <cuda_fp8.h>")


def test_tensors_hold_fp8(rewarp):
    source = """
        #include <cuda_fp8.h>
        __global__ void k(const __nv_fp8x2_e4m3* x, __nv_fp8_e5m2 shift, unsigned char* y) {
          y[threadIdx.x] = __nv_fp8_e5m2(float2(x[threadIdx.x]).y + float(shift)).__x;
        }
    """
    spec = """
        launch: {grid: [1], block: [2]}
        symbols: {shift: 0.5}
        tensors:
          x: {dtype: float8_e4m3fn, shape: [4], access: read}
          y: {dtype: float8_e5m2, shape: [2], access: write}
    """
    x = np.uint8([0, 0x3C, 0, 0xFE])  # 1.5 and -448
    np.save(rewarp.folder / "x.npy", x)
    assert rewarp.run(source, spec).json["passed"]
    assert rewarp.run(source, spec, "--input", "x=x.npy", "--output", "y=y.npy").status == 0
    y = np.load(rewarp.folder / "y.npy")
    assert (y.dtype, y.tolist()) == ("uint8", [0x40, 0xDF])

    kernel = load(rewarp.folder / "kernel.cu", spec=str(rewarp.folder / "spec.yaml"))
    kernel(x=x, y=y, shift=2.5)
    assert y.tolist() == [0x44, 0xDF]
    with pytest.raises(CallError, match="expected float8_e4m3fn, got int8"):
        kernel(x=x.view(np.int8), y=y)
    assert rewarp.run(source, spec.replace("float8_e4m3fn", "e5m2")).error["code"] == "dtype_mismatch"


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_host_conversions_agree_with_nvcc(tmp_path):
    outputs = []
    for compiler in (["c++", "-std=c++14", "-I", HEADERS], ["nvcc", "-cudart=none"]):
        subprocess.run([*compiler, SOURCE, "-o", tmp_path / "host"], check=True)
        outputs.append(subprocess.check_output([tmp_path / "host"], text=True).splitlines())
    assert outputs[0] == outputs[1] != []
