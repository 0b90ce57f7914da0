"""The maths library, against the host's C library and against mpmath."""

import ctypes
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from intrinsics import (
    DOUBLE,
    FLOAT,
    check,
    crossed,
    evaluate,
    expect_more_than_cuda_promises,
    identical,
    on_each_backend,
    on_each_backend_slowly,
)

LIBM = ctypes.CDLL("libm.so.6")
each_width = pytest.mark.parametrize(
    ("dtype", "format_", "f"), [("float32", FLOAT, "f"), ("float64", DOUBLE, "")], ids=["float", "double"]
)

UNARY = [
    *("sqrt", "cbrt", "exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("erf", "erfc", "lgamma", "tgamma"),
]

SPLITTERS = """
template <class F> __device__ F fraction_of(F x) { int n; return std::frexp(x, &n); }
template <class F> __device__ int exponent_of(F x) { int n; frexp(x, &n); return n; }
template <class F> __device__ F part_of(F x, bool whole) { F n, rest = modf(x, &n); return whole ? n : rest; }
template <class F> __device__ int quotient_of(F x, F y) { int n; remquo(x, y, &n); return n % 8; }
"""


def libm(name, f=""):
    """The host's function of floating-point operands; with `f`, its float form."""
    function = LIBM[name + f]
    function.restype = ctypes.c_float if f else ctypes.c_double
    return lambda *operands: function(*map(function.restype, operands))


def precisely(function, domain=math.isfinite):
    def answer(x):
        with mpmath.workdps(40):
            return float(function(mpmath.mpf(x))) if domain(x) else None

    return answer


def inverse_erfc(q):
    if q > 1e-10:
        return mpmath.erfinv(1 - q)
    return mpmath.findroot(lambda x: mpmath.log(mpmath.erfc(x) / q), mpmath.sqrt(-mpmath.log(q)))


@on_each_backend
@each_width
def test_exact_functions(rewarp, backend, dtype, format_, f):
    def scaled(x, y):
        with np.errstate(all="ignore"):
            return float(np.ldexp(np.dtype(dtype).type(x), int(y))) if abs(y) < 1e9 else None

    def quotient(x, y):
        ordinary = math.isfinite(x) and math.isfinite(y) and y != 0
        return int(math.fmod(round(Fraction(x) / Fraction(y)), 8)) if ordinary and abs(x / y) < 1e6 else None

    answers = {
        "fraction_of(x)": lambda x, y: math.frexp(x)[0],
        "exponent_of(x)": lambda x, y: math.frexp(x)[1],
        "part_of(x, false)": lambda x, y: math.modf(x)[0],
        "part_of(x, true)": lambda x, y: math.modf(x)[1],
        "quotient_of(x, y)": quotient,
        f"ldexp{f}(x, y)": scaled,
        "std::scalbln(x, y)": scaled,
        f"ilogb{f}(x)": lambda x, y: 2**31 - 1 if math.isinf(x) else math.frexp(x)[1] - 1 if abs(x) > 0 else -(2**31),
        f"lrint{f}(x)": lambda x, y: round(x) if abs(x) < 1e9 else None,
        f"llround{f}(x)": lambda x, y: int(libm("round")(x)) if abs(x) < 1e9 else None,
        "isnan(x)": lambda x, y: math.isnan(x),
        "std::isinf(x)": lambda x, y: math.isinf(x),
        "isfinite(x)": lambda x, y: math.isfinite(x),
        "signbit(x)": lambda x, y: math.copysign(1, x) < 0,
        "std::abs(x)": lambda x, y: abs(x),
        "__saturatef(x)": lambda x, y: FLOAT.round(min(x, 1.0)) if x > 0 else 0.0,
        "min(x, y)": lambda x, y: libm("fmin")(x, y) if x != y else None,
        "max(x, y)": lambda x, y: libm("fmax")(x, y) if x != y else None,
    }
    for name in ("fabs", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "logb"):
        answers[f"{name}{f}(x)"] = lambda x, y, host=libm(name, f): host(x)  # noqa: B008
    for name in ("copysign", "fdim", "nextafter"):
        answers[f"{name}{f}(x, y)"] = libm(name, f)
    exponents = [sign * (format_.bias + extra) for sign in (1, -1) for extra in (5, format_.fraction_bits, 2000)]
    operands = crossed([*format_.corners(), 0.5, -2.5, 7.75, *exponents], dtype, "xy")
    check(rewarp, backend, answers, "float64", operands, prelude=SPLITTERS)


@on_each_backend
@each_width
def test_c_library(rewarp, backend, dtype, format_, f):
    expect_more_than_cuda_promises(backend)
    answers = {f"{name}{f}(x)": lambda x, y, name=name: libm(name)(x) for name in UNARY}
    answers |= {f"std::{name}(x, y)": libm(name) for name in ("pow", "atan2", "hypot", "fmod", "remainder")}
    if f:
        fast = ("exp", "exp10", "log", "log2", "log10", "sin", "cos", "tan")
        answers |= {f"__{name}f(x)": answers[f"{name}f(x)"] for name in fast}
    operands = crossed([0.0, 0.3, -0.7, 1.0, 2.5, 11.25, math.inf, math.nan], dtype, "xy")
    check(rewarp, backend, answers, dtype, operands, format_.within(8))


@on_each_backend
def test_the_fast_power_has_no_negative_base(rewarp, backend):
    def power(x, y):
        return math.nan if math.isnan(y * libm("log2")(x)) else libm("pow")(x, y)

    operands = crossed([0.0, 0.3, 1.0, 2.0, -2.0, 3.0, math.inf, math.nan], "float32", "xy")
    check(rewarp, backend, {"__powf(x, y)": power}, "float32", operands, FLOAT.within(8))


@on_each_backend
def test_integer_and_mixed_arguments_compute_in_double(rewarp, backend):
    answers = {
        "sqrt(n)": lambda n, x: math.sqrt(n),
        "std::log(n)": lambda n, x: math.log(n),
        "std::pow(n, 3)": lambda n, x: n**3.0,
        "pow(0.1, x)": lambda n, x: 0.1**x,
        "fmax(x, 0.6)": lambda n, x: max(x, 0.6),
        "min(x, 0.6)": lambda n, x: min(x, 0.6),
        "fdivide(n, 8)": lambda n, x: n / 8,
        "std::fma(x, n, 0.1)": lambda n, x: x * n + 0.1,
    }
    operands = {"n": np.array([2, 7, 2**24 + 1], "int32"), "x": np.array([0.3, 0.7, 5], "float32")}
    check(rewarp, backend, answers, "float64", operands, DOUBLE.within(4))


@on_each_backend
@each_width
def test_cuda_additions(rewarp, backend, dtype, format_, f):
    random = np.random.default_rng(2)
    tails = [format_.least * 8, format_.least_normal, 1e-30, 1e-9, 0.5, 1 - format_.epsilon, 2 - format_.epsilon]
    x = np.array([*tails, *random.uniform(-1, 2, 60), *random.uniform(-38, 38, 60), 19.99, 20, 1e6 + 0.25], dtype)
    answers = {
        f"rsqrt{f}(x)": precisely(lambda x: 1 / mpmath.sqrt(x), lambda x: x > 0),
        f"rcbrt{f}(x)": precisely(lambda x: mpmath.sign(x) / mpmath.cbrt(abs(x))),
        f"sinpi{f}(x)": precisely(mpmath.sinpi),
        f"cospi{f}(x)": precisely(mpmath.cospi),
        f"erfcx{f}(x)": precisely(lambda x: mpmath.exp(x * x) * mpmath.erfc(x)),
        f"erfinv{f}(x)": precisely(mpmath.erfinv, lambda x: abs(x) < 1),
        f"erfcinv{f}(x)": precisely(inverse_erfc, lambda x: 0 < x < 2),
        f"normcdf{f}(x)": precisely(mpmath.ncdf),
        f"normcdfinv{f}(x)": precisely(lambda p: -mpmath.sqrt(2) * inverse_erfc(2 * p), lambda p: 0 < p < 1),
        f"norm3d{f}(x, 2 * x, x)": precisely(lambda x: mpmath.sqrt(6 * x * x)),
        f"rnorm4d{f}(x, 1, 2, x)": precisely(lambda x: 1 / mpmath.sqrt(5 + 2 * x * x)),
        f"rhypot{f}(x, 3)": precisely(lambda x: 1 / mpmath.hypot(x, 3)),
        f"cyl_bessel_i0{f}(x)": precisely(lambda x: mpmath.besseli(0, x)),
        f"cyl_bessel_i1{f}(x)": precisely(lambda x: mpmath.besseli(1, x)),
    }
    check(rewarp, backend, answers, dtype, {"x": x}, format_.within(6))


@on_each_backend
@each_width
def test_a_norm_that_overflows_has_a_reciprocal(rewarp, backend, dtype, format_, f):
    prelude = f"template <class T> __device__ T of_two(T x) {{ T both[] = {{x, x}}; return rnorm{f}(2, both); }}"
    counts = {f"rhypot{f}(x, x)": 2, f"rnorm3d{f}(x, x, x)": 3, f"rnorm4d{f}(x, x, x, x)": 4, "of_two(x)": 2}
    answers = {call: lambda x, count=count: count**-0.5 / x for call, count in counts.items()}
    operands = {"x": np.array([3, format_.greatest, math.inf], dtype)}
    check(rewarp, backend, answers, dtype, operands, format_.within(6), prelude=prelude)


@on_each_backend_slowly
def test_bessel_functions(rewarp, backend):
    expect_more_than_cuda_promises(backend)
    first_zero = 2.404825557695773
    x = np.array([1e-300, 1e-5, first_zero, 24.99, 25.01, 1e4, *np.random.default_rng(3).uniform(-10, 60, 40)])
    answers = {}
    for order, call in ((0, "0(x)"), (1, "1(x)"), (2, "n(2, x)"), (41, "n(41, x)")):
        answers[f"j{call}"] = precisely(lambda x, order=order: mpmath.besselj(order, x))
        answers[f"y{call}"] = precisely(lambda x, order=order: mpmath.bessely(order, x), lambda x: x > 0)
    check(rewarp, backend, answers, "float64", {"x": x}, DOUBLE.within(64, absolute=2e-15))


@on_each_backend_slowly
def test_documented_special_values(rewarp, backend):
    expect_more_than_cuda_promises(backend)
    inf, nan = math.inf, math.nan
    points = [-inf, -1.0, -0.0, 0.0, 1.0, 2.0, inf, nan]
    table = {
        "rsqrt(x)": [nan, nan, -inf, inf, 1.0, None, 0.0, nan],
        "sinpi(x)": [nan, -0.0, -0.0, 0.0, 0.0, 0.0, nan, nan],
        "cospi(x + 0.5)": [nan, 0.0, 0.0, 0.0, 0.0, 0.0, nan, nan],
        "erfinv(x)": [nan, -inf, -0.0, 0.0, inf, nan, nan, nan],
        "erfcinv(x)": [nan, nan, inf, inf, 0.0, -inf, nan, nan],
        "erfcx(x)": [inf, None, 1.0, 1.0, None, None, 0.0, nan],
        "normcdf(x)": [0.0, None, 0.5, 0.5, None, None, 1.0, nan],
        "normcdfinv(x / 2)": [nan, nan, -inf, -inf, 0.0, inf, nan, nan],
        "j0(x)": [0.0, None, 1.0, 1.0, None, None, 0.0, nan],
        "j1(x)": [-0.0, None, -0.0, 0.0, None, None, 0.0, nan],
        "y1(x)": [nan, nan, -inf, -inf, None, None, 0.0, nan],
        "cyl_bessel_i1(x)": [-inf, None, -0.0, 0.0, None, None, inf, nan],
    }
    results = evaluate(rewarp, backend, list(table), "float64", {"x": np.array(points)})
    for expression, row in table.items():
        for x, got, want in zip(points, results[expression], row, strict=True):
            assert want is None or identical(got, want), f"{expression} at {x}"


@on_each_backend
def test_complex_numbers(rewarp, backend):
    z, w = "make_cuDoubleComplex(x, y)", "make_cuDoubleComplex(2 * y, y)"
    answers = {
        f"cuCabs({z})": math.hypot,
        f"cuCreal(cuCdiv({z}, {w}))": lambda x, y: (complex(x, y) / complex(2 * y, y)).real,
        f"cuCimag(cuCdiv({z}, {w}))": lambda x, y: (complex(x, y) / complex(2 * y, y)).imag,
        f"cuCimag(cuCmul({z}, cuConj({{2, 5}})))": lambda x, y: (complex(x, y) * (2 - 5j)).imag,
        f"cuCreal(cuCfma({z}, {{2, 5}}, {z}))": lambda x, y: (complex(x, y) * (3 + 5j)).real,
    }
    operands = {"x": np.array([3.0, 7e200, -7e-200]), "y": np.array([-4.0, 1e200, 1e-200])}
    check(rewarp, backend, answers, "float64", operands, DOUBLE.within(4), prelude="#include <cuComplex.h>")
