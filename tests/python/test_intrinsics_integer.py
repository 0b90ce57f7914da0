"""Integer intrinsics, against Python's unbounded integers."""

import operator

import numpy as np
from intrinsics import check, crossed, on_each_backend, signed

WORDS = [0, 1, 5, 31, 32, 0x807F80, 0x7FFFFFFF, 0x80000000, 0x80017F3C, 0x1234F6D8, 0xFFFFFFFF]
LONGS = [0, 1, 1 << 32, 0x123456789ABCDEF0, (1 << 63) - 1, 1 << 63, (1 << 64) - 1]


def low_bits(bits):
    return lambda got, want: (got - want) % (1 << bits) == 0


def reverse(n, bits):
    return int(f"{n:0{bits}b}"[::-1], 2)


def nth_set_bit(mask, base, offset):
    span = range(base, 32) if offset > 0 else range(base, -1, -1) if offset < 0 else [base]
    found = [position for position in span if mask >> position & 1][max(abs(offset) - 1, 0) :]
    return found[0] if found else -1


def split(word, count, is_signed):
    bits = 32 // count
    elements = [(word >> bits * i) % (1 << bits) for i in range(count)]
    return [signed(n, bits) for n in elements] if is_signed else elements


def elementwise(function, count, is_signed, saturate=False):
    bits = 32 // count
    low = -(1 << bits - 1) if is_signed else 0

    def answer(*words):
        results = list(map(function, *(split(word, count, is_signed) for word in words)))
        if saturate:
            results = [min(max(n, low), low + (1 << bits) - 1) for n in results]
        return sum(n % (1 << bits) << bits * i for i, n in enumerate(results))

    return answer


@on_each_backend
def test_words(rewarp, backend):
    answers = {
        "__popc(a)": lambda a, b, c: a.bit_count(),
        "__clz(a)": lambda a, b, c: 32 - a.bit_length(),
        "__ffs(a)": lambda a, b, c: (a & -a).bit_length(),
        "__brev(a)": lambda a, b, c: reverse(a, 32),
        "__fns(a, b % 32, int(c % 9) - 4)": lambda a, b, c: nth_set_bit(a, b % 32, c % 9 - 4),
        "__mulhi(a, b)": lambda a, b, c: signed(a) * signed(b) >> 32,
        "__umulhi(a, b)": lambda a, b, c: a * b >> 32,
        "__mul24(a, b)": lambda a, b, c: signed(a, 24) * signed(b, 24),
        "__umul24(a, b)": lambda a, b, c: (a % 2**24) * (b % 2**24),
        "__hadd(int(a), int(b))": lambda a, b, c: signed(a) + signed(b) >> 1,
        "__rhadd(a, b)": lambda a, b, c: signed(a) + signed(b) + 1 >> 1,
        "__uhadd(a, b)": lambda a, b, c: a + b >> 1,
        "__urhadd(a, b)": lambda a, b, c: a + b + 1 >> 1,
        "__sad(a, b, c)": lambda a, b, c: abs(signed(a) - signed(b)) + c,
        "__usad(a, b, c)": lambda a, b, c: abs(a - b) + c,
        "__funnelshift_l(a, b, c)": lambda a, b, c: (b << 32 | a) << c % 32 >> 32,
        "__funnelshift_lc(a, b, c)": lambda a, b, c: (b << 32 | a) << min(c, 32) >> 32,
        "__funnelshift_r(a, b, c)": lambda a, b, c: (b << 32 | a) >> c % 32,
        "__funnelshift_rc(a, b, c)": lambda a, b, c: (b << 32 | a) >> min(c, 32),
        "__byte_perm(a, b, c)": lambda a, b, c: int.from_bytes(
            [(b << 32 | a).to_bytes(8, "little")[c >> 4 * i & 7] for i in range(4)], "little"
        ),
        "abs(int(a))": lambda a, b, c: abs(signed(a)),
        "min(int(a), int(b))": lambda a, b, c: min(signed(a), signed(b)),
        "max(int(a), int(b))": lambda a, b, c: max(signed(a), signed(b)),
        "min(int(a), b)": lambda a, b, c: min(a, b),
        "max(a, int(b))": lambda a, b, c: max(a, b),
        "__dp4a(a, b, c)": lambda a, b, c: c + np.dot(split(a, 4, False), split(b, 4, False)),
        "__dp4a(int(a), int(b), int(c))": lambda a, b, c: c + np.dot(split(a, 4, True), split(b, 4, True)),
        "__dp2a_lo(int(a), int(b), int(c))": lambda a, b, c: c + np.dot(split(a, 2, True), split(b, 4, True)[:2]),
        "__dp2a_hi(a, b, c)": lambda a, b, c: c + np.dot(split(a, 2, False), split(b, 4, False)[2:]),
        "__dp4a(make_char4(a, 0, 0, -2), make_char4(b, 9, 9, 3), 0)": lambda a, b, c: signed(a, 8) * signed(b, 8) - 6,
    }
    for name, extreme in (("min", min), ("max", max)):
        for suffix, count, is_signed in (("s32", 1, True), ("u32", 1, False), ("s16x2", 2, True), ("u16x2", 2, False)):

            def after_adding(a, b, c, extreme=extreme, count=count, is_signed=is_signed):
                return extreme(split(a + b, count, is_signed)[0], c)

            for stem, function in ((f"__vi{name}3", extreme), (f"__viadd{name}", after_adding)):
                answers[f"{stem}_{suffix}(a, b, c)"] = elementwise(function, count, is_signed)
                if is_signed:
                    rectified = elementwise(lambda *n, f=function: max(f(*n), 0), count, True)
                    answers[f"{stem}_{suffix}_relu(a, b, c)"] = rectified
    check(rewarp, backend, answers, "uint32", crossed(WORDS, "uint32", "abc"), low_bits(32))


