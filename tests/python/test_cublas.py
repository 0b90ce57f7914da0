"""cuBLAS against NumPy, called through ctypes. The device is the host, so arrays serve as its memory."""

import ctypes
import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND

LIBRARY = COMMAND.resolve().parents[1] / "lib/librewarp_cublas.so"
NOT_INITIALIZED, INVALID_VALUE, NOT_SUPPORTED = 1, 7, 15
N, T, C = OPS = range(3)
LOWER, UPPER = LEFT, RIGHT = range(2)
TYPES = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128}
R_32F, R_16F, R_8I, R_32I, R_16BF = 0, 2, 3, 10, 14
COMPUTE_16F, COMPUTE_32F, COMPUTE_32I, COMPUTE_TF32 = 64, 68, 72, 77


class Blas:
    """Calls one element type's routines. A matrix argument stands for its address and its leading dimension, and a
    vector for its address and its increment."""

    def __init__(self, letter="S"):
        self.letter, self.dtype, self.complex = letter, TYPES[letter], letter in "CZ"
        self.real = self.dtype(0).real.dtype.type
        self.alpha, self.beta = self.dtype(1.5 - 2j if self.complex else 1.5), self.dtype(-0.5)
        self.random = np.random.default_rng(1)
        self.library, self.handle = ctypes.CDLL(LIBRARY), ctypes.c_void_p()
        assert self.library.cublasCreate(ctypes.byref(self.handle)) == 0

    def status(self, name, *arguments):
        words = []
        for given in arguments:
            if isinstance(given, np.generic):
                words.append(given.tobytes())
            elif isinstance(given, np.ndarray):
                start = given[::-1] if given.ndim == 1 and given.strides[0] < 0 else given
                words += [ctypes.c_void_p(start.ctypes.data), *[step // given.itemsize for step in given.strides[-1:]]]
            else:
                words.append(given)
        status = getattr(self.library, "cublas" + name)(self.handle, *words)
        assert self.library.cudaDeviceSynchronize() == 0
        return status

    def __call__(self, name, *arguments):
        assert self.status(name if name[0].isupper() else self.letter + name, *arguments) == 0

    def result(self, dtype, name, *arguments):
        result = np.array(-1, dtype)
        self(name, *arguments, result)
        return result

    def numbers(self, *shape):
        """Small integers, so that every product is exact."""
        real, imaginary = self.random.integers(-4, 5, (2, *shape))
        return (real + 1j * imaginary if self.complex else real).astype(self.dtype)

    def vector(self, n, step=1):
        return self.numbers(n * abs(step))[::step]

    def matrix(self, rows, columns, op=N):
        """A padded, column-major matrix which has that shape once `op` is applied."""
        rows, columns = (rows, columns) if op == N else (columns, rows)
        return self.numbers(columns, rows + 3).T[:rows]


def apply(op, a):
    return [a, a.T, a.conj().T][op]


def triangle(uplo, a):
    return np.tril(a) if uplo == LOWER else np.triu(a)


def mirrored(uplo, a, op):
    """The symmetric or Hermitian matrix that one triangle stands for."""
    strict, diagonal = triangle(uplo, a) - np.diag(a.diagonal()), a.diagonal()
    return strict + apply(op, strict) + np.diag(diagonal.real if op == C else diagonal)


def same(got, want):
    np.testing.assert_array_equal(got, want)


def near(got, want):
    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4)


@pytest.fixture(params=TYPES)
def blas(request):
    return Blas(request.param)


@pytest.mark.parametrize("step", [1, -2])
def test_vector_updates(blas, step):
    x, y = blas.vector(37, step), blas.vector(37, 3)
    old_x, want = x.copy(), (blas.alpha * x + y) * blas.beta
    blas("axpy", 37, blas.alpha, x, y)
    blas("scal", 37, blas.beta, y)
    blas("swap", 37, x, y)
    same(x, want), same(y, old_x)
    blas("copy", 37, x, y)
    same(y, want)


def test_vector_measures(blas):
    x, y = blas.vector(37, 2), blas.vector(37)
    x[x == 0], x[20], x[30] = 1, 9, 0.5
    prefix = {"C": "Sc", "Z": "Dz"}.get(blas.letter, blas.letter)
    same(blas.result(blas.real, prefix + "asum", 37, x), abs(x.real).sum() + abs(x.imag).sum())
    near(blas.result(blas.real, prefix + "nrm2", 37, x), np.linalg.norm(x))
    for name, n, want in [("amax", 37, 21), ("amin", 37, 31), ("amax", 0, 0)]:
        same(blas.result(np.int32, f"I{blas.letter.lower()}{name}", n, x), want)
    for name, want in [("dotu", x @ y), ("dotc", x.conj() @ y)] if blas.complex else [("dot", x @ y)]:
        same(blas.result(blas.dtype, name, 37, x, y), want)


def test_rotation():
    blas = Blas()
    a, b, c, s = (np.array(value, np.float32) for value in (3, 4, 0, 0))
    blas("rotg", a, b, c, s)
    near([a, c, s], [5, 0.6, 0.8])
    x, y = blas.vector(5), blas.vector(5)
    want = [c * x + s * y, c * y - s * x]
    blas("rot", 5, x, y, c, s)
    near([x, y], want)


@pytest.mark.parametrize(("op", "step"), [(N, 1), (N, -2), (T, -1), (C, 2)])
def test_gemv(blas, op, step):
    a, x, y = blas.matrix(1100, 7, op), blas.vector(7, step), blas.vector(1100, step)
    want = blas.alpha * apply(op, a) @ x + blas.beta * y
    blas("gemv", op, *a.shape, blas.alpha, a, x, blas.beta, y)
    same(y, want)


@pytest.mark.parametrize("uplo", [LOWER, UPPER])
def test_matrix_vector(blas, uplo):
    a, x, y = blas.matrix(9, 9), blas.vector(9), blas.vector(9, 2)
    want = a + blas.alpha * np.outer(x, y.conj())
    blas("gerc" if blas.complex else "ger", 9, 9, blas.alpha, x, y, a)
    same(a, want)

    kind, outer = "he" if blas.complex else "sy", blas.alpha * np.outer(x, y.conj())
    want = mirrored(uplo, a, C) + 2 * np.outer(x, x.conj()) + outer + outer.conj().T
    blas(kind + "r", uplo, 9, blas.real(2), x, a)
    blas(kind + "r2", uplo, 9, blas.alpha, x, y, a)
    same(mirrored(uplo, a, C), want)
    want = blas.alpha * want @ x + blas.beta * y
    blas(kind + "mv", uplo, 9, blas.alpha, a, x, blas.beta, y)
    same(y, want)

    np.fill_diagonal(a, 256)
    old = x.copy()
    blas("trmv", uplo, C, 0, 9, a, x)
    same(x, apply(C, triangle(uplo, a)) @ old)
    blas("trsv", uplo, C, 0, 9, a, x)
    near(x, old)


@pytest.mark.parametrize(("op_a", "op_b"), list(itertools.product(OPS, OPS)))
def test_gemm_across_tiles(blas, op_a, op_b):
    m, n, k = 270, 259, 5
    a, b, c = blas.matrix(m, k, op_a), blas.matrix(k, n, op_b), blas.matrix(m, n)
    want = c.base.copy().T
    want[:m] = blas.alpha * np.einsum("ik,kj", apply(op_a, a), apply(op_b, b)) + blas.beta * c
    blas("gemm", op_a, op_b, m, n, k, blas.alpha, a, b, blas.beta, c)
    same(c.base.T, want)


def test_a_zero_factor_leaves_its_operand_unread(blas):
    a, c, zero = blas.matrix(4, 4), blas.matrix(4, 4), blas.dtype(0)
    c[:] = np.nan
    blas("gemm", N, N, 4, 4, 4, blas.alpha, a, a, zero, c)
    blas("gemm", N, N, 4, 4, 4, zero, None, 4, None, 4, blas.beta, c)
    blas("geam", N, N, 4, 4, zero, None, 4, blas.dtype(2), c, c)
    same(c, 2 * blas.beta * blas.alpha * a @ a)


def test_batches(blas):
    a, b, c = blas.numbers(5, 3, 4), blas.numbers(2, 3), blas.numbers(5, 2, 4)
    want = blas.alpha * b @ a + blas.beta * c
    stride = ctypes.c_longlong
    operands = a[0].T, stride(12), b.T, stride(0), blas.beta, c[0].T, stride(8)
    blas("gemmStridedBatched", N, N, 4, 2, 3, blas.alpha, *operands, 5)
    same(c, want)

    def pointers(matrices):
        return (ctypes.c_void_p * 5)(*[matrix.ctypes.data for matrix in matrices])

    operands = pointers(a[::-1]), 4, pointers([b] * 5), 3, blas.beta, pointers(c), 4
    blas("gemmBatched", N, N, 4, 2, 3, blas.alpha, *operands, 5)
    same(c, blas.alpha * b @ a[::-1] + blas.beta * want)

    old, square = c.copy(), blas.numbers(4, 4)
    blas("trsmBatched", LEFT, UPPER, N, 1, 4, 2, blas.alpha, pointers([square] * 5), 4, pointers(c), 4, 5)
    near(c @ (np.tril(square, -1) + np.eye(4)), blas.alpha * old)


@pytest.mark.parametrize(
    ("type_in", "type_out", "compute"),
    [
        (R_16F, R_16F, COMPUTE_16F),
        (R_16F, R_16F, COMPUTE_32F),
        (R_16F, R_32F, COMPUTE_32F),
        (R_16BF, R_16BF, COMPUTE_32F),
        (R_16BF, R_32F, COMPUTE_32F),
        (R_8I, R_32F, COMPUTE_32F),
        (R_8I, R_32I, COMPUTE_32I),
        (R_32F, R_32F, COMPUTE_TF32),
    ],
)
@pytest.mark.parametrize(("op_a", "op_b"), [(N, T), (T, N)])
def test_mixed_precision(type_in, type_out, compute, op_a, op_b):
    def encode(values, code):
        if code == R_16BF:
            bits = values.astype(np.float32).view(np.uint32)
            return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)
        return values.astype({R_32F: np.float32, R_16F: np.float16, R_8I: np.int8, R_32I: np.int32}[code])

    def operand(matrix, code):
        return ctypes.c_void_p(matrix.ctypes.data), code, len(matrix)

    blas, m, n, k = Blas(), 260, 9, 300
    a, b, c = blas.matrix(m, k, op_a), blas.matrix(k, n, op_b), blas.matrix(m, n)
    want = encode(3 * apply(op_a, a) @ apply(op_b, b) - 2 * c, type_out)
    a, b, c = (np.asfortranarray(encode(x, code)) for x, code in [(a, type_in), (b, type_in), (c, type_out)])
    scale = {COMPUTE_16F: np.float16, COMPUTE_32I: np.int32}.get(compute, np.float32)
    operands = *operand(a, type_in), *operand(b, type_in), scale(-2), *operand(c, type_out)
    blas("GemmEx", op_a, op_b, m, n, k, scale(3), *operands, compute, -1)
    same(c, want)


