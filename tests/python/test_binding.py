"""rewarp.load: calls on the caller's own arrays."""

import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tvm_ffi
from conftest import ROOT

from rewarp import CallError, InputError, KernelFault, SpecWarning, load

SAXPY = """
__global__ void saxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
"""
SAXPY_SPEC = """
launch: {grid: ["ceil_div(n, 64)"], block: [64]}
symbols: {n: 1000, a: 2}
tensors:
  x: {dtype: float32, shape: [n], access: read}
  y: {dtype: float32, shape: [n], access: read_write}
"""


def build(folder, source, spec, backend="cpu"):
    (folder / "kernel.cu").write_text(source)
    (folder / "spec.yaml").write_text(spec)
    return load(folder / "kernel.cu", spec=str(folder / "spec.yaml"), backend=backend)


def floats(*values):
    return np.array(values, np.float32)


@pytest.fixture(scope="module", params=["cpu", "reference"])
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def saxpy(backend, tmp_path_factory):
    return build(tmp_path_factory.mktemp("saxpy"), SAXPY, SAXPY_SPEC, backend)


@pytest.mark.parametrize(
    ("call", "a"),
    [
        (lambda kernel, x, y: kernel(x=x, y=y), 2),
        (lambda kernel, x, y: kernel(x, y), 2),
        (lambda kernel, x, y: kernel(x, y=y, a=np.float32(0.5)), 0.5),
        (lambda kernel, x, y: kernel(np.int64(150), 3, x, y), 3),
    ],
)
def test_arguments_by_name_or_position(saxpy, call, a):
    x, y = np.arange(150, dtype=np.float32), np.ones(160, np.float32)
    x.flags.writeable = False
    call(saxpy, x, y[5:155])
    np.testing.assert_array_equal(y, np.pad(a * x, 5) + 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": [1.0, 2.0]}, "input x expected pointer or tensor handle, got list"),
        ({"x": None}, "saxpy.x is expected to have non-NULL pointer"),
        ({"x": np.ones((2, 1), np.float32)}, "input x ndim mismatch, expected 1"),
        ({"x": np.ones(2)}, "input x dtype mismatch, expected float32, got float64"),
        ({"x": floats(1, 2, 3)}, "input y shape[0] violates"),
        ({"x": floats(1, 2)[::-1]}, "input x strides[0] violates"),
        ({"x": np.zeros(9, np.uint8)[1:].view(np.float32)}, "not aligned"),
        ({"y": np.frombuffer(bytes(8), np.float32)}, "input y is read-only"),
        ({"n": 2.0}, "scalar n expected integer, got float"),
        ({"n": 2**70}, "within the range of int32"),
        ({"a": "2"}, "scalar a expected float, got str"),
        ({"a": 1j}, "scalar a expected float, got complex"),
        ({"N": 2}, "did you mean `n`?"),
    ],
)
def test_a_bad_call_runs_nothing(saxpy, changes, message):
    y = floats(5, 5)
    with pytest.raises(CallError) as caught:
        saxpy(**{"x": floats(1, 2), "y": y} | changes)
    assert message in str(caught.value)
    assert caught.value.diagnostics[0].code == "bad_call"
    assert y.tolist() == [5, 5]


def test_arrays_are_released(saxpy):
    x = floats(1, 2)
    saxpy(x, floats(1, 2))
    with pytest.raises(CallError):
        saxpy(x, floats(1))
    reference = weakref.ref(x)
    del x
    assert reference() is None


def test_a_producer_of_older_dlpack(saxpy):
    y = floats(1, 1)

    class Old:
        def __dlpack__(self, stream=None):
            return y.__dlpack__()

    saxpy(floats(1, 2), Old())
    assert y.tolist() == [3, 5]


def test_a_producer_with_the_exchange_api(saxpy):
    y = floats(1, 1)
    saxpy(floats(1, 2), tvm_ffi.from_dlpack(y))
    assert y.tolist() == [3, 5]


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the module is built for another Python than 3.11")
def test_pytorch_tensors(rewarp, torch_python):
    rewarp.write(SAXPY, SAXPY_SPEC)
    program = """if True:
        import rewarp, torch
        for backend in "cpu", "reference":
            y = torch.ones(2)
            rewarp.load("kernel.cu", "spec.yaml", backend)(torch.tensor([1.0, 2.0]), y)
            assert y.tolist() == [3, 5]
    """
    path = {"PYTHONPATH": f"{ROOT / 'python'}:{rewarp.command.resolve().parents[1] / 'lib'}"}
    subprocess.run([torch_python, "-c", program], cwd=rewarp.folder, env=os.environ | path, check=True)


def test_threads_share_a_kernel(saxpy):
    def work(n):
        x, y = np.ones(n, np.float32), np.zeros(n, np.float32)
        for _ in range(20):
            saxpy(x, y, a=n)
        return set(y.tolist())

    sizes = range(100, 108)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, sizes)) == [{20 * n} for n in sizes]


def test_the_gil_is_released(saxpy):
    # With this interval Python never takes the GIL from a thread, so only a call can let the other one run.
    interval, go, ran = sys.getswitchinterval(), threading.Event(), []
    x, y = np.ones(4096, np.float32), np.ones(4096, np.float32)
    sys.setswitchinterval(1000)
    try:
        other = threading.Thread(target=lambda: ran.append(go.wait()))
        other.start()
        go.set()
        for _ in range(100_000):
            if ran:
                break
            saxpy(x, y)
        assert ran
    finally:
        sys.setswitchinterval(interval)
    other.join()


