"""Arithmetic and conversions with a stated rounding, against exact fractions."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from intrinsics import (
    DOUBLE,
    FLOAT,
    ROUNDINGS,
    check,
    crossed,
    multiply_add,
    on_each_backend,
    on_each_backend_slowly,
    rounded,
    signed,
    to_integer,
)

INTEGERS = {"int": "int32", "uint": "uint32", "ll": "int64", "ull": "uint64"}
each_width = pytest.mark.parametrize(
    ("dtype", "format_", "prefix", "fused"),
    [("float32", FLOAT, "__f", "__fmaf"), ("float64", DOUBLE, "__d", "__fma")],
    ids=["float", "double"],
)


def square_root(format_, mode):
    def answer(x, *_):
        if not 0 < x < math.inf:
            return math.nan if x < 0 else x
        scaled = int(Fraction(x) * 4**700)
        root = math.isqrt(scaled)
        return format_.round(Fraction(2 * root + (root * root != scaled), 2**701), mode)

    return answer


def hard_operands(format_, dtype):
    """Corners, then products of any size with an addend that is near them, far from them, or cancels them."""
    random = np.random.default_rng(1)
    corners = crossed(format_.corners(), dtype, "ab")
    corners["c"] = random.choice(np.array(format_.corners(), dtype), len(corners["a"]))
    count, span = 600, format_.bias * 6 // 10
    with np.errstate(all="ignore"):
        a, b = np.ldexp(random.uniform(-2, 2, (2, count)), random.integers(-span, span, (2, count))).astype(dtype)
        b[::7] = np.ldexp(1.0, random.integers(-span, span, len(b[::7])))
        c = np.ldexp(a * b * random.uniform(-2, 2, count), random.integers(-130, 130, count)).astype(dtype)
        c[::3] = -(a * b)[::3]
    return {name: np.concatenate([corners[name], more]) for name, more in zip("abc", (a, b, c), strict=True)}


@on_each_backend_slowly
@each_width
def test_arithmetic(rewarp, backend, dtype, format_, prefix, fused):
    answers = {}
    for mode in ROUNDINGS:
        fma = multiply_add(format_, mode)
        multiply, divide = rounded(format_, mode, operator.mul), rounded(format_, mode, operator.truediv)
        answers |= {
            f"{prefix}add_{mode}(a, b)": lambda a, b, c, fma=fma: fma(a, 1.0, b),
            f"{prefix}sub_{mode}(a, b)": lambda a, b, c, fma=fma: fma(a, 1.0, -b),
            f"{prefix}mul_{mode}(a, b)": lambda a, b, c, multiply=multiply: multiply(a, b),
            f"{prefix}div_{mode}(a, b)": lambda a, b, c, divide=divide: divide(a, b),
            f"{prefix}rcp_{mode}(a)": lambda a, b, c, divide=divide: divide(1.0, a),
            f"{prefix}sqrt_{mode}(a)": square_root(format_, mode),
            f"{fused}_{mode}(a, b, c)": fma,
        }
    product, total = rounded(format_, "rn", operator.mul), multiply_add(format_, "rn")
    answers[f"{prefix}mul_rn(a, b) + c"] = lambda a, b, c: total(product(a, b), 1.0, c)
    check(rewarp, backend, answers, dtype, hard_operands(format_, dtype))


@on_each_backend
def test_floats_to_integers(rewarp, backend):
    magnitudes = [0.5, 1.5, 2.5, 2.75, 2.0**31, 2.0**32, 2.0**63, 2.0**64]
    x = np.array(FLOAT.corners() + magnitudes + [-m for m in magnitudes])
    answers = {}
    for mode in ROUNDINGS:
        for name, dtype in INTEGERS.items():
            for source in ("float", "double"):
                top_bit = 1 << np.iinfo(dtype).bits - 1
                nan = 0 if source == "float" and "32" in dtype else top_bit if name[0] == "u" else -top_bit
                answers[f"__{source}2{name}_{mode}(x)"] = lambda x, how=(mode, dtype, nan): signed(
                    to_integer(x, *how), 64
                )
    check(rewarp, backend, answers, "int64", {"x": x})


@on_each_backend
def test_narrowing_to_floats(rewarp, backend):
    near_ties = [(1 << top) + (1 << top - cut) + nudge for top in (30, 62) for cut in (24, 30) for nudge in (-1, 0, 1)]
    integers = [0, 1, 2**24 + 1, 2**31 - 1, 2**53 + 1, 2**62 + 2**9, 2**63 - 1, *near_ties]
    n = np.array([*integers, *(-k for k in integers), -(2**63)], "int64")
    x = np.resize([*DOUBLE.corners(), 1e-46, -1e-46, 1e-40, 3.4028235e38, -3.5e38, 1 + 2**-24], len(n))
    answers = {}
    for mode in ROUNDINGS:
        answers[f"__double2float_{mode}(x)"] = lambda n, x, mode=mode: FLOAT.round(x, mode)
        for name, dtype in INTEGERS.items():
            for target, format_ in [("float", FLOAT)] + [("double", DOUBLE)] * (mode == "rn" or "64" in dtype):
                answers[f"__{name}2{target}_{mode}(n)"] = lambda n, x, dtype=dtype, to=format_, mode=mode: to.round(
                    int(np.int64(n).astype(dtype)), mode
                )
    check(rewarp, backend, answers, "float64", {"n": n, "x": x})
