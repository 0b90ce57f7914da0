"""half and bfloat16, against exact fractions."""

import math
import operator

import numpy as np
import pytest
from intrinsics import (
    BFLOAT16,
    DOUBLE,
    FLOAT,
    HALF,
    ROUNDINGS,
    check,
    crossed,
    multiply_add,
    on_each_backend,
    rounded,
    signed,
    to_integer,
)

INTEGERS = {"short": "int16", "ushort": "uint16", "int": "int32", "uint": "uint32", "ll": "int64", "ull": "uint64"}
each_format = pytest.mark.parametrize(
    ("name", "format_"), [("half", HALF), ("bfloat16", BFLOAT16)], ids=["half", "bfloat16"]
)


def prelude(name):
    """A, B and C are the operands as 16-bit floats, and AB and BC are pairs of them."""
    scalars = "".join(f"#define {operand.upper()} __float2{name}({operand})\n" for operand in "abc")
    pairs = f"#define AB __floats2{name}2_rn(a, b)\n#define BC make_{name}2(B, C)\n"
    return f"#include <cuda_fp16.h>\n#include <cuda_bf16.h>\nusing T = nv_{name};\n{scalars}{pairs}"


def operands(format_):
    pairs = crossed([*format_.corners(), 0.75, -2.5], "float32", "ab")
    return pairs | {"c": np.random.default_rng(4).permutation(pairs["a"])}


def extreme(pick, a, b):
    numbers = [x for x in (a, b) if not math.isnan(x)]
    return pick(numbers, key=lambda x: (x, math.copysign(1, x)), default=math.nan)


@on_each_backend
@each_format
def test_arithmetic(rewarp, backend, name, format_):
    def fma(a, b, c):
        """The IR rounds a 16-bit fma to a double first."""
        return format_.round(multiply_add(DOUBLE, "rn")(a, b, c))

    answers = {
        "-A": lambda a, b, c: -a,
        "__habs2(AB).y": lambda a, b, c: abs(b),
        "__hfma(A, B, C)": fma,
        "__hfma2(AB, BC, AB).y": lambda a, b, c: fma(b, c, b),
        "__hfma_relu(A, B, C)": lambda a, b, c: 0.0 if fma(a, b, c) <= 0 else fma(a, b, c),
        "__hadd_sat(A, B)": lambda a, b, c: min(fma(a, 1.0, b), 1.0) if a + b > 0 else 0.0,
        "__hmin(A, B)": lambda a, b, c: extreme(min, a, b),
        "__hmax2(AB, BC).y": lambda a, b, c: extreme(max, b, c),
        "__hmax_nan(A, B)": lambda a, b, c: math.nan if math.isnan(a) or math.isnan(b) else extreme(max, a, b),
        "__hcmadd(AB, BC, AB).x": lambda a, b, c: fma(-b, c, fma(a, b, a)),
        "__hcmadd(AB, BC, AB).y": lambda a, b, c: fma(b, b, fma(a, c, b)),
        "[](T t) { T old = t++; return t *= old; }(A)": lambda a, b, c: fma(fma(a, 1.0, 1.0), a, -0.0),
        "__nv_bfloat16(A)": lambda a, b, c: BFLOAT16.round(a),
        "__half(A)": lambda a, b, c: HALF.round(a),
        "[](T t) { volatile T cell; cell = t; return T(cell); }(A)": lambda a, b, c: a,
        "hrint(A)": lambda a, b, c: float(np.rint(a)),
        "h2floor(AB).y": lambda a, b, c: float(np.floor(b)),
        "hrcp(A)": lambda a, b, c: rounded(format_, "rn", operator.truediv)(1.0, a),
        "hsqrt(A)": lambda a, b, c: format_.round(math.sqrt(a)) if a >= 0 else math.nan,
        "hexp(A)": lambda a, b, c: format_.round(math.exp(a)) if a < 10 else None,
        "h2log2(AB).x": lambda a, b, c: format_.round(math.log2(a)) if a > 0 else None,
        "__high2float(__lowhigh2highlow(AB))": lambda a, b, c: a,
        f"__{name}22float2(__highs2{name}2(AB, BC)).y": lambda a, b, c: c,
        f"__high2{name}(__lows2{name}2(AB, BC))": lambda a, b, c: b,
    }
    for symbol, function in {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}.items():
        exact = rounded(format_, "rn", function)
        answers[f"A {symbol} B"] = lambda a, b, c, exact=exact: exact(a, b)
        answers[f"(AB {symbol} BC).y"] = lambda a, b, c, exact=exact: exact(b, c)
    check(rewarp, backend, answers, "float32", operands(format_), prelude=prelude(name))