@pytest.mark.parametrize(("side", "uplo"), [(LEFT, LOWER), (RIGHT, UPPER)])
def test_square_on_either_side(blas, side, uplo):
    m, n = (6, 300) if side == LEFT else (300, 6)
    a, b, c = blas.matrix(6, 6), blas.matrix(m, n), blas.matrix(m, n)
    np.fill_diagonal(a, 32)

    def times(square):
        return blas.alpha * (square @ b if side == LEFT else b @ square)

    for name, op in [("symm", T), ("hemm", C)][: 1 + blas.complex]:
        want = times(mirrored(uplo, a, op)) + blas.beta * c
        blas(name, side, uplo, m, n, blas.alpha, a, b, blas.beta, c)
        same(c, want)
    blas("trmm", side, uplo, T, 0, m, n, blas.alpha, a, b, c)
    same(c, times(triangle(uplo, a).T))
    blas("trsm", side, uplo, T, 0, m, n, 1 / blas.alpha, a, c)
    near(c, b)
    x = blas.vector(m if side == LEFT else n, -2)
    blas("dgmm", side, m, n, b, x, c)
    same(c, b * (x[:, None] if side == LEFT else x))


def test_rank_updates(blas):
    for kind, op, scale in [("sy", T, blas.dtype), ("he", C, blas.real)][: 1 + blas.complex]:
        a, b, c = blas.matrix(5, 7), blas.matrix(5, 7), blas.matrix(7, 7)
        half = blas.alpha * apply(op, a) @ b
        want = 3 * (2 * apply(op, a) @ a - mirrored(UPPER, c, op)) + half + apply(op, half)
        blas(kind + "rk", UPPER, op, 7, 5, scale(2), a, scale(-1), c)
        blas(kind + "r2k", UPPER, op, 7, 5, blas.alpha, a, b, scale(3), c)
        same(mirrored(UPPER, c, op), want)