def test_auto_says_where_a_call_went(tmp_path):
    kernel = build(tmp_path, SAXPY, SAXPY_SPEC, "auto")
    y = floats(1, 2)
    kernel(floats(3, 4), y)
    assert (y.tolist(), kernel.backend) == ([7, 10], "cpu")
    assert kernel.routing.startswith("the only back end that can run it")


def test_structs_tables_and_variables(tmp_path, backend):
    source = """
    struct Window { const float* taps; int2 size; };
    __constant__ float gains[2];
    __device__ int calls;
    __global__ void blend(Window window, const float** layers, const float* mask, float* out, unsigned long long seed) {
      ++calls;
      for (int i = 0; i < window.size.x; ++i)
        out[i] = window.taps[0] + gains[0] * layers[0][i] + gains[1] * layers[1][i] + (mask ? mask[i] : 0) +
                 1000 * calls + (seed == ~0ull);
    }
    """
    spec = """
    launch: {grid: 1, block: 1}
    tensors:
      taps: {dtype: float32, shape: [1], access: read}
      front: &layer {dtype: float32, shape: [width], access: read}
      back: *layer
      out: {<<: *layer, access: write}
    arguments:
      window: {taps: taps, size: {x: width, y: 1}}
      layers: [front, back]
      mask: null
      gains: [10, 100]
    """
    blend = build(tmp_path, source, spec, backend)
    assert (
        repr(blend) == f"<rewarp kernel blend(None, None, None, out, seed, *, taps, front, back, width) on {backend}>"
    )
    out = floats(0, 0)
    blend(floats(0.5), floats(1, 2), floats(3, 4), out, seed=0)
    assert out.tolist() == [1310.5, 1420.5]
    blend(taps=floats(0.5), front=floats(1, 2), back=floats(3, 4), out=out, seed=2**64 - 1)
    assert out.tolist() == [2311.5, 2421.5]


def test_strides_give_symbols(tmp_path, backend):
    source = "__global__ void fill(int* m, int ld) { m[blockIdx.x * ld + threadIdx.x] = 1; }"
    spec = """
    launch: {grid: rows, block: cols}
    tensors: {m: {dtype: int32, shape: [rows, cols], stride: [ld, 1], access: write}}
    """
    fill = build(tmp_path, source, spec, backend)
    matrix = np.zeros((5, 9), np.int32)
    fill(matrix[1:4, 2:7])
    np.testing.assert_array_equal(matrix, np.pad(np.ones((3, 5)), ((1, 1), (2, 2))))


def test_tensors_that_interleave_do_not_overlap(tmp_path):
    source = "__global__ void copy(const int* a, int* b, int ld) { b[blockIdx.x * ld] = a[blockIdx.x * ld]; }"
    spec = """
    launch: {grid: rows, block: 1}
    tensors:
      a: {dtype: int32, shape: [rows, cols], stride: [ld, 1], access: read, alias_group: both}
      b: {dtype: int32, shape: [rows, cols], stride: [ld, 1], alias_group: both}
    assumptions: [{id: no_alias}]
    """
    copy = build(tmp_path, source, spec, "reference")
    matrix = np.arange(8, dtype=np.int32).reshape(2, 4)
    copy(matrix[:, 2:], matrix[:, :2])
    copy(matrix, matrix)
    assert matrix.tolist() == [[2, 1, 2, 3], [6, 5, 6, 7]]
    with pytest.raises(CallError, match="inputs a and b overlap"):
        copy(matrix[:, :2], matrix[:, 1:3])


def test_a_fault_names_its_line(tmp_path):
    kernel = build(tmp_path, SAXPY.replace("i < n", "i <= n"), SAXPY_SPEC, "reference")
    with pytest.raises(KernelFault, match=r"y\[i\] \+= a \* x\[i\]") as caught:
        kernel(floats(1), floats(1))
    fault = caught.value.diagnostics[0]
    assert (fault.code, Path(fault.file).name, fault.line) == ("out_of_bounds", "kernel.cu", 4)


@pytest.mark.parametrize(
    ("source", "spec", "name", "message"),
    [
        (SAXPY.replace("a * x", "b * x"), SAXPY_SPEC, "cpu", "undeclared identifier 'b'"),
        (SAXPY, SAXPY_SPEC.replace("float32", "int32"), "cpu", "spec.yaml:5:3: error: tensors.x: its dtype is int32"),
        (SAXPY, SAXPY_SPEC.replace("read_write", "read"), "cpu", "`y`"),
        (SAXPY, SAXPY_SPEC.replace(", block: [64]", ""), "cpu", "the spec gives no `block`"),
        (SAXPY, SAXPY_SPEC, "cpus", "cpus"),
    ],
    ids=["source", "dtype", "access", "launch", "backend"],
)
def test_bad_input_fails_to_load(tmp_path, source, spec, name, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, source, spec, name)


def test_an_unknown_key_warns_at_the_caller(tmp_path):
    with pytest.warns(SpecWarning, match="did you mean `verification`") as caught:
        build(tmp_path, SAXPY, SAXPY_SPEC + "verfication: {}")
    assert caught[0].filename == __file__
