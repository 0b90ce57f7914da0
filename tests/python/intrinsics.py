"""Evaluates many device expressions in one launch, and compares each with a Python function of the same operands."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from with_nvcc import ON_GPU, build, launch_on_gpu

FIRST, SECOND = ("nvcc", "ptx") if ON_GPU else ("reference", "cpu")
on_each_backend = pytest.mark.parametrize("backend", [FIRST, SECOND])
# For tables whose inlined code is so large that LLVM takes long over it.
on_each_backend_slowly = pytest.mark.parametrize("backend", [FIRST, pytest.param(SECOND, marks=pytest.mark.slow)])

C_TYPES = {
    "int32": "int",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float32": "float",
    "float64": "double",
}
ROUNDINGS = ["rn", "rz", "ru", "rd"]


def expect_more_than_cuda_promises(backend):
    if backend == "nvcc":
        pytest.skip("NVIDIA's functions are less accurate than this test asks")


def crossed(values, dtype, names):
    """Operands with these names that take every combination of the values."""
    return dict(zip(names, np.array(list(itertools.product(values, repeat=len(names))), dtype).T.copy(), strict=True))


def launch(rewarp, backend, source, grid, block, inputs, dtype, shape):
    """Runs the kernel in `source`, and returns its tensor `out`, which starts as zeros.

    Besides rewarp's back ends there are `nvcc`, whose build runs on a GPU, and `nvcc-ptx`, whose PTX is interpreted.
    """
    if backend == "nvcc":
        return launch_on_gpu(rewarp.folder, source, grid, block, inputs.values(), np.zeros(shape, dtype))
    tensors = {"out": {"dtype": dtype, "shape": list(shape), "access": "read_write", "init": "zeros"}}
    for name, array in inputs.items():
        np.save(rewarp.folder / f"{name}.npy", array)
        init = {"file": f"{name}.npy"}
        tensors[name] = {"dtype": array.dtype.name, "shape": list(array.shape), "access": "read", "init": init}
    spec = {"version": 1, "source": {"files": ["kernel.cu"]}, "launch": {"grid": grid, "block": block}}
    if backend == "nvcc-ptx":
        build(rewarp.folder, source, "-ptx")
        spec |= {"source": {"files": ["nvcc.ptx"]}, "arguments": [*inputs, "out"]}
        backend = "reference"
    rewarp.write(source, spec | {"tensors": tensors})
    flags = ["--spec", "spec.yaml", "--json", "--backend", backend, "--output", "out=out.npy"]
    result = rewarp("run", *spec["source"]["files"], *flags)
    assert result.status == 0, result.stdout + result.stderr
    return np.load(rewarp.folder / "out.npy")


def evaluate(rewarp, backend, expressions, dtype, operands, prelude="", block=(64,)):
    """Each expression's value in each thread. Thread `i` has element `i` of every operand, under the operand's name."""
    count = len(next(iter(operands.values())))
    types = {name: C_TYPES[array.dtype.name] for name, array in operands.items()}
    parameters = "".join(f"const {type_}* all_{name}, " for name, type_ in types.items())
    lines = [
        prelude,
        f"__global__ void evaluate({parameters}{C_TYPES[dtype]}* out) {{",
        "  int i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;",
        f"  if (i >= {count}) return;",
        *(f"  {type_} {name} = all_{name}[i];" for name, type_ in types.items()),
        *(f"  out[{row * count} + i] = {expression};" for row, expression in enumerate(expressions)),
        "}",
    ]
    inputs = {f"all_{name}": array for name, array in operands.items()}
    grid = [math.ceil(count / math.prod(block))]
    rows = launch(rewarp, backend, "\n".join(lines), grid, list(block), inputs, dtype, (len(expressions), count))
    return dict(zip(expressions, rows.tolist(), strict=True))


def identical(got, want):
    """Tells zeros apart by their sign, and takes any NaN for any other."""
    return repr(got) == repr(type(got)(want))


def check(rewarp, backend, answers, dtype, operands, agree=identical, **options):
    """`answers` maps an expression to the function that gives its value, or None where any value will do."""
    results = evaluate(rewarp, backend, list(answers), dtype, operands, **options)
    cases = list(zip(*(array.tolist() for array in operands.values()), strict=True))
    wrong = []
    for expression, answer in answers.items():
        pairs = [(case, got, answer(*case)) for case, got in zip(cases, results[expression], strict=True)]
        assert any(want is not None for _, _, want in pairs), expression
        misses = [(case, got, want) for case, got, want in pairs if want is not None and not agree(got, want)]
        wrong += [f"{expression} at {case} is {got}, not {want}" for case, got, want in misses[:3]]
    assert not wrong, "\n".join(wrong)


def signed(n, bits=32):
    return (n + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def to_whole(value, mode):
    return {"rn": round, "rz": math.trunc, "ru": math.ceil, "rd": math.floor}[mode](value)


def to_integer(x, mode, dtype, nan):
    limits = np.iinfo(dtype)
    return nan if math.isnan(x) else to_whole(min(max(x, limits.min), limits.max), mode)


class Format:
    """A binary floating-point format, in exact arithmetic."""

    def __init__(self, fraction_bits, bias):
        self.fraction_bits = fraction_bits
        self.bias = bias
        self.epsilon = 2.0**-fraction_bits
        self.least_normal = 2.0 ** (1 - bias)
        self.least = self.least_normal * self.epsilon
        self.greatest = (2 - self.epsilon) * 2.0**bias

    def ulp(self, value):
        value = abs(Fraction(value))
        exponent = value.numerator.bit_length() - value.denominator.bit_length()
        exponent -= value < Fraction(2) ** exponent
        return Fraction(2) ** ((exponent if value >= self.least_normal else 1 - self.bias) - self.fraction_bits)

    def round(self, exact, mode="rn"):
        if isinstance(exact, float) and (exact == 0 or not math.isfinite(exact)):
            return exact
        sign = -1.0 if exact < 0 else 1.0
        magnitude = abs(to_whole(Fraction(exact) / self.ulp(exact), mode) * self.ulp(exact))
        if magnitude > self.greatest:
            magnitude = math.inf if mode in ("rn", "ru" if exact > 0 else "rd") else self.greatest
        return sign * float(magnitude)

    def corners(self):
        positive = [0.0, self.least, 3 * self.least, self.least_normal, 0.1, 1.0, 1 + self.epsilon, 3.0, self.greatest]
        return [self.round(sign * x) for x in [*positive, math.inf] for sign in (1, -1)] + [math.nan]

    def within(self, ulps, absolute=0):
        def agree(got, want):
            if not (math.isfinite(got) and math.isfinite(want)):
                return identical(got, self.round(want))
            return abs(Fraction(got) - Fraction(want)) <= max(ulps * self.ulp(want), absolute)

        return agree


HALF, BFLOAT16, FLOAT, DOUBLE = Format(10, 15), Format(7, 127), Format(23, 127), Format(52, 1023)


def rounded(format_, mode, function):
    """`function` as IEEE 754 has it. Floats decide what fractions lack: infinities and signed zeros."""

    def answer(*operands):
        with np.errstate(all="ignore"):
            plain = float(function(*map(np.float64, operands)))
            if not all(map(math.isfinite, operands)):
                return plain
        try:
            exact = function(*map(Fraction, operands))
        except ZeroDivisionError:
            return plain
        return format_.round(exact, mode) if exact else plain

    return answer


def multiply_add(format_, mode):
    def answer(a, b, c):
        if not (math.isfinite(a) and math.isfinite(b)):
            return a * b + c
        if not math.isfinite(c):
            return c
        if exact := Fraction(a) * Fraction(b) + Fraction(c):
            return format_.round(exact, mode)
        negative = [math.copysign(1, a) * math.copysign(1, b) < 0, math.copysign(1, c) < 0]
        return -0.0 if (any(negative) if mode == "rd" else all(negative)) else 0.0

    return answer