def test_geam(blas):
    a, b, c = blas.matrix(40, 35, C), blas.matrix(40, 35), blas.matrix(40, 35)
    blas("geam", C, N, 40, 35, blas.alpha, a, blas.beta, b, c)
    same(c, blas.alpha * apply(C, a) + blas.beta * b)


def test_bad_arguments_change_and_print_nothing(capfd):
    blas = Blas("C")
    one, a, x = blas.alpha, blas.matrix(4, 4), blas.vector(4)
    old, address = a.copy(), ctypes.c_void_p(a.ctypes.data)
    for name, *arguments in [
        ("Cgemm", N, N, -1, 4, 4, one, a, a, one, a),
        ("Cgemm", N, 3, 4, 4, 4, one, a, a, one, a),
        ("Cgemm", T, N, 2, 2, 4, one, address, 3, a, one, a),
        ("Cgemm", N, N, 4, 4, 4, None, a, a, one, a),
        ("Cgemm", N, N, 4, 4, 4, one, a, a, one, None, 4),
        ("Cgemv", N, 4, 4, one, a, address, 0, one, x),
        ("Cgeru", 8, 4, one, x, x, a),
        ("Ctrsv", 2, N, 0, 4, a, x),
        ("Csyrk", UPPER, C, 4, 4, one, a, one, a),
        ("Cherk", UPPER, T, 4, 4, one, a, one, a),
        ("Ctrsm", RIGHT, UPPER, N, 0, 4, 8, one, a, a),
        ("Cgeam", T, N, 4, 4, one, a, one, a, a),
        ("Cdotu", 4, x, x, None),
        ("SetPointerMode", 2),
    ]:
        assert blas.status(name, *arguments) == INVALID_VALUE, (name, arguments)
    operands = address, R_16F, 4, address, R_16BF, 4, one, address, R_32F, 4
    assert blas.status("GemmEx", N, N, 4, 4, 4, one, *operands, COMPUTE_32F, -1) == NOT_SUPPORTED
    blas.handle = None
    assert blas.status("Cscal", 4, one, x) == NOT_INITIALIZED
    same(a, old)
    assert capfd.readouterr() == ("", "")


