"""The kernels of `rewarp shape generate`, built with GCC and run on the host."""

import ctypes
import os
import subprocess

import numpy as np
import pytest
from conftest import ROOT

NVIDIA = [ROOT / "tests/fixtures/shapes/nvaccelinfo.txt"]
ROCM = [ROOT / "tests/fixtures/shapes/rocminfo.txt", "--rocm"]
DTYPES = ["fp64", "fp32", "fp16", "bf16"]
# A change to each kernel that leaves most of it right.
FAULTS = {
    "attention": ("total[i] * shrink + added", "total[i] + added"),
    "matmul": ("MIN(TILE_DEPTH, depth - first)", "MIN(TILE_DEPTH, depth - first - 1)"),
    "reduce": ("MIN(CHUNK, length - first)", "MIN(CHUNK, length - first - 1)"),
    "transpose": ("MIN(TILE_M, m - row)", "MIN(TILE_M, m - row - 1)"),
    "elementwise": ("MIN(first + CHUNK, n)", "MIN(first + CHUNK, n - 1)"),
}
FORMS = [
    (NVIDIA, "openacc"),
    (ROCM, "openmp"),
    (["--backend", "cpu"], "openmp"),
    (["--backend", "ascendc"], "openacc"),
]


def generate(rewarp, *flags):
    result = rewarp("shape", "generate", *flags, "-o", "kernel.c")
    assert result.status == 0, result.stderr
    return rewarp.folder / "kernel.c"


def build(path, model, *flags):
    program = path.with_suffix(".out")
    warnings = ["-std=c11", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["gcc", "-O1", f"-f{model}", *warnings, *flags, path, "-o", program, "-lm"], check=True)
    return program


def check(path, model):
    env = os.environ | {"OMP_WAIT_POLICY": "passive"}
    return subprocess.run([build(path, model)], env=env, capture_output=True, text=True, timeout=120, check=False)


def cases():
    """Every combination; those that are not slow have each operator in each type and in each form."""
    for i, op in enumerate(FAULTS):
        for j, dtype in enumerate(DTYPES):
            for k, (source, model) in enumerate(FORMS):
                marks = [] if (i + j) % 4 == k else [pytest.mark.slow]
                yield pytest.param(op, dtype, source, model, marks=marks, id=f"{op}-{dtype}-{model}-{k}")


@pytest.mark.parametrize(("op", "dtype", "source", "model"), list(cases()))
def test_a_kernel_passes_its_check_and_a_broken_one_fails(rewarp, op, dtype, source, model):
    path = generate(rewarp, *source, "--op", op, "--dtype", dtype, "--model", model)
    text = path.read_text()
    assert ("#pragma acc" in text, "#pragma omp" in text) == (model == "openacc", model == "openmp")
    done = check(path, model)
    assert (done.returncode, done.stdout[:4]) == (0, "PASS"), done.stdout

    assert text.count(FAULTS[op][0]) == 1
    path.write_text(text.replace(*FAULTS[op]))
    done = check(path, model)
    assert done.returncode == 1 and "FAIL" in done.stdout


@pytest.mark.parametrize(("depth", "tile"), [(64, 16), (128, 8), (5, 32)])
def test_attention_agrees_with_numpy(rewarp, depth, tile):
    path = generate(rewarp, *NVIDIA, "--head-dim", depth)
    assert f"#define TILE_M {tile}\n" in path.read_text()
    library = ctypes.CDLL(str(build(path, "openacc", "-DKERNEL_ONLY", "-shared", "-fPIC")))
    # The larger scale overflows an exponential unless the maximum is subtracted.
    for length, scale in [(1, 1.0), (tile, 0.125), (77, 0.125), (77, 300.0)]:
        q, k, v = np.random.default_rng(length).normal(size=(3, 2, length, depth))
        out = np.full_like(q, np.nan)
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in (q, k, v, out)]
        library.attention(ctypes.c_long(2), ctypes.c_long(length), ctypes.c_double(scale), *pointers)
        scores = scale * q @ k.transpose(0, 2, 1)
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        assert np.abs(out - weights / weights.sum(-1, keepdims=True) @ v).max() < 1e-8


def test_a_devices_name_stays_in_its_comment(rewarp):
    (rewarp.folder / "capture").write_text(NVIDIA[0].read_text().replace("Example Large", "*/ @OP@ é ??/ \\"))
    assert check(generate(rewarp, "capture", "--op", "reduce"), "openacc").returncode == 0
