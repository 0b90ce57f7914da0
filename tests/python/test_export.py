"""rewarp export, and the checks of the packed ABI through both a library and rewarp.load."""

import ctypes
import math
import platform
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import tvm_ffi
from conftest import Rewarp

from rewarp import load

KERNELS = {
    "pair": (
        """
        #include <cuda_fp16.h>
        __global__ void pair(const half* a, half* b) { b[threadIdx.x] = a[threadIdx.x]; }
        """,
        """
        launch: {grid: 1, block: 32}
        tensors:
          a: {dtype: float16, shape: [4, 8], access: read}
          b: {dtype: float16, shape: [4, 8], access: write}
        assumptions: [{id: no_alias, text: the tensors do not overlap}]
        """,
    ),
    "kinds": (
        """
        #include <cuda_fp8.h>
        __global__ void kinds(int n, bool flag, float scale, const __nv_fp8_e4m3* from, __nv_fp8_e4m3* to,
                              const __nv_fp8_e5m2* spare, const bool* mask, const float* wide,
                              const unsigned char* nibbles, float* out) {
          *to = *from;
          *out = n + flag + scale + *mask + *wide + nibbles[15];
        }
        """,
        """
        launch: {grid: 1, block: 1}
        tensors:
          from: {dtype: e4m3, shape: [1], access: read}
          to: {dtype: e4m3, shape: [1], access: write}
          spare: {dtype: e5m2, shape: [1], access: read}
          mask: {dtype: bool, shape: [1], access: read}
          wide: {dtype: tfloat32, shape: [1], access: read}
          nibbles: {dtype: fp4, shape: [2, 16], access: read}
          out: {dtype: float32, shape: [1], access: write}
        """,
    ),
    "saxpy": (
        """
        __global__ void saxpy(int n, float a, const float* x, float* y) {
          for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] += a * x[i];
        }
        """,
        """
        launch: {grid: ["ceil_div(n, 128)"], block: [64]}
        tensors:
          x: {dtype: float32, shape: [n], access: read}
          y: {dtype: float32, shape: [n]}
        """,
    ),
    # It has the name of one of the C library's functions, and a tensor's name would end a comment.
    "free": (
        """
        #include <cuda_fp8.h>
        #include <cassert>
        struct Scaled { const __nv_fp8_e4m3* data; float gain; };
        __device__ int calls = 40;
        namespace nn { template <int K> __global__ void free(Scaled in, float* out, int limit) {
          assert(threadIdx.x < limit);
          out[threadIdx.x] = atanf(float(in.data[threadIdx.x])) * in.gain * K;
          if (threadIdx.x == 0) printf("call %d of %.1f\\n", ++calls, in.gain);
        } }
        """,
        """
        source: {entry: "nn::free<2>"}
        launch: {grid: 1, block: n}
        symbols: {gain: 1}
        tensors:
          "x */ #error": {dtype: e4m3, shape: [n], access: read}
          out: {dtype: float32, shape: [n], access: write}
        arguments: {in: {data: "x */ #error", gain: gain}}
        """,
        *("--set", "gain=1.5", "--block", "2"),
    ),
}

INT, UINT, FLOAT, BOOL, E4M3, E4M3FN, E4M3FNUZ, E5M2, E5M2FNUZ, FP4 = 0, 1, 2, 6, 8, 10, 11, 12, 13, 17


class Tensor(ctypes.Structure):
    """A DLManagedTensor that may say anything of itself. Its bytes are all 1."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in ("device", "device_id", "ndim")),
        *((name, ctypes.c_uint8) for name in ("code", "bits")),
        ("lanes", ctypes.c_uint16),
        *((name, ctypes.POINTER(ctypes.c_int64)) for name in ("shape", "strides")),
        *((name, ctypes.c_uint64) for name in ("byte_offset", "manager", "deleter")),
    )

    def __init__(self, shape=(4, 8), code=FLOAT, bits=16, strides=None, **fields):
        self.memory = np.ones(256, np.uint8)
        shape, strides = (values and (ctypes.c_int64 * len(values))(*values) for values in (shape, strides))
        usual = {"data": self.memory.ctypes.data, "device": 1, "lanes": 1}
        super().__init__(ndim=len(shape), code=code, bits=bits, shape=shape, strides=strides, **usual | fields)

    def __dlpack__(self, **_):
        new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        return new(("PyCapsule_New", ctypes.pythonapi))(ctypes.addressof(self), b"dltensor", None)


def byte(code, bits=8):
    return Tensor([1], code, bits)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Returns the path of a kernel's library, which lies beside its source and spec."""

    @cache
    def export(name):
        rewarp = Rewarp(tmp_path_factory.mktemp(name))
        source, spec, *flags = KERNELS[name]
        result = rewarp("export", *rewarp.write(source, spec), "-o", f"lib{name}.so", "--json", *flags)
        assert (result.status, result.json["diagnostics"]) == (0, [])
        assert result.json["packed_function"] == f"__tvm_ffi_{name}"
        return rewarp.folder / f"lib{name}.so"

    return export


