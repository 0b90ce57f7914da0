"""Makes coefficients.cuh: `python fit.py | clang-format-22 --assume-filename=a.cuh > coefficients.cuh`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import mpmath as mp

mp.mp.prec = 400
NODES = 96
DIGITS = {"float": 24, "double": 53}

Function = Callable[[mp.mpf], mp.mpf]


@dataclass
class Series:
    """A polynomial for `function`. `weight` turns its error into the relative error of what it is part of."""

    name: str
    comment: str
    function: Function
    low: float
    high: float
    weight: Function
    tolerance: float = 0.3  # In units of 2^-digits.


def rounded(x: mp.mpf, digits: int) -> mp.mpf:
    with mp.workprec(digits):
        return +x


def fit(series: Series, digits: int) -> list[mp.mpf]:
    """The shortest polynomial within the tolerance, by weighted least squares at Chebyshev's nodes.

    Coefficients are rounded from the lowest power up, and the higher ones make up for each rounding.
    """
    middle, radius = (series.high + series.low) / 2, (series.high - series.low) / 2
    nodes = [middle + radius * mp.cospi((i + mp.mpf(0.5)) / NODES) for i in range(NODES)]
    points = [(x, series.function(x), abs(series.weight(x))) for x in nodes]
    moments: list[mp.mpf] = []
    targets: list[mp.mpf] = []
    for count in range(1, 32):
        moments += [mp.fsum(w * w * x**k for x, _, w in points) for k in range(len(moments), 2 * count - 1)]
        targets.append(mp.fsum(w * w * y * x ** (count - 1) for x, y, w in points))
        rows = [[*moments[i : i + count], targets[i]] for i in range(count)]
        for pivot in reversed(range(count)):
            for i in range(pivot):
                factor = rows[i][pivot] / rows[pivot][pivot]
                rows[i] = [a - factor * b for a, b in zip(rows[i], rows[pivot], strict=True)]
        found: list[mp.mpf] = []
        for i, row in enumerate(rows):
            found.append(rounded((row[-1] - mp.fdot(row[:i], found)) / row[i], digits))
        errors = (w * abs(mp.fsum(c * x**k for k, c in enumerate(found)) - y) for x, y, w in points)
        if all(error * 2**digits <= series.tolerance for error in errors):
            return found
    raise ArithmeticError(f"no polynomial is good enough for {series.name}")


def odd(name: str, text: str, function: Function, limit: float, tolerance: float = 0.3) -> Series:
    """For a function that is x + x^3 P(x^2)."""
    return Series(
        name,
        f"({text} - x) / x^3, in x^2, for |x| <= {limit}.",
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        0,
        limit**2,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        tolerance,
    )


def all_series(kind: str) -> Iterator[Series]:
    is_float = kind == "float"
    root, exp, log = mp.sqrt, mp.exp, mp.log

    def atanh_ratio(z):
        return (2 * mp.atanh(root(z)) / root(z) - 2) / z

    def erfc_excess(t):
        a = 3 * (1 + t) / (1 - t)
        return (1 + 2 * a) * exp(a * a) * mp.erfc(a) - 1

    def stirling(w):
        y = 1 / root(w)
        return ((mp.loggamma(y) - (y - 0.5) * log(y) + y - log(2 * mp.pi) / 2) * y - mp.mpf(1) / 12) / w

    # fmt: off
    yield Series("expSeries", "(e^x - 1 - x) / x^2, for |x| <= ln(2) / 2.",
                 lambda x: (mp.expm1(x) - x) / x**2, -0.3467, 0.3467, lambda x: x * x / mp.expm1(x), 0.45)
    yield Series("exp2Series", "(2^x - 1) / x, for |x| <= 1/2.",
                 lambda x: (2**x - 1) / x, -0.5, 0.5, lambda x: x / 2**x)
    if is_float:
        yield Series("logSeries", "(ln(1 + x) - x) / x^2, for 1 + x between sqrt(1/2) and sqrt(2).",
                     lambda x: (mp.log1p(x) - x) / x**2, -0.293, 0.4143, lambda x: x * x / mp.log1p(x))
    else:
        yield Series("atanhSeries", "(2 atanh x - 2 x) / x^3, in x^2, for |x| <= 0.1716.",
                     atanh_ratio, 0, 0.02945, lambda z: z / 2)
    yield Series("preciseAtanhSeries", "(2 atanh x - 2 x - 2 x^3 / 3) / x^5, in x^2, for |x| <= 0.1716.",
                 lambda z: (atanh_ratio(z) - mp.mpf(2) / 3) / z, 0, 0.02945, lambda z: z * z / 2, 2**-13)
    yield odd("sinhSeries", "sinh x", mp.sinh, 1)
    yield odd("sinSeries", "sin x", mp.sin, 0.795)
    yield Series("cosSeries", "(cos x - 1) / x^2, in x^2, for |x| <= 0.795.",
                 lambda z: (mp.cos(root(z)) - 1) / z, 0, 0.795**2, lambda z: z / mp.cos(root(z)))
    yield odd("tanSeries", "tan x", mp.tan, 0.795)
    yield odd("asinSeries", "asin x", mp.asin, 0.5)
    yield odd("atanSeries", "atan x", mp.atan, 1)
    yield odd("sinPiSeries", "sin(pi x) / pi", lambda x: mp.sinpi(x) / mp.pi, 0.5)
    yield Series("cbrtEstimate", "The cube root to 15 bits, between sqrt(1/2) and sqrt(2).",
                 mp.cbrt, 0.707, 1.415, lambda x: 1 / mp.cbrt(x), 2 ** (DIGITS[kind] - 15))
    yield Series("erfSeries", "erf(x) / x - 1, in x^2, for |x| <= 1.",
                 lambda z: mp.erf(root(z)) / root(z) - 1, 0, 1, lambda z: root(z) / mp.erf(root(z)))
    yield Series("log2ErfcSeries", "log2(erfc(1 + x)), as precisely as 1 - erfc needs it, until that is 1.",
                 lambda x: log(mp.erfc(1 + x), 2), 0, 3 if is_float else 5,
                 lambda x: max(mp.erfc(1 + x), 2 ** (3 - DIGITS[kind])) * mp.ln2)
    yield Series("erfcSeries", "(1 + 2 a) e^(a^2) erfc(a) - 1, in (a - 3) / (a + 3), from a = 1/2 until erfc is 0.",
                 erfc_excess, -0.715, 0.548 if is_float else 0.804, lambda t: 1 / (1 + erfc_excess(t)))
    yield Series("stirlingSeries", "y^3 times the terms of Stirling's series after 1 / (12 y), in 1 / y^2, for y >= 8.",
                 stirling, 0, 1 / 64, lambda w: w * root(w), 2**-13)
    for name, zero in ("One", 1), ("Two", 2):
        yield Series(f"lgammaNear{name}", f"ln(gamma({zero} + x)) / x, for |x| <= 1/8.",
                     lambda x, zero=zero: mp.loggamma(zero + x) / x, -0.125, 0.125,
                     lambda x, zero=zero: x / mp.loggamma(zero + x), 0.7)
    # fmt: on


def literal(x: mp.mpf, kind: str) -> str:
    return f"{float(x):#.9g}F" if kind == "float" else repr(float(x))


def print_constants(kind: str) -> None:
    digits = DIGITS[kind]
    is_float = kind == "float"

    def parts(name: str, value: mp.mpf, widths: dict[str, int]) -> None:
        for suffix, width in widths.items():
            part = rounded(value, width)
            print(f"static constexpr {kind} k{name}{suffix} = {literal(part, kind)};")
            value -= part

    single, pair = {"": digits}, {"": digits, "Low": digits}
    short = {"Head": digits - (8 if is_float else 11), "Tail": digits}
    third = digits - (12 if is_float else 20)
    print(f"\ntemplate <>\nstruct Constants<{kind}> {{")
    parts("Log2E", 1 / mp.ln2, single)
    parts("Ln2", +mp.ln2, short)
    parts("Ln10", +mp.ln10, pair)
    parts("Log10E", 1 / mp.ln10, pair)
    parts("Log10Of2", mp.log10(2), short)
    parts("TwoThirds", mp.mpf(2) / 3, pair)
    parts("Twelfth", mp.mpf(1) / 12, pair)
    parts("Stirling", (mp.log(2 * mp.pi) - 1) / 2, pair)
    parts("TwoOverPi", 2 / mp.pi, single)
    parts("HalfPi", mp.pi / 2, {**pair, "Lowest": digits})
    parts("HalfPiPart", mp.pi / 2, {"0": third, "1": third, "2": third, "3": digits})

    width, count = (32, 7) if is_float else (64, 19)
    with mp.workprec(width * (count + 1)):
        words = [int(mp.ldexp(2 / mp.pi, width * (i + 1))) % 2**width for i in range(count)]
    listed = ", ".join(f"{word:#0{width // 4 + 2}x}" for word in words)
    print(f"\n__device__ static Bits<{kind}> wordOfTwoOverPi(unsigned index) {{")
    print(f"return pick<Bits<{kind}>>(index, {listed}); }}\n}};")


def main() -> None:
    print('#pragma once\n\n#include "pair.cuh"\n')
    print("// Written by fit.py, which fits each polynomial with mpmath, by least squares at Chebyshev's nodes.")
    print("namespace maths {\n")
    print("/// A Low continues the constant before it. A Head has so few bits that its product with an exponent is")
    print("/// exact, and a Tail continues it. All but the last Part are as short, for a product with a quadrant.")
    print("template <typename T>\nstruct Constants;")
    for kind in DIGITS:
        print_constants(kind)
    for kind, digits in DIGITS.items():
        for series in all_series(kind):
            coefficients = ", ".join(literal(c, kind) for c in fit(series, digits))
            print(f"\n/// {series.comment}")
            print(f"__device__ inline {kind} {series.name}({kind} x) {{ return polynomial(x, {coefficients}); }}")
    print("\n}  // namespace maths")


if __name__ == "__main__":
    main()
