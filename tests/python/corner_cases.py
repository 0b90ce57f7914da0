"""Expressions at the operands where manuals are silent or easily misread."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from intrinsics import DOUBLE, FLOAT, ROUNDINGS, crossed, evaluate, identical

HEADERS = """
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    #include <cuda_fp8.h>
    #include <mma.h>
"""


@dataclass
class Table:
    expressions: list[str]
    dtype: str
    operands: dict[str, np.ndarray]
    prelude: str = ""
    agree: Callable = identical

    def evaluate(self, rewarp, backend):
        prelude = HEADERS + self.prelude
        return evaluate(rewarp, backend, self.expressions, self.dtype, self.operands, prelude, block=(32,))


def signs(values):
    return [sign * value for value in values for sign in (1, -1)] + [math.nan]


def each(template, words):
    return [template.replace("@", word) for word in (words.split() if isinstance(words, str) else words)]


INTEGERS = ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long long", "size_t"]
EDGES = [0, 1e-45, 6e-8, 0.5, 1.5, 2.5, 1 + 2**-8, 1 + 2**-11, 200, 465, 65520, 2**31, 2**32, 2**63, 2**64, math.inf]
LANES = {"t": np.arange(32, dtype="int32")}

CONVERSIONS = {
    "from_float": Table(
        [
            *each("(@)a", [*INTEGERS, "bool"]),
            *each("__float2@(a)", [f"{to}_{mode}" for to in ("int", "uint", "ll", "ull") for mode in ("rn", "rd")]),
            *each("@(a)", "lrintf llrintf lroundf llroundf ilogbf"),
            *each("__half_as_ushort(__float2half_@(a))", ROUNDINGS),
            *each("__bfloat16_as_ushort(__float2bfloat16_@(a))", ROUNDINGS),
            *each("__half2@_rz(__half(a))", "char uchar short ushort int uint ll ull"),
            *each("__bfloat162@_rz(__nv_bfloat16(a))", "char uchar short ushort int uint ll ull"),
            *each("__nv_cvt_float_to_fp8(a, __NV_SATFINITE, __NV_@)", "E4M3 E5M2"),
            *each("__nv_cvt_float_to_fp8(a, __NV_NOSAT, __NV_@)", "E4M3 E5M2"),
            "__float_as_uint(__saturatef(a))",
            "__float_as_uint(nvcuda::wmma::__float_to_tf32(a == a ? a : 0))",
        ],
        "int64",
        {"a": np.array(signs(EDGES), "float32")},
    ),
    "from_double": Table(
        [
            *each("(@)a", INTEGERS),
            *each("__double2@(a)", [f"{to}_{mode}" for to in ("int", "uint", "ll", "ull") for mode in ("rn", "ru")]),
            *each("@(a)", "lrint llrint lround llround ilogb"),
            *each("__float_as_uint(a == a ? __double2float_@(a) : 0)", ROUNDINGS),
            "__half_as_ushort(__double2half(a))",
            "__bfloat16_as_ushort(__double2bfloat16(a))",
        ],
        "int64",
        {"a": np.array(signs([*EDGES, 1 + 2**-11 + 2**-40, 2**31 - 0.5, 1e300]), "float64")},
    ),
    "from_integer": Table(
        [
            *each("__@(a)", [f"{of}2float_{mode}" for of in ("int", "uint", "ll", "ull") for mode in ROUNDINGS]),
            *each("__@(a)", [f"{of}2double_{mode}" for of in ("ll", "ull") for mode in ROUNDINGS]),
            *each("(float)__@(a)", [f"{of}_{mode}" for of in ("int2half", "ll2bfloat16") for mode in ROUNDINGS]),
        ],
        "float64",
        {"a": np.array([0, -1, 257, 2049, -65520, 2**24 + 1, 2**31 - 1, 2**53 + 1, 2**63 - 1, -(2**63)], "int64")},
    ),
}

ARITHMETIC = {
    "integers": Table(
        [
            *each("b ? (@)a / (@)b : 0", INTEGERS[4:]),
            *each("b ? (@)a % (@)b : 0", INTEGERS[4:]),
            *each("(@)a << b", INTEGERS[4:]),
            *each("(@)a >> b", INTEGERS[4:]),
            *each("__@(a, b)", "mul24 umul24 mulhi hadd rhadd vabsdiffs4 vaddss2 vavgs4 vcmplts2 vsadu4"),
            *each("__@(a, ~a, b)", "funnelshift_l funnelshift_lc funnelshift_r funnelshift_rc byte_perm sad"),
            *each("@(a)", "abs __clz __ffs __clzll __vabsss4 __vneg2"),
        ],
        "int64",
        crossed([0, 5, 32, 65, -1, 0x7F80_9C4B, -(2**31)], "int32", "ab"),
    ),
    "floats": Table(
        [
            *each("@(a, b)", "fminf fmaxf min max fdimf fmodf remainderf nextafterf __fadd_rd __fmul_ru __fdiv_rz"),
            *each("(float)@(double(a), double(b))", "fmin fmax"),
            *each("(float)__@(__half(a), __half(b))", "hmin hmax hmin_nan hadd_sat hdiv hgeu"),
            *each("(float)__@(__nv_bfloat16(a), __nv_bfloat16(b))", "hmin hmax_nan hmul hsub_sat"),
            "(float)__hfma_relu(__half(a), __half(b), __half(a))",
        ],
        "float32",
        crossed([0.0, -0.0, 1e-45, 3, -0.75, 3e38, -math.inf, math.nan], "float32", "ab"),
    ),
}

UNARY = (
    "exp exp2 exp10 expm1 log log2 log10 log1p sqrt rsqrt cbrt rcbrt sin cos tan sinpi cospi asin acos atan sinh cosh "
    "tanh asinh acosh atanh erf erfc erfinv erfcinv erfcx normcdf normcdfinv lgamma tgamma logb round nearbyint"
)
ARGUMENTS = signs([0, 1e-40, 1e-5, 0.5, 1, 2.25, 9, 100, 1e22, math.inf])
PAIRS = [0.0, -0.0, 0.5, -1, 3, -math.inf, math.nan]
# Twice what either side's documents allow its least accurate function. The special values are what matters.
MATHS_ULPS = 16

MATHS = {
    "maths_f32": Table(each("@f(a)", UNARY), "float32", {"a": np.float32(ARGUMENTS)}, agree=FLOAT.within(MATHS_ULPS)),
    "maths_f64": Table(each("@(a)", UNARY), "float64", {"a": np.float64(ARGUMENTS)}, agree=DOUBLE.within(MATHS_ULPS)),
    "maths_of_two": Table(
        [*each("@(a, b)", "powf atan2f hypotf rhypotf"), "ldexpf(a, b > 1 ? 200 : -149)"],
        "float32",
        crossed(PAIRS, "float32", "ab"),
        agree=FLOAT.within(MATHS_ULPS),
    ),
    "maths_fast": Table(
        [*each("__@f(a)", "exp exp10 log log2 log10 sin cos"), "__powf(a, b)", "__fdividef(a, b * 5e37f)"],
        "float32",
        crossed(PAIRS, "float32", "ab"),
        agree=FLOAT.within(MATHS_ULPS, absolute=2**-20),
    ),
}

SHUFFLES = Table(
    [
        f"__shfl{mode}_sync(~0u, t, {selector}, {width})"
        for mode in ("", "_up", "_down", "_xor")
        for selector in ("5", "37", "-3", "t * 7")
        for width in (1, 8, 32)
    ],
    "int32",
    LANES,
)

# Small whole numbers, so that no sum is rounded. `word` packs one register's elements, of which `bits` makes each.
REGISTERS = """
    __device__ int small(int t, int index) { return (t * 37 + index * 11 + t * index) % 13 - 6; }
    template <class Bits>
    __device__ unsigned word(int t, int index, int width, Bits bits) {
      unsigned packed = 0, mask = ~0u >> (32 - width);
      for (int i = 0; i < 32 / width; i++) packed |= (bits(small(t, index * 32 + i)) & mask) << i * width;
      return packed;
    }
    __device__ unsigned f16(int t, int i) { return word(t, i, 16, [](int n) { return __half_as_ushort(n); }); }
    __device__ unsigned bf16(int t, int i) { return word(t, i, 16, [](int n) { return __bfloat16_as_ushort(n); }); }
    __device__ unsigned tf32(int t, int i) { return __float_as_uint(small(t, i)); }
    __device__ float f32(int t, int i) { return small(t, i); }
    __device__ double f64(int t, int i) { return small(t, i); }
    __device__ int s32(int t, int i) { return small(t, i); }
    __device__ unsigned s8(int t, int i) { return word(t, i, 8, [](int n) { return n; }); }
    __device__ unsigned s4(int t, int i) { return word(t, i, 4, [](int n) { return n; }); }
    __device__ unsigned b1(int t, int i) { return word(t, i, 1, [](int n) { return n; }); }
    #define u8 s8
    #define u4 s4
