"""`rewarp tune` on the CPU. Nothing here depends on which candidate is the fastest."""

import ctypes
import json
import subprocess

import numpy as np
import pytest

from rewarp import load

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
# A file's other variables and literals come before those of the kernel that is tuned.
PROGRAM = """
    __device__ int calls;
    __global__ void other() { printf("call %d\\n", ++calls); }
    static __global__ void scale(const float* x, float* y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (n < 0) printf("negative\\n");
      if (16 * i < n) y[i] = x[16 * i] * 3;
    }
    int main() {
      float* both;
      cudaMalloc(&both, 2048);
      scale<<<1, 256>>>(both, both + 256, 256);
      return cudaDeviceSynchronize();
    }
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


class Hash(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


def hash_of(text):
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    xxh3.restype = Hash
    bits = xxh3(text.encode(), ctypes.c_size_t(len(text)))
    return f"{bits.high:016x}{bits.low:016x}"


def declare_winner(cache, lines):
    """Rewrites what `tune` has kept, since no candidate is sure to win."""
    [entry] = cache.rglob("*.tuned")
    entry.write_text(lines + hash_of(hash_of(entry.name) + hash_of(lines)))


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


def test_a_winner_reaches_every_kind_of_launch(rewarp, monkeypatch):
    kernel = (
        *rewarp.write(PROGRAM, SPEC.replace("access: write", "access: read_write") + "    entry: scale\n"),
        "--no-substitute",
        "--json",
    )
    cache = rewarp.folder / "cache"
    flags = ("--no-edge-cases", "--opt-level=conservative", "--out=out")
    hints = rewarp.folder / "out/optimization_hints.json"
    assert rewarp("tune", *kernel, *flags).status == 0
    assert json.loads(hints.read_text())["hints"] != []
    declare_winner(cache, "lanes 1\n")
    report = rewarp("run", *kernel, *flags).json
    assert (report["passed"], report["tuned_parameters"]) == (True, {"lanes": 1})
    assert json.loads(hints.read_text())["hints"] == [], "scalar code has no strided vectors"
    assert rewarp("bench", *kernel).json["tuned_parameters"] == {"lanes": 1}

    assert rewarp("cc", "kernel.cu").status == 0
    x = np.zeros(256, np.float32)
    for launch in (
        lambda: subprocess.run(rewarp.folder / "a.out", check=True),
        lambda: load(rewarp.folder / "kernel.cu", rewarp.folder / "spec.yaml")(x=x, y=x.copy()),
    ):
        for code in cache.rglob("*.so"):
            code.unlink()
        for tuned, variants in (("0", 1), ("1", 2)):
            monkeypatch.setenv("REWARP_TUNED", tuned)
            launch()
            assert len(list(cache.rglob("*.so"))) == variants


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