@pytest.fixture(scope="module")
def packed(exported):
    @cache
    def function(name):
        raw = tvm_ffi.load_module(str(exported(name)))[name]
        return lambda *values: raw(*(ctypes.c_void_p(ctypes.addressof(v)) if type(v) is Tensor else v for v in values))

    return function


@pytest.fixture(scope="module", params=["library", "load"])
def kernel(request, exported, packed):
    if request.param == "library":
        return packed
    return cache(lambda name: load(exported(name).with_name("kernel.cu"), exported(name).with_name("spec.yaml")))


def raises(message):
    return pytest.raises(RuntimeError, match=re.escape(message))


@pytest.mark.parametrize(
    ("a", "message"),
    [
        (1, "kernel pair input a expected pointer or tensor handle"),
        ("text", "kernel pair input a expected pointer or tensor handle"),
        (None, "pair.a is expected to have non-NULL pointer"),
        (Tensor([4, 8, 1], bits=32), "kernel pair input a ndim mismatch, expected 2"),
        (Tensor([4, 7], bits=32), "kernel pair input a dtype mismatch, expected float16, got float32"),
        (Tensor(lanes=2), "dtype mismatch, expected float16, got float16x2"),
        (Tensor([4, 7], strides=[16, 2]), "kernel pair input a shape[1] violates packed ABI constraint"),
        (Tensor([-4, 8]), "shape[0] violates packed ABI constraint"),
        (Tensor(strides=[16, 2], device=2), "kernel pair input a strides[0] violates packed ABI constraint"),
        (Tensor(device=2, data=None), "device_type mismatch"),
        (Tensor(data=None), "data pointer is NULL"),
        (Tensor(byte_offset=1), "not aligned"),
    ],
)
def test_a_bad_tensor_touches_nothing(kernel, a, message):
    b = np.zeros((4, 8), np.float16)
    with raises(message):
        kernel("pair")(a, b)
    assert not b.any()


def test_the_earlier_rule_speaks_first(kernel):
    with raises("input b dtype mismatch"):
        kernel("pair")(Tensor([4, 7]), Tensor(bits=32))


@pytest.mark.parametrize("count", [0, 1, 3])
def test_the_count_is_exact(kernel, count):
    with raises("pair: num_args should be 2"):
        kernel("pair")(*(Tensor() for _ in range(count)))


def test_the_spec_forbids_overlap(kernel):
    memory = np.arange(64, dtype=np.float16).reshape(8, 8)
    with raises("kernel pair inputs a and b overlap"):
        kernel("pair")(memory[:4], memory[3:7])
    kernel("pair")(memory[:4], memory[4:])
    assert memory.ravel().tolist() == [*range(32)] * 2
    kernel("pair")(Tensor(strides=[8, 1]), memory[4:])
    assert set(memory[4:].tobytes()) == {1}


