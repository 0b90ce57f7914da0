"""The CPU back end's own promises: error bounds, other vector widths, and each launch-time specialisation."""

import math
import os
import platform
import random
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import rewarp as package

ELEMENTWISE = """
launch: {grid: ["ceil_div(n, 256)"], block: [256]}
symbols: {n: 1}
tensors:
  x: {dtype: float32, shape: [n], access: read}
  y: {dtype: float32, shape: [n], access: write}
"""


def load(folder, body, includes=""):
    """A kernel over `x` and `y` of length `n`, in which `i` is the thread's index."""
    (folder / "k.cu").write_text(
        f"{includes}__global__ void k(const float* x, float* y, int n) {{\n"
        f"  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  {body}\n}}\n"
    )
    (folder / "k.yaml").write_text(ELEMENTWISE)
    return package.load(folder / "k.cu", spec=folder / "k.yaml")


# The bounds of docs/cpu.md, in ulp.
BOUNDS = [
    ("expf", np.exp, 1),
    ("exp2f", np.exp2, 1),
    ("logf", np.log, 1),
    ("log2f", np.log2, 2),
    ("tanhf", np.tanh, 3),
    ("erff", np.vectorize(math.erf), 2),
    ("rsqrtf", lambda x: 1 / np.sqrt(x), 1.5),
    ("sinf", np.sin, 1),
    ("exp10f", lambda x: 10**x, 1),
    ("expm1f", np.expm1, 1),
    ("coshf", np.cosh, 2),
]


@pytest.mark.parametrize(("name", "exact", "bound"), BOUNDS, ids=[row[0] for row in BOUNDS])
def test_maths_keeps_its_bound_over_all_magnitudes(tmp_path, name, exact, bound):
    x = np.arange(0, 2**32, 4099, dtype=np.uint64).astype(np.uint32).view(np.float32)
    x = np.append(x, np.float32([0, -0.0, 1, np.inf, -np.inf]))
    y = np.empty_like(x)
    load(tmp_path, f"if (i < n) y[i] = {name}(x[i]);")(x, y)
    with np.errstate(all="ignore"):
        want = exact(x.astype(np.float64))
        rounded = want.astype(np.float32)
        finite = np.isfinite(rounded)
        ulps = np.abs(y - want)[finite] / np.spacing(np.abs(rounded[finite]))
    np.testing.assert_array_equal(y[~finite], rounded[~finite])
    assert np.nanmax(ulps) <= bound
    assert not np.isnan(y[finite]).any()


@pytest.mark.parametrize("threads", [4, 17, 32])
def test_a_narrow_store_by_one_lane_leaves_its_neighbours(rewarp, threads):
    stores = [
        f"{{ auto* p = ({narrow}*)(y + {{}}) + t; {store.format(f'({narrow})(({wide})x[t] * n >> 3)')} }}"
        for narrow, wide in [("char", "int"), ("short", "int"), ("short", "long"), ("int", "long")]
        for store in ["*p = {};", "if (t == 0) *p = {};", "if (t + n == n) *p = {};", "*p = t == 1 ? {} : *p;"]
    ]
    body = "\n".join(store.replace("{}", str(40 * row)) for row, store in enumerate(stores))
    source = f"__global__ void k(const int* x, int* y, int n) {{ int t = threadIdx.x;\n{body} }}"
    tensors = {name: {"dtype": "int32", "shape": [640], "access": "read_write"} for name in "xy"}
    spec = {"version": 1, "launch": {"grid": [1], "block": [threads]}, "symbols": {"n": 123457}, "tensors": tensors}
    result = rewarp.run(source, spec)
    assert (result.status, result.json["max_abs_diff"]) == (0, 0), result.json["diagnostics"]


def shared_steps(choose, threads):
    """Steps of a block in which threads read their neighbours' elements, also as other types."""
    for _ in range(12):
        view = f"(({choose(['int', 'int', 'int', 'short', 'long'])}*)s)"
        offset = choose([0, 1, -1, 2, -3, 8, -16, 17, -32])
        guard = choose(["true", f"t >= {abs(offset)}", f"t < {threads - 5}", "t > 20 && t < 23"])
        yield f"v = 1; if ({guard}) v = {view}[32 + t + {offset}]; __syncthreads();"
        own = f"{choose(['s', 's', 's', view])}[32 + t]"
        yield choose([f"{own} += v;", f"{own} = v;", f"if (t >= 7) {own} ^= v;", f"s[32 + (t + n) % {threads}] += v;"])
        yield "__syncthreads();"