@on_each_backend
def test_long_words(rewarp, backend):
    answers = {
        "__popcll(a)": lambda a, b: a.bit_count(),
        "__clzll(a)": lambda a, b: 64 - a.bit_length(),
        "__ffsll(a)": lambda a, b: (a & -a).bit_length(),
        "__brevll(a)": lambda a, b: reverse(a, 64),
        "__mul64hi(a, b)": lambda a, b: signed(a, 64) * signed(b, 64) >> 64,
        "__umul64hi(a, b)": lambda a, b: a * b >> 64,
        "llabs(a)": lambda a, b: abs(signed(a, 64)),
        "std::abs(long(a))": lambda a, b: abs(signed(a, 64)),
        "llmin(a, b)": lambda a, b: min(signed(a, 64), signed(b, 64)),
        "max(long(a), size_t(b))": max,
        "__double_as_longlong(__hiloint2double(a >> 34, b))": lambda a, b: a >> 34 << 32 | b % 2**32,
        "__double2hiint(__longlong_as_double(a))": lambda a, b: signed(a >> 32),
        "__double2loint(__longlong_as_double(a))": lambda a, b: signed(a),
    }
    check(rewarp, backend, answers, "uint64", crossed(LONGS, "uint64", "ab"), low_bits(64))


@on_each_backend
def test_packed_elements(rewarp, backend):
    functions = {
        "absdiff": lambda a, b: abs(a - b),
        "avg": lambda a, b: int(np.sign(a + b)) * (abs(a + b) + 1 >> 1),
        "min": min,
        "max": max,
    }
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        functions[f"set{name}"] = getattr(operator, name)
        functions[f"cmp{name}"] = lambda a, b, name=name: -getattr(operator, name)(a, b)

    answers = {}
    for count in (2, 4):
        for sign in "su":
            for name, function in functions.items():
                infix = "" if name.endswith(("eq", "ne")) else sign
                answers[f"__v{name}{infix}{count}(a, b)"] = elementwise(function, count, sign == "s")
            for name in ("add", "sub"):
                answers[f"__v{name}{count}(a, b)"] = elementwise(getattr(operator, name), count, False)
                answers[f"__v{name}{sign}s{count}(a, b)"] = elementwise(
                    getattr(operator, name), count, sign == "s", saturate=True
                )
            answers[f"__vsad{sign}{count}(a, b)"] = lambda a, b, form=(count, sign == "s"): sum(
                abs(x - y) for x, y in zip(split(a, *form), split(b, *form), strict=True)
            )
        answers[f"__vhaddu{count}(a, b)"] = elementwise(lambda a, b: a + b >> 1, count, False)
        for infix in ("", "ss"):
            answers[f"__vabs{infix}{count}(a)"] = elementwise(lambda a, b: abs(a), count, True, saturate=bool(infix))
            answers[f"__vneg{infix}{count}(a)"] = elementwise(lambda a, b: -a, count, True, saturate=bool(infix))
    check(rewarp, backend, answers, "uint32", crossed(WORDS, "uint32", "ab"))