def call_kinds(kernel, changes):
    out = np.zeros(1, np.float32)
    arguments = {"n": 1, "flag": True, "scale": 1.0, "from": byte(E4M3FN), "to": byte(E4M3FN), "spare": byte(E5M2)}
    arguments |= {"mask": byte(BOOL), "wide": np.ones(1, np.float32), "nibbles": Tensor([2, 16], FP4, 4), "out": out}
    kernel("kinds")(*(arguments | changes).values())
    return out[0]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"n": True, "flag": 7, "scale": 1},
        {"scale": True, "spare": None},
        {"from": byte(E4M3), "spare": byte(E5M2FNUZ)},
        {"from": byte(E4M3FNUZ), "to": byte(E4M3FNUZ)},
        *({"mask": mask} for mask in (byte(INT), byte(UINT), byte(BOOL, 1))),
        {"mask": Tensor([1], BOOL, 8, strides=[99])},
        *(
            {"nibbles": it}
            for it in (Tensor([2, 8], INT, 8), Tensor([2, 8], FP4, 4, lanes=2), Tensor([2, 2], UINT, 32))
        ),
    ],
)
def test_relaxations(kernel, changes):
    assert call_kinds(kernel, changes) == 6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n": Tensor(), "mask": 1}, "kernel kinds scalar n expected integer"),
        ({"n": 1.0}, "kernel kinds scalar n expected integer"),
        ({"n": 2**31}, "kernel kinds scalar n expected integer within the range of int32"),
        ({"flag": 1.0}, "kernel kinds scalar flag expected boolean"),
        ({"scale": None}, "kernel kinds scalar scale expected float"),
        ({"from": byte(E5M2)}, "input from dtype mismatch, expected float8_e4m3fn, got float8_e5m2"),
        ({"spare": byte(E4M3FNUZ)}, "input spare dtype mismatch"),
        ({"from": byte(E4M3FNUZ)}, "another exponent bias than to"),
        ({"mask": byte(INT, 32)}, "input mask dtype mismatch, expected bool"),
        ({"wide": np.ones(1)}, "input wide dtype mismatch, expected tfloat32"),
        ({"nibbles": Tensor([2, 4], INT, 8)}, "kinds.nibbles is a subtype, but total bits mismatch"),
        ({"nibbles": Tensor([4, 4], INT, 8)}, "input nibbles shape[0] violates packed ABI constraint"),
        ({"nibbles": Tensor([2, 8], E5M2, 8)}, "input nibbles dtype mismatch, expected float4_e2m1fn"),
    ],
)
def test_refusals(kernel, changes, message):
    with raises(message):
        call_kinds(kernel, changes)


def test_a_kernel_that_decodes_refuses_another_bias(packed, exported):
    x, out = Tensor([2], E4M3FNUZ, 8), np.zeros(2, np.float32)
    with raises("the kernel may decode the values"):
        packed("free")(None, out, 2, x)
    with raises("the kernel may decode the values"):
        load(exported("free").with_name("kernel.cu"), exported("free").with_name("spec.yaml"))(x, out, limit=2)


@pytest.mark.parametrize("n", [0, 1, 1000, 1 << 20])
def test_shapes_stay_symbolic(kernel, n):
    x, y = np.arange(n, dtype=np.float32), np.ones(n, np.float32)
    kernel("saxpy")(n, 2.0, x, y)
    np.testing.assert_array_equal(y, 2 * x + 1)
    kernel("saxpy")(n, 1.0, y, y)
    np.testing.assert_array_equal(y, 4 * x + 2)
    with raises("input y shape[0] violates packed ABI constraint"):
        kernel("saxpy")(n, 2.0, x, np.ones(n + 1, np.float32))


def test_threads_share_a_library(packed):
    saxpy = packed("saxpy")

    def work(n):
        x, y = np.ones(n, np.float32), np.zeros(n, np.float32)
        for _ in range(50):
            saxpy(n, n, x, y)
        return set(y.tolist())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(100, 108))) == [{50 * n} for n in range(100, 108)]


def test_variables_printf_faults_and_blocks(packed, capfd):
    x, out = np.full(3, 0x38, np.uint8), np.zeros(3, np.float32)
    for _ in range(2):
        packed("free")(None, out[:2], 2, x[:2])
    assert capfd.readouterr().out == "call 41 of 1.5\ncall 42 of 1.5\n"
    np.testing.assert_allclose(out, [0.75 * math.pi, 0.75 * math.pi, 0], rtol=1e-6)
    with pytest.raises(RuntimeError, match=r"kernel.cu:6:\d+: error: assertion `threadIdx.x < limit` failed"):
        packed("free")(None, out[:2], 1, x[:2])
    with raises("export it again with --block 3,1,1"):
        packed("free")(None, out, 3, x)


def test_names_stay_text(exported):
    header = exported("free").with_suffix(".h")
    assert "int rewarp_kernel_free(" in header.read_text()
    for language in ("c", "c++"):
        subprocess.run(["gcc", "-x", language, "-Wall", "-Wpedantic", "-Werror", "-fsyntax-only", header], check=True)
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", exported("free")], text=True).split()
    assert symbols == ["__tvm_ffi_free", *(f"rewarp_kernel_free{end}" for end in ("", "_abi_version", "_last_error"))]


