"""Each PTX instruction, in inline asm, against what the manual says of it."""

import math
import operator
import re
import struct
from fractions import Fraction

import numpy as np
import pytest
from intrinsics import (
    BFLOAT16,
    DOUBLE,
    FLOAT,
    HALF,
    Format,
    check,
    crossed,
    multiply_add,
    on_each_backend,
    on_each_backend_slowly,
    rounded,
    signed,
    to_integer,
)

WORD = 0xFFFFFFFF
MODES = {"rn": "rn", "rz": "rz", "rm": "rd", "rp": "ru"}
REGISTERS = {
    "uint32": ("unsigned", "r"),
    "uint64": ("unsigned long long", "l"),
    "float32": ("float", "f"),
    "float64": ("double", "d"),
}
SCRATCH = ".reg .pred p, q; .reg .b16 h, k; .reg .b32 t, u; .reg .b64 w;"


def check_ptx(rewarp, backend, answers, dtype, operands, **options):
    """`answers` maps PTX that computes `d` from `a`, `b` and `c` to its value. It may use the registers of SCRATCH."""
    inputs = ", ".join(f'"{REGISTERS[array.dtype.name][1]}"({name})' for name, array in operands.items())
    numbers = {name: f"%{number}" for number, name in enumerate(["d", *operands])}
    type_, letter = REGISTERS[dtype]

    def expression(text):
        text = re.sub(r"\b[a-d]\b", lambda name: numbers[name[0]], text.replace("%", "%%"))
        return f'({{ {type_} d; asm("{{ {SCRATCH} {text}; }}" : "={letter}"(d) : {inputs}); d; }})'

    def wrapped(answer):
        def wrap(*values):
            result = answer(*values)
            return result if result is None else result % (np.iinfo(dtype).max + 1)

        return answer if "float" in dtype else wrap

    check(rewarp, backend, {expression(k): wrapped(v) for k, v in answers.items()}, dtype, operands, **options)


def clamp(n, bits, is_signed):
    return min(max(n, -(1 << bits - 1) if is_signed else 0), (1 << bits - is_signed) - 1)


def parts(word, bits, is_signed=False):
    return [signed(word >> at, bits) if is_signed else word >> at & (1 << bits) - 1 for at in range(0, 32, bits)]


def join(pieces, bits):
    return sum((piece & (1 << bits) - 1) << bits * i for i, piece in enumerate(pieces))


def field(a, position, length, is_signed, bits=32):
    position, length = position & 255, length & 255
    fill = is_signed and length > 0 and a >> min(position + length - 1, bits - 1) & 1
    return join([a >> position + i if i < length and position + i < bits else fill for i in range(bits)], 1)


def insert(a, b, position, length):
    return join([a >> i - position if position <= i < position + length else b >> i for i in range(32)], 1)


def nth_bit(mask, base, offset):
    if base > 31:
        return None
    positions = range(base, 32) if offset > 0 else range(base, -1, -1) if offset < 0 else [base]
    found = [position for position in positions if mask >> position & 1][max(abs(offset) - 1, 0) :]
    return found[0] if found else -1


def permute(a, b, selectors):
    source = parts(a, 8) + parts(b, 8)
    return join([-(source[s & 7] >> 7) if s & 8 else source[s & 7] for s in selectors], 8)


def lanewise(function, bits, is_signed):
    return lambda a, b, c: join(map(function, parts(a, bits, is_signed), parts(b, bits, is_signed)), bits)


def dot(left, right):
    return sum(map(operator.mul, left, right))