@pytest.mark.parametrize("seed", range(6))
def test_steps_of_a_block_see_what_the_last_one_stored(rewarp, seed):
    threads = [32, 64, 128, 256, 256, 256][seed]
    source = f"""__global__ void k(const int* x, int* y, int n) {{
  __shared__ __align__(8) int s[640];
  int t = threadIdx.x, v;
  for (int i = t; i < 640; i += blockDim.x) s[i] = x[i];
  __syncthreads();
  {chr(10).join(shared_steps(random.Random(seed).choice, threads))}
  for (int i = t; i < 640; i += blockDim.x) y[i] = s[i];
}}"""
    tensors = {name: {"dtype": "int32", "shape": [640], "access": "read_write"} for name in "xy"}
    spec = {"version": 1, "launch": {"grid": [1], "block": [threads]}, "symbols": {"n": 3}, "tensors": tensors}
    result = rewarp.run(source, spec)
    assert (result.status, result.json["max_abs_diff"]) == (0, 0), result.json["diagnostics"]


def test_overlapping_arrays_get_the_general_code(tmp_path):
    kernel = load(tmp_path, "if (i < n) { y[i] = x[i] + 1; y[i] += x[i]; }")
    x, y = np.ones(100, np.float32), np.zeros(100, np.float32)
    kernel(x, y)
    kernel(x, x)
    assert (y == 3).all()
    assert (x == 4).all()


@pytest.mark.parametrize("start", [0, 1])
def test_an_output_larger_than_the_caches_is_written_whole(tmp_path, start):
    memory = np.zeros(2**25 + 64, np.float32)
    first = -memory.ctypes.data % 64 // 4 + start
    y = memory[first : first + 2**25 + 5]
    x = np.arange(y.size, dtype=np.float32)
    load(tmp_path, "if (i < n) y[i] = -x[i];")(x, y)
    np.testing.assert_array_equal(y, -x)
    assert not memory[first + y.size :].any()


def test_an_index_may_wrap_in_lanes_that_are_inactive(tmp_path):
    body = "unsigned j = i - 7; if (j < n) y[j] = x[j];"
    x, y = np.ones(100, np.float32), np.zeros(100, np.float32)
    load(tmp_path, body)(x, y)
    assert (y == 1).all()


@pytest.mark.parametrize(
    "body",
    [
        "if (i & 1) y[i] = __shfl_xor_sync(~0u, x[i], 1); if (~i & 1) y[i] = __shfl_xor_sync(~0u, x[i], 1);",
        "if (i & 1) y[i] = __shfl_xor_sync(~0u, x[i], 1); else y[i] = __shfl_xor_sync(~0u >> n % 32, x[i], 1);",
    ],
)
def test_lanes_meet_at_different_warp_ops(tmp_path, body):
    x, y = np.arange(256, dtype=np.float32), np.zeros(256, np.float32)
    load(tmp_path, body)(x, y)
    np.testing.assert_array_equal(y, np.arange(256) ^ 1)