def test_a_plain_c_program(exported, tmp_path):
    for name in ("pair", "saxpy"):
        for file in (exported(name), exported(name).with_suffix(".h")):
            (tmp_path / file.name).write_bytes(file.read_bytes())
    source = Path(__file__).parent / "sources/call_exported.c"
    flags = ["-std=c99", "-Wall", "-Werror", "-I.", "-L.", "-lpair", "-lsaxpy", "-Wl,-rpath,$ORIGIN"]
    subprocess.run(["gcc", source, *flags], cwd=tmp_path, check=True)

    # No folder above the libraries holds rewarp, and its cache cannot be made.
    output = subprocess.check_output(tmp_path / "a.out", env={"REWARP_CACHE_DIR": "/dev/null/cache"}, text=True)
    assert re.fullmatch(
        r"0: 12 24 36\n2: 12 .*saxpy input x shape\[0\] violates.*\n0: 7\n"
        r"-1: .*pair: args pointer is NULL.*\n2: .*pair.b is expected to have non-NULL pointer.*",
        output,
        re.DOTALL,
    )
    needed = set(re.findall(r"(lib[\w+-]+)\.so\S* =>", subprocess.check_output(["ldd", exported("saxpy")], text=True)))
    assert {"libc"} <= needed <= {"libc", "libm", "libstdc++", "libgcc_s"}
    imported = subprocess.check_output(["nm", "-Duj", exported("saxpy")], text=True)
    assert "pthread_create" in imported
    assert not re.search("dlopen|spawn|execv", imported)


def test_pytorch_tensors(exported, torch_python):
    script = """if True:
        import sys, pytest, torch, tvm_ffi
        saxpy = tvm_ffi.load_module(sys.argv[1]).saxpy
        x, y = torch.arange(4.0), torch.ones(4)
        saxpy(4, 2.0, x, y)
        assert y.tolist() == [1, 3, 5, 7]
        with pytest.raises(RuntimeError, match="dtype mismatch, expected float32, got bfloat16"):
            saxpy(4, 2.0, x.bfloat16(), y)
        """
    subprocess.run([torch_python, "-I", "-c", script, exported("saxpy")], check=True)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an x86 processor")
def test_a_processor_that_lacks_the_instructions(rewarp):
    spec = "launch: {grid: 1, block: n}\nsymbols: {n: 4}"
    files = rewarp.write("__global__ void old(int n) {}", spec)
    # No later processor has its XOP.
    result = rewarp("export", *files, "-o", "old.so", "--processor", "bdver2", "--name", "later", "--json")
    assert "refuses any but 4,1,1" in result.diagnostics("fixed_block")[0]["message"]
    with pytest.raises(RuntimeError, match=r"exported for bdver2, and this processor lacks .*xop"):
        tvm_ffi.load_module(str(rewarp.folder / "old.so")).later(4)


@pytest.mark.parametrize(
    ("launch", "flags", "message"),
    [
        ("grid: 1, block: 1", ["-o", "mine.so"], "is not a header that rewarp wrote"),
        ("grid: 1, block: 1", ["-o", "k.so", "--header", "no/k.h"], "there is no directory 'no'"),
        ("grid: 1, block: 1", ["-o", "k.rir"], "is also an input"),
        ("grid: 1, block: 1", ["-o", "k.so", "--name", "a;b"], "--name"),
        ("grid: 1, block: 1", ["-o", "k.so", "--block", "1,2,3,4"], "--block"),
        ("grid: 1, block: 2048", ["-o", "k.so"], "block.x is 2048"),
        ("grid: 1, block: n", ["-o", "k.so"], "depends on a symbol with no value"),
        ("grid: other, block: 1", ["-o", "k.so"], "`other` has no value"),
    ],
)
def test_bad_input_writes_nothing(rewarp, launch, flags, message):
    files = {"k.rir": "kernel k(%n: i32) {\n}", "spec.yaml": f"launch: {{{launch}}}", "mine.h": "int n;"}
    for name, text in files.items():
        (rewarp.folder / name).write_text(text)
    result = rewarp("export", "k.rir", "--spec", "spec.yaml", "--json", *flags)
    assert result.status == 2
    assert message in result.error["message"]
    assert {path.name: path.read_text() for path in rewarp.folder.iterdir()} == files