@on_each_backend
@each_format
def test_comparisons(rewarp, backend, name, format_):
    answers = {
        "__hisnan(A)": lambda a, b, c: math.isnan(a),
        "__hisinf(A)": lambda a, b, c: math.copysign(1, a) if math.isinf(a) else 0,
        "bool(A)": lambda a, b, c: a != 0,
    }
    for stem, symbol in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
        compare = getattr(operator, stem)
        answers[f"A {symbol} B"] = lambda a, b, c, compare=compare: compare(a, b)
        for suffix in ("", "u"):

            def holds(a, b, compare=compare, unordered=bool(suffix)):
                return unordered if math.isnan(a) or math.isnan(b) else compare(a, b)

            answers |= {
                f"__h{stem}{suffix}2(AB, BC).y": lambda a, b, c, holds=holds: holds(b, c),
                f"__hb{stem}{suffix}2(AB, BC)": lambda a, b, c, holds=holds: holds(a, b) and holds(b, c),
                f"__h{stem}{suffix}2_mask(AB, BC)": lambda a, b, c, h=holds: h(a, b) * 0xFFFF + h(b, c) * 0xFFFF0000,
            }
    check(rewarp, backend, answers, "float64", operands(format_), prelude=prelude(name))


@on_each_backend
@each_format
def test_conversions_from_other_numbers(rewarp, backend, name, format_):
    tie = 1 + format_.epsilon / 2
    floats = [tie, tie + 2**-40, tie + format_.epsilon, format_.least / 2, format_.least * 0.75, 65519.0, 65520.0]
    x = np.array([*FLOAT.corners(), *floats, *(-value for value in floats)])
    integers = [0, 1, 257, 2049, 32767, 65519, 2**31 - 1, 2**30 + 2**22 + 1, 2**62 + 2**54, 2**62 + 2**54 + 1]
    n = np.resize(np.array([*integers, *(-k for k in integers), -(2**63)], "int64"), len(x))
    answers = {
        f"__double2{name}(x)": lambda x, n: format_.round(x),
        "T(x)": lambda x, n: format_.round(x),
        "T(n)": lambda x, n: format_.round(n),
    }
    for mode in ROUNDINGS:
        answers[f"__float2{name}_{mode}(x)"] = lambda x, n, mode=mode: format_.round(FLOAT.round(x), mode)
        for source, dtype in INTEGERS.items():
            answers[f"__{source}2{name}_{mode}(n)"] = lambda x, n, dtype=dtype, mode=mode: format_.round(
                int(np.int64(n).astype(dtype)), mode
            )
    check(rewarp, backend, answers, "float32", {"x": x, "n": n}, prelude=prelude(name))


@on_each_backend
@each_format
def test_conversions_to_integers(rewarp, backend, name, format_):
    answers = {
        "int(A)": lambda a: to_integer(a, "rz", "int32", 0),
        f"__{name}2char_rz(A)": lambda a: to_integer(a, "rz", "int8", 0),
        f"__{name}2uchar_rz(A)": lambda a: to_integer(a, "rz", "uint8", 0),
        f"isnan(a) ? 0 : __{name}_as_short(A)": lambda a: (
            0 if math.isnan(a) else np.float16(a).view("int16") if name == "half" else np.float32(a).view("int32") >> 16
        ),
    }
    for mode in ROUNDINGS:
        for target, dtype in INTEGERS.items():
            how = (mode, dtype, 2**63 if "64" in dtype else 0)
            answers[f"__{name}2{target}_{mode}(A)"] = lambda a, how=how: signed(to_integer(a, *how), 64)
    a = np.array([*format_.corners(), 0.5, 1.5, 2.5, -2.5, -2.75, 200, 32768], "float32")
    check(rewarp, backend, answers, "int64", {"a": a}, prelude=prelude(name))