def test_threads_follow_rewarp_threads_and_not_the_result():
    script = """if True:
        import hashlib, os, test_cublas as t
        before = len(os.listdir("/proc/self/task"))
        blas = t.Blas()
        a, c = blas.matrix(600, 600), blas.matrix(600, 600)
        a /= 7
        blas("gemm", 0, 1, 600, 600, 600, blas.alpha, a, a, blas.beta, c)
        print(len(os.listdir("/proc/self/task")) - before, hashlib.md5(c.tobytes()).hexdigest())
    """

    def run(threads):
        env = os.environ | {"REWARP_THREADS": str(threads), "REWARP": str(COMMAND)}
        return subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent, env=env).split()

    (alone, digest), (helped, helped_digest) = run(1), run(3)
    assert (int(alone), int(helped), helped_digest) == (1, 3, digest)  # The stream has a thread.


def test_what_is_left_out_fails_the_build_by_name_and_line(rewarp):
    calls = ["cublasSgbmv", "cublasLtMatmul", "curandDestroyDistribution"]
    lines = ["#include <cublasLt.h>", "#include <curand.h>", "int main() {", *[f"{call}(0);" for call in calls], "}"]
    (rewarp.folder / "main.cu").write_text("\n".join(lines))
    built = rewarp("cc", "-c", "main.cu")
    assert built.status != 0
    for line, call in enumerate(calls, 4):
        assert f"main.cu:{line}:1: error: '{call}' is unavailable" in built.stderr