"""
BITS = {"f64": 64, "f32": 32, "tf32": 32, "s32": 32, "f16": 16, "bf16": 16, "s8": 8, "u8": 8, "s4": 4, "u4": 4, "b1": 1}
PRODUCTS = [
    *[(16, 8, k, sums, of, of, "") for k in (8, 16) for sums, of in [("f32", "f16"), ("f16", "f16"), ("f32", "bf16")]],
    *[(16, 8, k, "f32", "tf32", "tf32", "") for k in (4, 8)],
    (8, 8, 4, "f64", "f64", "f64", ""),
    *[(m, 8, k, "s32", "s8", "u8", "") for m, k in [(8, 16), (16, 16), (16, 32)]],
    *[(m, 8, k, "s32", "u4", "s4", "") for m, k in [(8, 32), (16, 32), (16, 64)]],
    *[(m, 8, k, "s32", "b1", "b1", ".and.popc") for m, k in [(8, 128), (16, 128), (16, 256)]],
]


def products():
    """A function for each `mma`, which gives one register of its result."""
    prelude, expressions = REGISTERS, []
    for m, n, k, sums, left, right, operation in PRODUCTS:
        name = f"m{m}n{n}k{k}_{sums}_{left}"
        groups, operands = [], []
        for elements, type_ in [(m * n, sums), (m * k, left), (k * n, right), (m * n, sums)]:
            numbers = range(len(operands), len(operands) + elements // 32 * min(BITS[type_], 32) // 32)
            letter = {"f32": "f", "f64": "d"}.get(type_, "r")
            operands += [f'"{letter}"({type_}(t, {i}))' if groups else f'"={letter}"(d[{i}])' for i in numbers]
            groups.append([f"%{i}" for i in numbers])
        count = len(groups[0])
        lists = ", ".join("{" + ", ".join(group) + "}" for group in groups)
        prelude += f"""
            __device__ double {name}(int t, int which) {{
              decltype({sums}(0, 0)) d[{count}];
              asm("mma.sync.aligned.m{m}n{n}k{k}.row.col.{sums}.{left}.{right}.{sums}{operation} {lists};"
                  : {", ".join(operands[:count])} : {", ".join(operands[count:])});
              return d[which];
            }}
        """
        expressions.append(f"{name}(t, r < {count} ? r : 0)")
    threads = np.arange(128, dtype="int32")
    return Table(expressions, "int64", {"t": threads % 32, "r": threads // 32}, prelude)


# Element `i` of each matrix in memory is `i`, so a result says where it came from.
MOVES = """
    template <class T>
    __device__ T* numbered(int t) {
      __shared__ __align__(32) T cells[512];
      __syncwarp();
      for (int i = t; i < 512; i += 32) cells[i] = i;
      __syncwarp();
      return cells;
    }
    __device__ unsigned row(short* cells, int t) { return __cvta_generic_to_shared(cells + t * 16); }
    #define LOAD(form, r) ({ unsigned d[4]; \\
      asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \\
          : "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3]) : "r"(row(numbered<short>(t), t)) : "memory"); d[r]; })
    #define STORE(form, r) ({ short* cells = numbered<short>(t); \\
      asm volatile("stmatrix.sync.aligned.m8n8.x2" form ".shared.b16 [%0], {%1, %2};" \\
          :: "r"(row(cells, t)), "r"(t * 0x10001 + 0x400000), "r"(t * 0x10001 + 0xc00080) : "memory"); \\
      __syncwarp(); cells[r * 64 + t / 8 * 16 + t % 8]; })
    #define TRANSPOSE(word) ({ unsigned d; \\
      asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(d) : "r"(word)); d; })