WORDS = {
    "add.sat.s32 d, a, b": lambda a, b, c: clamp(signed(a) + signed(b), 32, True),
    "sub.sat.s32 d, a, b": lambda a, b, c: clamp(signed(a) - signed(b), 32, True),
    "add.cc.u32 t, a, b; addc.cc.u32 t, c, 0; addc.u32 d, 0, 0": lambda a, b, c: (c + (a + b >> 32)) >> 32,
    "sub.cc.u32 t, a, b; subc.cc.u32 t, c, a; subc.u32 d, 0, 0": lambda a, b, c: -(c - a - (a < b) < 0),
    "mad.lo.cc.u32 t, a, b, c; madc.hi.u32 d, a, b, 0": lambda a, b, c: a * b + c >> 32,
    "mad.hi.sat.s32 d, a, b, c": lambda a, b, c: clamp((signed(a) * signed(b) >> 32) + signed(c), 32, True),
    "mul.wide.s32 w, a, b; mov.b64 {t, d}, w": lambda a, b, c: signed(a) * signed(b) >> 32,
    "mov.b32 {h, k}, a; mad.wide.u16 d, h, k, c": lambda a, b, c: (a & 0xFFFF) * (a >> 16) + c,
    "mul24.hi.s32 d, a, b": lambda a, b, c: signed(a, 24) * signed(b, 24) >> 16,
    "mad24.lo.u32 d, a, b, c": lambda a, b, c: (a & 0xFFFFFF) * (b & 0xFFFFFF) + c,
    "div.s32 d, a, b": lambda a, b, c: math.trunc(Fraction(signed(a), signed(b))) if b else -1,
    "rem.u32 d, a, b": lambda a, b, c: a % b if b else -1,
    "abs.s32 t, a; neg.s32 d, t": lambda a, b, c: -abs(signed(a)),
    "min.s32 t, a, b; max.u32 d, t, c": lambda a, b, c: max(min(signed(a), signed(b)) & WORD, c),
    "max.relu.s16x2 d, a, b": lanewise(lambda x, y: max(x, y, 0), 16, True),
    "sad.s32 d, a, b, c": lambda a, b, c: abs(signed(a) - signed(b)) + c,
    "dp4a.s32.u32 d, a, b, c": lambda a, b, c: dot(parts(a, 8, True), parts(b, 8)) + c,
    "dp2a.hi.u32.s32 d, a, b, c": lambda a, b, c: dot(parts(a, 16), parts(b, 8, True)[2:]) + c,
    "shl.b32 d, a, b": lambda a, b, c: a << min(b, 32),
    "shr.s32 d, a, b": lambda a, b, c: signed(a) >> b,
    "cvt.u16.u32 h, a; shr.u16 h, h, b; cvt.u32.u16 d, h": lambda a, b, c: (a & 0xFFFF) >> b,
    "shf.l.clamp.b32 d, a, b, c": lambda a, b, c: (b << 32 | a) << min(c, 32) >> 32,
    "shf.r.wrap.b32 d, a, b, c": lambda a, b, c: (b << 32 | a) >> (c & 31),
    "lop3.b32 d, a, b, c, (0xf0 & ~0xcc | 0xaa) & 0xff": lambda a, b, c: a & ~b | c,
    "cnot.b32 t, a; not.b32 d, t": lambda a, b, c: ~int(a == 0),
    "popc.b32 t, a; clz.b32 u, b; mad.lo.u32 d, t, 64, u": lambda a, b, c: a.bit_count() * 64 + 32 - b.bit_length(),
    "brev.b32 d, a": lambda a, b, c: int(f"{a:032b}"[::-1], 2),
    "bfind.s32 d, a": lambda a, b, c: max(signed(a), ~signed(a)).bit_length() - 1,
    "bfind.shiftamt.u32 d, a": lambda a, b, c: 32 - a.bit_length() if a else -1,
    "fns.b32 d, a, b, c": lambda a, b, c: nth_bit(a, b, signed(c)),
    "bfe.u32 d, a, b, c": lambda a, b, c: field(a, b, c, False),
    "bfe.s32 d, a, b, c": lambda a, b, c: field(a, b, c, True),
    "bfi.b32 d, a, 0x5a5a5a5a, b, c": lambda a, b, c: insert(a, 0x5A5A5A5A, b & 255, c & 255),
    "bmsk.clamp.b32 d, a, b": lambda a, b, c: insert(-1, 0, a, b),
    "bmsk.wrap.b32 d, a, b": lambda a, b, c: insert(-1, 0, a & 31, b & 31),
    "szext.clamp.s32 d, a, b": lambda a, b, c: field(a, 0, min(b, 32), True),
    "prmt.b32 d, a, b, c": lambda a, b, c: permute(a, b, parts(c, 4)[:4]),
    "prmt.b32.f4e d, a, b, c": lambda a, b, c: permute(a, b, [c % 4 + i for i in range(4)]),
    "prmt.b32.b4e d, a, b, c": lambda a, b, c: permute(a, b, [(c % 4 - i) % 8 for i in range(4)]),
    "prmt.b32.rc8 d, a, b, c": lambda a, b, c: permute(a, b, [c % 4] * 4),
    "prmt.b32.ecl d, a, b, c": lambda a, b, c: permute(a, b, [max(c % 4, i) for i in range(4)]),
    "prmt.b32.ecr d, a, b, c": lambda a, b, c: permute(a, b, [min(c % 4, i) for i in range(4)]),
    "prmt.b32.rc16 d, a, b, c": lambda a, b, c: permute(a, b, [c % 2 * 2 + i % 2 for i in range(4)]),
    "vshl.u32.u32.u32.clamp.add d, a, b, c": lambda a, b, c: (a << min(b, 32)) + c,
    "vshr.u32.u32.u32.clamp.add d, a, b, c": lambda a, b, c: (a >> b) + c,
    "vabsdiff.s32.u32.s32.max d, a.h1, b.b0, c": lambda a, b, c: max(abs((a >> 16) - signed(b, 8)), signed(c)),
    "vadd.u32.s32.s32.sat d.b1, a, b, c": lambda a, b, c: insert(clamp(signed(a) + signed(b), 8, False), c, 8, 8),
    "vsub4.s32.s32.s32.sat d, a, b, c": lanewise(lambda x, y: clamp(x - y, 8, True), 8, True),
    "vavrg2.s32.s32.s32 d, a, b, c": lanewise(lambda x, y: int(math.copysign((abs(x + y) + 1) // 2, x + y)), 16, True),
    "vset4.u32.u32.lt.add d, a, b, c": lambda a, b, c: sum(map(operator.lt, parts(a, 8), parts(b, 8))) + c,
    "vmin2.u32.u32.u32 d.h1, a.h02, b, c": lambda a, b, c: insert(min(a & 0xFFFF, b >> 16), c, 16, 16),
    "setp.lt.s32 p|q, a, b; selp.u32 t, 1, 0, p; selp.u32 d, 7, t, q": lambda a, b, c: 7 - 6 * (signed(a) < signed(b)),
    "setp.ne.u32 p, c, 0; set.hs.xor.u32.u32 d, a, b, !p": lambda a, b, c: -((a >= b) ^ (c == 0)),
    "slct.b32.s32 d, a, b, c": lambda a, b, c: a if signed(c) >= 0 else b,
    "setp.gt.u32 p, a, b; mov.b32 d, c; @!p mov.b32 d, -WARP_SZ": lambda a, b, c: c if a > b else -32,
    "mov.b32 u, 0; mov.b32 t, a; L: setp.eq.u32 p, t, 0; mov.b32 d, u; shr.u32 t, t, 1; add.u32 u, u, 1; @!p bra L": (
        lambda a, b, c: a.bit_length()
    ),
    "mov.b32 u, 0; mov.b32 t, a; L: setp.eq.u32 p, t, 0; @p bra E; shr.u32 t, t, 1; add.u32 u, u, 1; bra L; E: "
    "mov.b32 d, u": lambda a, b, c: a.bit_length(),
    ".reg .v2 .b32 v; mov.v2.b32 v, {a, b}; { .reg .b32 t; mov.b32 t, c; } sub.u32 d, v.y, v.x": lambda a, b, c: b - a,
    "cvt.s32.s8 d, a": lambda a, b, c: signed(a, 8),
    "cvt.sat.s8.u32 d, a": lambda a, b, c: min(a, 127),
    "cvt.sat.u32.s32 d, a": lambda a, b, c: max(signed(a), 0),
    "cvt.sat.s32.u32 d, a": lambda a, b, c: min(a, 2**31 - 1),
    "cvt.pack.sat.s8.s32.b32 d, a, b, c": lambda a, b, c: (
        c << 16 | join([clamp(signed(n), 8, True) for n in (b, a)], 8)
    ),
    "cvt.pack.sat.u16.s32 d, a, b": lambda a, b, c: join([clamp(signed(n), 16, False) for n in (b, a)], 16),
}


@on_each_backend_slowly
def test_words(rewarp, backend):
    values = [0, 1, 2, 7, 31, 32, 0x10105, 0x7FFFFFFF, 0x80000000, 0x9ABCDEF3, WORD - 2, WORD]
    check_ptx(rewarp, backend, WORDS, "uint32", crossed(values, "uint32", "abc"))


def square_root(format_, mode):
    def answer(a, b, c):
        if not 0 < a < math.inf:
            return math.nan if a < 0 else a
        scaled = int(Fraction(a) * 4**1200)
        root = math.isqrt(scaled)
        return format_.round(Fraction(2 * root + (root * root != scaled), 2**1201), mode)

    return answer


def difference(format_, mode):
    return lambda a, b, c: multiply_add(format_, mode)(1.0, a, -b)


@on_each_backend_slowly
@pytest.mark.parametrize(("format_", "bits"), [(FLOAT, 32), (DOUBLE, 64)], ids=["f32", "f64"])
def test_rounding_modes(rewarp, backend, format_, bits):
    answers = {}
    for suffix, mode in MODES.items():
        answers[f"sub.{suffix}.f{bits} d, a, b"] = difference(format_, mode)
        answers[f"mul.{suffix}.f{bits} d, a, b"] = rounded(format_, mode, lambda a, b, c: a * b)
        answers[f"div.{suffix}.f{bits} d, a, b"] = rounded(format_, mode, lambda a, b, c: a / b)
        answers[f"sqrt.{suffix}.f{bits} d, a"] = square_root(format_, mode)
        answers[f"fma.{suffix}.f{bits} d, a, b, c"] = multiply_add(format_, mode)
    operands = crossed(format_.corners(), f"float{bits}", "ab")
    rng = np.random.default_rng(0)
    operands["c"] = rng.choice([x for x in operands["a"] if np.isfinite(x)], len(operands["a"]))
    check_ptx(rewarp, backend, answers, f"float{bits}", operands)


def flush(x):
    return math.copysign(0, x) if abs(x) < FLOAT.least_normal else x


def float8(format_, greatest):
    return lambda x: x if math.isnan(x) else math.copysign(format_.round(min(abs(x), greatest)), x)


def ordered(a, b):
    return not (math.isnan(a) or math.isnan(b))


E4M3 = Format(3, 7)
E4M3.greatest = 448
FLOATS = {
    "add.ftz.f32 d, a, b": lambda a, b: flush(difference(FLOAT, "rn")(flush(a), -flush(b), 0)),
    "cvt.sat.f32.f32 d, a": lambda a, b: min(a, 1.0) if a > 0 else 0.0,
    "mov.f32 d, 0fBF800000": lambda a, b: -1.0,
    "mov.f32 d, -1.5e-1": lambda a, b: FLOAT.round(-0.15),
    "copysign.f32 d, a, b": lambda a, b: math.copysign(b, a),
    "max.NaN.f32 d, a, b": lambda a, b: math.nan if not ordered(a, b) else None if a == b else max(a, b),
    "min.xorsign.abs.f32 d, a, b": lambda a, b: (
        min(abs(a), abs(b)) * math.copysign(1, a) * math.copysign(1, b) if ordered(a, b) else None
    ),
    "set.ne.f32.f32 d, a, b": lambda a, b: float(ordered(a, b) and a != b),
    "set.ltu.f32.f32 d, a, b": lambda a, b: float(not a >= b),
    "set.nan.f32.f32 d, a, b": lambda a, b: float(not ordered(a, b)),
    "testp.subnormal.f32 p, a; selp.f32 d, 1.0, 0.0, p": lambda a, b: float(0 < abs(a) < FLOAT.least_normal),
    "cvt.rmi.f32.f32 d, a": lambda a, b: float(np.floor(a)),
    "cvt.rni.s8.f32 t, a; cvt.rn.f32.s32 d, t": lambda a, b: to_integer(a, "rn", "int8", 0),
    "cvt.rpi.u32.f32 t, a; cvt.rz.f32.u32 d, t": lambda a, b: FLOAT.round(to_integer(a, "ru", "uint32", 0), "rz"),
    "cvt.rzi.s64.f32 w, a; cvt.rm.f32.s64 d, w": lambda a, b: FLOAT.round(to_integer(a, "rz", "int64", -(2**63)), "rd"),
    "cvt.rp.f16.f32 h, a; cvt.f32.f16 d, h": lambda a, b: HALF.round(a, "ru"),
    "cvt.rz.bf16x2.f32 t, a, b; mov.b32 {h, _}, t; cvt.f32.bf16 d, h": lambda a, b: BFLOAT16.round(b, "rz"),
    "cvt.rn.satfinite.relu.f16.f32 h, a; cvt.f32.f16 d, h": lambda a, b: (
        0.0 if a <= 0 else HALF.round(min(a, HALF.greatest))
    ),
    "cvt.rna.tf32.f32 t, a; mov.b32 d, t": lambda a, b: Format(10, 127).round(a * (1 + 2**-40)),
    "cvt.rn.satfinite.e4m3x2.f32 h, a, b; cvt.rn.f16x2.e4m3x2 t, h; mov.b32 {h, k}, t; cvt.f32.f16 d, k": (
        lambda a, b: float8(E4M3, 448)(a)
    ),
    "cvt.rn.satfinite.e5m2x2.f32 h, a, b; cvt.rn.f16x2.e5m2x2 t, h; mov.b32 {h, k}, t; cvt.f32.f16 d, h": (
        lambda a, b: float8(Format(2, 15), 57344)(b)
    ),
    "cvt.rn.f16x2.f32 t, a, b; fma.rn.f16x2 t, t, t, t; mov.b32 {h, k}, t; cvt.f32.f16 d, k": (
        lambda a, b: multiply_add(HALF, "rn")(*[HALF.round(a)] * 3)
    ),
    "cvt.rn.f16x2.f32 t, a, b; cvt.rn.f16x2.f32 u, b, a; setp.lt.f16x2 p|q, t, u; selp.f32 d, 1.0, 0.0, q": (
        lambda a, b: float(HALF.round(a) < HALF.round(b))
    ),
}


@on_each_backend_slowly
def test_floats(rewarp, backend):
    values = [*FLOAT.corners(), 2.5, -2.5, 1.0625, 1 + 2**-11, 0.003, 300.7, 460, 70000, 2**32]
    check_ptx(rewarp, backend, FLOATS, "float32", crossed(values, "float32", "ab"))


@on_each_backend_slowly
def test_wide_integers(rewarp, backend):
    answers = {
        "mul.hi.s64 d, a, b": lambda a, b, c: signed(a, 64) * signed(b, 64) >> 64,
        "add.cc.u64 w, a, b; addc.u64 d, c, 0": lambda a, b, c: c + (a + b >> 64),
        "cvt.u32.u64 t, b; cvt.u32.u64 u, c; bfe.s64 d, a, t, u": lambda a, b, c: field(a, b, c, True, 64),
        "mov.b64 {t, u}, a; mov.b64 d, {u, t}": lambda a, b, c: a << 32 | a >> 32,
        "cvt.rp.f64.u64 d, a": lambda a, b, c: struct.unpack("Q", struct.pack("d", DOUBLE.round(a, "ru")))[0],
    }
    for type_, number in [("u64", int), ("s64", lambda a: signed(a, 64))]:
        answers[f"cvt.rn.bf16.{type_} h, a; cvt.f32.bf16 t, h; cvt.f64.f32 d, t"] = lambda a, b, c, number=number: (
            struct.unpack("Q", struct.pack("d", BFLOAT16.round(number(a))))[0]
        )
    above_a_tie = 2**62 + 2**54 + 1
    values = [0, 5, 63, 2**53 + 1, above_a_tie, 2**63, 2**64 - above_a_tie, 0xFEDCBA9876543210, 2**64 - 1]
    check_ptx(rewarp, backend, answers, "uint64", crossed(values, "uint64", "abc"))


def test_approximations(rewarp):
    functions = {"ex2": math.exp2, "lg2": math.log2, "sin": math.sin, "cos": math.cos, "tanh": math.tanh}
    functions |= {"rsqrt": lambda a: a**-0.5, "rcp": lambda a: 1 / a, "sqrt": math.sqrt}
    answers = {f"{name}.approx.f32 d, a": function for name, function in functions.items()}
    operands = {"a": np.linspace(0.1, 9, 64, dtype="float32")}
    check_ptx(rewarp, "reference", answers, "float32", operands, agree=FLOAT.within(2))


def shuffle_source(mode, lane, b, control):
    """The lane that is read, or None if that is out of range."""
    group = control >> 8
    bound = lane & group | control & 31 & ~group
    source = {"up": lane - b, "down": lane + b, "bfly": lane ^ b, "idx": lane & group | b & ~group}[mode]
    return source if (source >= bound if mode == "up" else source <= bound) else None


@on_each_backend
def test_warps(rewarp, backend):
    def shuffled(mode, distance, control):
        def answer(a):
            source = shuffle_source(mode, a % 32, distance, control)
            return a + 1000 if source is None else a - a % 32 + source

        return answer

    def warp(a):
        return range(a - a % 32, a - a % 32 + 32)

    def lanes(a, test):
        return join([int(test(other)) for other in warp(a)], 1)

    answers = {
        f"shfl.sync.{mode}.b32 d|p, a, {distance}, {control}, -1; @!p add.u32 d, d, 1000": shuffled(
            mode, distance, control
        )
        for mode in ["up", "down", "bfly", "idx"]
        for distance, control in [(3, 0), (5, 31), (9, 0x181F), (2, 0x1004)]
    }
    answers |= {
        "mov.u32 t, %warpid; mov.u32 u, %laneid; mad.lo.u32 d, t, 32, u": lambda a: a,
        "mov.u32 d, %lanemask_le": lambda a: lanes(a, lambda other: other <= a),
        "mov.u32 d, %lanemask_gt": lambda a: lanes(a, lambda other: other > a),
        "setp.lt.u32 p, a, 40; vote.sync.ballot.b32 d, !p, -1": lambda a: lanes(a, lambda other: other >= 40),
        "setp.lt.u32 p, a, 40; vote.sync.uni.pred q, p, -1; selp.u32 d, 1, 0, q": lambda a: int(a < 32),
        "setp.eq.u32 p, a, 40; vote.sync.any.pred q, p, -1; selp.u32 d, 1, 0, q": lambda a: int(a >= 32),
        "rem.u32 t, a, 3; match.any.sync.b32 d, t, -1": lambda a: lanes(a, lambda other: other % 3 == a % 3),
        "div.u32 t, a, 40; match.all.sync.b32 d|p, t, -1": lambda a: -(a < 32),
        "redux.sync.add.u32 d, a, -1": lambda a: sum(warp(a)),
        "sub.s32 t, 40, a; redux.sync.min.s32 d, t, -1": lambda a: 40 - warp(a)[-1],
        "and.b32 t, a, 1; setp.eq.u32 p, t, 1; mov.b32 d, 0; @p activemask.b32 d": lambda a: a % 2 * 0xAAAAAAAA,
        "setp.lt.u32 p, a, 40; bar.red.popc.u32 d, 0, p": lambda a: 40,
        "setp.lt.u32 p, a, 40; barrier.red.and.pred q, 0, p; selp.u32 d, 1, 2, q": lambda a: 2,
    }
    check_ptx(rewarp, backend, answers, "uint32", {"a": np.arange(64, dtype="uint32")}, block=(16, 4))