@pytest.mark.parametrize("index", ["int", "unsigned", "long"])
@pytest.mark.parametrize("plane", ["3 * w", "w + 20"])
def test_a_flat_index_is_taken_apart_at_any_width(tmp_path, index, plane):
    body = f"{index} j = i, w = n / 9; if (i < n) y[i] = x[j % w] + 100 * x[j / w] + 10000 * x[j / ({plane})];"
    kernel = load(tmp_path, body)
    for w in [7, 16, 17, 20, 56, 100]:
        x, y = np.arange(9 * w, dtype=np.float32), np.zeros(9 * w, np.float32)
        kernel(x, y)
        np.testing.assert_array_equal(y, x % w + 100 * (x // w) + 10000 * (x // eval(plane, {"w": w})))


@pytest.mark.parametrize("index", ["int", "long"])
def test_blocks_with_barriers_may_lie_in_one_row_or_not(tmp_path, index):
    body = f"""__shared__ float s[256];
      for ({index} j = i - 256, w = x[0]; j < n - 256; j += gridDim.x * blockDim.x) {{
        {index} row = j / w, plane = j / (2 * w);
        s[threadIdx.x] = j % w;
        __syncthreads();
        if (threadIdx.x == 0) s[0] += s[1];
        __syncthreads();
        y[j + 256] = s[threadIdx.x] + 1000 * row + 100000 * plane;
      }}"""
    kernel = load(tmp_path, body)
    j = np.arange(-256, 2000)
    for w in [100, 256, 300, 512, -256]:
        y = np.zeros(j.size, np.float32)
        kernel(np.full(j.size, w, np.float32), y)
        column = np.fmod(j, w)
        column[::256] += column[1::256]
        np.testing.assert_array_equal(y, column + 1000 * np.trunc(j / w) + 100000 * np.trunc(j / (2 * w)))


@pytest.mark.parametrize("flip", [1, 3, 4, 8, 24, 32])
def test_lanes_swap_with_their_partners_under_a_mask(tmp_path, flip):
    x, y = np.arange(320, dtype=np.float32), np.zeros(320, np.float32)
    load(tmp_path, f"if (i < n && (i < 64 || i % 3)) y[i ^ {flip}] = x[i] + 1000 * x[i ^ {flip}];")(x, y)
    source = np.arange(320) ^ flip
    np.testing.assert_array_equal(y, np.where((source < 64) | (source % 3 > 0), source + 1000 * x, 0))


@pytest.mark.parametrize("stride", [0, 1, 3, -5])
def test_threads_a_run_time_stride_apart(tmp_path, stride):
    body = f"int s = n - 1000 + ({stride}); if (i < 70) y[500 + i * (s | 1)] = x[500 + i * s];"
    x, y = np.arange(1000, dtype=np.float32), np.zeros(1000, np.float32)
    load(tmp_path, body)(x, y)
    want = np.zeros(1000)
    want[500 + np.arange(70) * (stride | 1)] = 500 + np.arange(70) * stride
    np.testing.assert_array_equal(y, want)


@pytest.mark.parametrize(("grid", "block"), [(1024, 96), (1024, 1024), (1023, 96), (1024, 40)])
def test_blocks_of_a_grid_stride_loop_keep_their_coordinates(tmp_path, grid, block):
    (tmp_path / "k.cu").write_text(
        "__global__ void k(int* y, int n) {\n"
        "  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)\n"
        "    y[i] += blockIdx.x * 10000 + threadIdx.x;\n}\n"
    )
    (tmp_path / "k.yaml").write_text(
        f"launch: {{grid: {grid}, block: {block}}}\nsymbols: {{n: 1}}\n"
        "tensors: {y: {dtype: int32, shape: [n], access: read_write}}"
    )
    i = np.arange(grid * block * 5 // 2 + 3)
    y = np.ones(i.size, np.int32)
    package.load(tmp_path / "k.cu", spec=tmp_path / "k.yaml")(y)
    np.testing.assert_array_equal(y, 1 + i // block % grid * 10000 + i % block)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core has no workers")
def test_workers_keep_to_the_allowed_cores_less_the_callers(tmp_path):
    x = np.ones(2**22, np.float32)
    load(tmp_path, "if (i < n) y[i] = x[i];")(x, np.empty_like(x))
    workers = [
        int(task.name) for task in Path("/proc/self/task").iterdir() if (task / "comm").read_text() == "rewarp\n"
    ]
    if not workers:
        pytest.skip("a limit on threads leaves no workers")
    assert all(os.sched_getaffinity(worker) < os.sched_getaffinity(0) for worker in workers)


def test_a_buffer_beyond_32_bit_offsets(tmp_path):
    """Lanes of one warp lie at both ends of the buffer. Only the pages that they touch are ever mapped."""
    (tmp_path / "k.cu").write_text(
        "__global__ void k(unsigned char* y, unsigned first) { y[first + threadIdx.x] = 1 + threadIdx.x; }"
    )
    (tmp_path / "k.yaml").write_text(
        "launch: {grid: 1, block: 32}\nsymbols: {first: 4294967280}\n"
        "tensors: {y: {dtype: uint8, shape: [4294967360], access: read_write}}"
    )
    y = np.zeros(2**32 + 64, np.uint8)
    package.load(tmp_path / "k.cu", spec=tmp_path / "k.yaml")(y=y)
    assert [*y[2**32 - 16 : 2**32], *y[:16]] == list(range(1, 33))
    assert not y[2**32 :].any()


SAMPLES = ["softmax_online_warp", "swiglu_half2", "nbody_double", "bitonic_sort", "hash_64bit", "bias_gelu"]


def case(name):
    folder = ROOT / "tests/corpus/kernels" / name
    return folder / "kernel.cu", "--spec", folder / "spec.yaml"


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("processor", "register"), [("x86-64-v4", "%zmm"), ("neoverse-n1", ".4s")])
def test_code_for_other_machines_compiles(rewarp, name, processor, register):
    result = rewarp("emit", *case(name), "--to", "asm", "--processor", processor)
    assert result.status == 0, result.stderr
    assert register in result.stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has several vector widths")
@pytest.mark.parametrize("name", SAMPLES)
def test_the_oldest_x86_gives_the_same_results(rewarp, name):
    result = rewarp("run", *case(name), "--no-edge-cases", env={"REWARP_CPU": "x86-64"})
    assert result.status == 0, result.stderr


def test_a_scan_stays_in_registers(rewarp):
    source = """__global__ void k(float* x) {
  __shared__ float s[256];
  int t = threadIdx.x;
  s[t] = t == 0 ? 0 : x[t];
  __syncthreads();
  for (int k = 1; k < 256; k *= 2) {
    float v = t >= k ? s[t - k] : 0;
    __syncthreads();
    s[t] += v;
    __syncthreads();
  }
  x[t] = t == 0 ? 0 : s[t];
}"""
    spec = {"launch": {"grid": [1], "block": [256]}, "tensors": {"x": {"dtype": "float32", "shape": [256]}}}
    code = rewarp("emit", *rewarp.write(source, spec), "--to", "llvm", "--processor", "x86-64-v4").stdout
    assert code.count("= load <16 x float>") + code.count("= call <16 x float> @llvm.masked.load") == 256 // 16


@pytest.mark.parametrize(("processor", "gathers"), [("icelake-server", True), ("znver4", False)])
def test_only_a_quick_gather_is_used(rewarp, processor, gathers):
    (rewarp.folder / "k.cu").write_text("__global__ void k(int* j, float* x) { x[threadIdx.x] = x[j[threadIdx.x]]; }")
    code = rewarp("emit", "k.cu", "--to", "asm", "--processor", processor).stdout
    assert "rewarp_entry" in code
    assert ("vgather" in code) == gathers


def test_remarks_say_what_became_of_each_line(rewarp):
    (rewarp.folder / "k.cu").write_text(
        "__global__ void k(const int* index, const float* x, float* y) {\n"
        "  int j = index[threadIdx.x];\n"
        "  y[threadIdx.x] = expf(x[j]);\n"
        "}\n"
    )
    lines = rewarp("emit", "k.cu", "--to", "remarks").stdout.splitlines()
    assert any(":2:" in line and "load: whole vectors" in line for line in lines)
    assert any(":3:" in line and "gathered, as the address comes from data" in line for line in lines)


@pytest.mark.parametrize(("source", "gathers"), [("t % 4 * 8 + 1", False), ("t / 4", True), ("t + blockIdx.x", True)])
def test_shuffle_with_the_same_pattern_in_every_warp_is_a_permutation(rewarp, source, gathers):
    kernel = f"__global__ void k(int* x) {{ int t = threadIdx.x; x[t] = __shfl_sync(~0u, x[t], {source}); }}"
    spec = {"launch": {"grid": [1], "block": [64]}, "tensors": {"x": {"dtype": "int32", "shape": [64]}}}
    assert rewarp.run(kernel, spec).json["passed"]
    code = rewarp("emit", *rewarp.write(kernel, spec), "--to", "llvm", env={"REWARP_CPU": "x86-64-v4"}).stdout
    assert ("masked.gather" in code) == gathers


def test_a_loaded_kernel_may_sync_its_grid(tmp_path):
    body = """for (int step = 0; step < 3; ++step) {
                float mirrored = (step == 0 ? x : y)[n - 1 - i];
                cooperative_groups::this_grid().sync();
                y[i] = mirrored + step;
                cooperative_groups::this_grid().sync();
              }"""
    x = np.arange(300 * 256, dtype=np.float32)
    y = np.empty_like(x)
    load(tmp_path, body, "#include <cooperative_groups.h>\n")(x, y)
    np.testing.assert_array_equal(y, x[::-1] + 3)


@pytest.mark.parametrize("index", ["i % 64", "i % 64 + 1", "i % 64 * 3", "i % 50", "(i ^ 1) % 64"])
def test_float_atomics_lose_nothing_however_the_lanes_lie(tmp_path, index):
    kernel = load(tmp_path, f"if (i < n - 5) atomicAdd(y + ({index}), x[i]), atomicAdd(y + 2, 1.0f);")
    i = np.arange(100_003)
    x, y = (i % 7).astype(np.float32), np.zeros(len(i), np.float32)
    kernel(x=x, y=y)
    expected = np.bincount(eval(index)[:-5], x[:-5], len(i))
    expected[2] += len(i) - 5
    np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize("bins", [3, 2049, 50_000])
@pytest.mark.parametrize(
    ("sums", "dtype"),
    [("y", np.float32), ("(int*)y", np.int32), ("(double*)y", np.float64), ("(unsigned long long*)y", np.uint64)],
)
def test_a_histogram_loses_nothing(tmp_path, sums, dtype, bins):
    kernel = load(tmp_path, f"if (i < n && i % 5) atomicAdd({sums} + (int)x[i], i % 3);")
    i = np.arange(100_002)
    x, y = np.random.default_rng(bins).integers(bins, size=len(i)).astype(np.float32), np.zeros(len(i), np.float32)
    for launches in (1, 2):
        kernel(x=x, y=y)
        expected = np.bincount(x.astype(int), (i % 5 > 0) * (i % 3) * launches, len(y.view(dtype)))
        np.testing.assert_array_equal(y.view(dtype), expected)


@pytest.mark.parametrize(("rest", "tallies"), [("", True), ("y[0] = 0;", False), ("__threadfence();", False)])
def test_a_histogram_is_tallied_only_where_nothing_can_tell(rewarp, rest, tallies):
    source = f"__global__ void k(int* x, int* y) {{ atomicAdd(y + x[threadIdx.x], 1); {rest} }}"
    (rewarp.folder / "k.cu").write_text(source)
    remarks = rewarp("emit", "k.cu", "--to", "remarks").stdout
    assert "from here" in remarks
    assert ("tallied" in remarks) == tallies


@pytest.mark.parametrize(
    ("after", "waits"),
    [
        ("", True),
        ("atomicAdd(y + i, x[0]);", True),
        ("y[0] = 0;", False),
        ("if (y[1] < 0) __trap();", False),
        ("if (atomicAdd(y, 1.0f) < 0) __trap();", False),
        ("__threadfence();", False),
    ],
)
def test_a_float_atomic_waits_only_where_nothing_can_tell(rewarp, after, waits):
    kernel = f"__global__ void k(const float* x, float* y) {{ int i = threadIdx.x; atomicAdd(y + i, x[i]);\n{after} }}"
    (rewarp.folder / "k.cu").write_text(kernel)
    lines = rewarp("emit", "k.cu", "--to", "remarks").stdout.splitlines()
    (remark,) = (line for line in lines if "k.cu:1:" in line and "atomic" in line)
    assert ("summed by each worker" in remark) == waits


@pytest.mark.parametrize("fence", ["", "__threadfence();"])
def test_float_atomics_on_more_lines_than_a_worker_holds(tmp_path, fence):
    """Those that a mask leaves out hold a signalling NaN, which any addition would change."""
    kernel = load(tmp_path, f"for (int j : {{i, (i + n / 2) % n}}) if (j % 37) atomicAdd(y + j, x[i]); {fence}")
    n = 2**22 + 2**18
    x, y = (np.arange(n) % 5).astype(np.float32), np.ones(n + 1, np.float32)[1:]
    expected = 1 + 2 * (x + np.roll(x, n // 2))
    y.view(np.uint32)[::37] = expected.view(np.uint32)[::37] = 0x7F800001
    kernel(x, y)
    kernel(x, y)
    np.testing.assert_array_equal(y.view(np.uint32), expected.view(np.uint32))


def test_a_failed_launch_leaves_no_sums_for_the_next(tmp_path):
    kernel = load(tmp_path, "atomicAdd(y + threadIdx.x, 1.0f); if (x[i] < 0) __trap();")
    x, y = np.ones(4096, np.float32), np.zeros(4096, np.float32)
    with pytest.raises(package.KernelFault):
        kernel(-x, y)
    y[:] = 0
    kernel(x, y)
    assert (y[:256] == 16).all()