"""

FRAGMENTS = """
    using namespace nvcuda::wmma;
    template <class Use, int M, int N, int K, class T, class Layout>
    __device__ int factor(int t, int r) {
      fragment<Use, M, N, K, T, Layout> held;
      load_matrix_sync(held, numbered<typename decltype(held)::storage_element_type>(t), 32);
      return r < held.num_elements ? (int)held.x[r] : -1;
    }
    template <int M, int N, int K, class T>
    __device__ int sums(int t, int r) {
      fragment<accumulator, M, N, K, T> held;
      load_matrix_sync(held, numbered<T>(t), N, mem_row_major);
      return r < held.num_elements ? (int)held.x[r] : -1;
    }
"""
SHAPES = ["16, 16, 16", "32, 8, 16", "8, 32, 16"]
ELEMENTS = np.arange(256, dtype="int32")

WARPS = {
    "shuffles": SHUFFLES,
    "mma": products(),
    "matrix_moves": Table(
        [
            *[f'{macro}("{form}", {r})' for macro in ("LOAD", "STORE") for form in ("", ".trans") for r in (0, 1, 3)],
            "TRANSPOSE(t * 0x10001 + 0x400000)",
        ],
        "uint32",
        LANES,
        MOVES,
    ),
    "wmma_fragments": Table(
        [
            *each("(sums<@, float>(t, r))", [*SHAPES, "16, 16, 8"]),
            *each("(sums<16, 16, 16, @>(t, r))", "__half int"),
            *each("(factor<matrix_@, 16, 16, 16, __half, row_major>(t, r))", "a b"),
            *each("(factor<matrix_@, 16, 16, 16, __half, col_major>(t, r))", "a b"),
            *each("(factor<matrix_@, 16, 16, 8, precision::tf32, row_major>(t, r))", "a b"),
        ],
        "int32",
        {"t": ELEMENTS % 32, "r": ELEMENTS // 32},
        MOVES + FRAGMENTS,
    ),
}

TABLES = CONVERSIONS | ARITHMETIC | MATHS | WARPS
