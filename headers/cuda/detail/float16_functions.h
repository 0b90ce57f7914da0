// Arithmetic, comparisons and maths of a 16-bit float and its pair. See float16.h for the macros that choose the
// format.

#define __REWARP_NUMBER(a) __Format::decode((a).__x)

// Each defines a function of scalars, and the function of pairs that applies it to both elements.
#define __REWARP_UNARY(name, pairName, result)                        \
  __host__ __device__ inline __Half name(__Half a) { return result; } \
  __host__ __device__ inline __Half2 pairName(__Half2 a) { return {name(a.x), name(a.y)}; }
#define __REWARP_BINARY(stem, suffix, result)                                           \
  __host__ __device__ inline __Half stem##suffix(__Half a, __Half b) { return result; } \
  __host__ __device__ inline __Half2 stem##2##suffix(__Half2 a, __Half2 b) {            \
    return {stem##suffix(a.x, b.x), stem##suffix(a.y, b.y)};                            \
  }
#define __REWARP_FUSED(suffix, result)                                                              \
  __host__ __device__ inline __Half __hfma##suffix(__Half a, __Half b, __Half c) { return result; } \
  __host__ __device__ inline __Half2 __hfma2##suffix(__Half2 a, __Half2 b, __Half2 c) {             \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};                          \
  }

#define __REWARP_APPLIED(op) __REWARP_ROUNDED(__Format::op(__REWARP_NUMBER(a), __REWARP_NUMBER(b)))
#define __REWARP_ZERO __REWARP_FROM_BITS(0)
#define __REWARP_NAN __REWARP_FROM_BITS(0x7fff)
#define __REWARP_TRUTH(condition) __REWARP_ROUNDED((condition) ? 1.0f : 0.0f)
#define __REWARP_SATURATED(a) __hmin(__hmax(a, __REWARP_ZERO), __REWARP_ROUNDED(1.0f))

__host__ __device__ inline bool __hisnan(__Half a) { return __REWARP_WIDENED(a) != __REWARP_WIDENED(a); }
__host__ __device__ inline __Half2 __hisnan2(__Half2 a) {
  return {__REWARP_TRUTH(__hisnan(a.x)), __REWARP_TRUTH(__hisnan(a.y))};
}
__host__ __device__ inline int __hisinf(__Half a) {
  return (__REWARP_WIDENED(a) == INFINITY) - (__REWARP_WIDENED(a) == -INFINITY);
}

__REWARP_UNARY(__hneg, __hneg2, __REWARP_ROUNDED(__Format::Number(-__REWARP_NUMBER(a))))
__REWARP_UNARY(__habs, __habs2, __REWARP_ROUNDED(fabsf(__REWARP_WIDENED(a))))
__REWARP_BINARY(__hmin, , __REWARP_APPLIED(least))
__REWARP_BINARY(__hmax, , __REWARP_APPLIED(greatest))
__REWARP_BINARY(__hmin, _nan, __hisnan(a) || __hisnan(b) ? __REWARP_NAN : __hmin(a, b))
__REWARP_BINARY(__hmax, _nan, __hisnan(a) || __hisnan(b) ? __REWARP_NAN : __hmax(a, b))

#define __REWARP_ARITHMETIC(stem, op)           \
  __REWARP_BINARY(stem, , __REWARP_APPLIED(op)) \
  __REWARP_BINARY(stem, _rn, stem(a, b))        \
  __REWARP_BINARY(stem, _sat, __REWARP_SATURATED(stem(a, b)))

__REWARP_ARITHMETIC(__hadd, add)
__REWARP_ARITHMETIC(__hsub, subtract)
__REWARP_ARITHMETIC(__hmul, multiply)
__host__ __device__ inline __Half __hdiv(__Half a, __Half b) { return __REWARP_APPLIED(divide); }
__host__ __device__ inline __Half2 __h2div(__Half2 a, __Half2 b) { return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)}; }

__REWARP_FUSED(, __REWARP_ROUNDED(__Format::multiplyAdd(__REWARP_NUMBER(a), __REWARP_NUMBER(b), __REWARP_NUMBER(c))))
__REWARP_FUSED(_sat, __REWARP_SATURATED(__hfma(a, b, c)))
__REWARP_FUSED(_relu, __hmax_nan(__hfma(a, b, c), __REWARP_ZERO))

/// a * b + c, of complex numbers.
__host__ __device__ inline __Half2 __hcmadd(__Half2 a, __Half2 b, __Half2 c) {
  return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

// Of pairs, a comparison gives two numbers, two 16-bit masks, or whether it holds for both.
#define __REWARP_COMPARISON(name, condition)                                              \
  __host__ __device__ inline bool __h##name(__Half left, __Half right) {                  \
    float a = __REWARP_WIDENED(left), b = __REWARP_WIDENED(right);                        \
    return condition;                                                                     \
  }                                                                                       \
  __host__ __device__ inline __Half2 __h##name##2(__Half2 a, __Half2 b) {                 \
    return {__REWARP_TRUTH(__h##name(a.x, b.x)), __REWARP_TRUTH(__h##name(a.y, b.y))};    \
  }                                                                                       \
  __host__ __device__ inline unsigned __h##name##2_mask(__Half2 a, __Half2 b) {           \
    return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0); \
  }                                                                                       \
  __host__ __device__ inline bool __hb##name##2(__Half2 a, __Half2 b) {                   \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                    \
  }

// Those that end in u also hold when an operand is NaN.
__REWARP_COMPARISON(eq, a == b)
__REWARP_COMPARISON(ne, (a < b) || (a > b))
__REWARP_COMPARISON(lt, a < b)
__REWARP_COMPARISON(le, a <= b)
__REWARP_COMPARISON(gt, a > b)
__REWARP_COMPARISON(ge, a >= b)
__REWARP_COMPARISON(equ, !(a < b) && !(a > b))
__REWARP_COMPARISON(neu, a != b)
__REWARP_COMPARISON(ltu, !(a >= b))
__REWARP_COMPARISON(leu, !(a > b))
__REWARP_COMPARISON(gtu, !(a <= b))
__REWARP_COMPARISON(geu, !(a < b))

#define __REWARP_OPERATOR(Type, op, function)                                                          \
  __host__ __device__ inline Type operator op(const Type& a, const Type& b) { return function(a, b); } \
  __host__ __device__ inline Type& operator op## = (Type & a, const Type& b) { return a = function(a, b); }
#define __REWARP_RELATION(Type, op, function) \
  __host__ __device__ inline bool operator op(const Type& a, const Type& b) { return function(a, b); }
#define __REWARP_STEP(Type, op, next)                                        \
  __host__ __device__ inline Type& operator op(Type& a) { return a = next; } \
  __host__ __device__ inline Type operator op(Type& a, int) {                \
    Type old = a;                                                            \
    a = next;                                                                \
    return old;                                                              \
  }
#define __REWARP_OPERATORS(Type, both, count, one)                       \
  __REWARP_OPERATOR(Type, +, __hadd##count)                              \
  __REWARP_OPERATOR(Type, -, __hsub##count)                              \
  __REWARP_OPERATOR(Type, *, __hmul##count)                              \
  __REWARP_OPERATOR(Type, /, __h##count##div)                            \
  __REWARP_RELATION(Type, ==, __h##both##eq##count)                      \
  __REWARP_RELATION(Type, !=, __h##both##neu##count)                     \
  __REWARP_RELATION(Type, <, __h##both##lt##count)                       \
  __REWARP_RELATION(Type, <=, __h##both##le##count)                      \
  __REWARP_RELATION(Type, >, __h##both##gt##count)                       \
  __REWARP_RELATION(Type, >=, __h##both##ge##count)                      \
  __REWARP_STEP(Type, ++, a + one)                                       \
  __REWARP_STEP(Type, --, a - one)                                       \
  __host__ __device__ inline Type operator+(const Type& a) { return a; } \
  __host__ __device__ inline Type operator-(const Type& a) { return __hneg##count(a); }

#ifdef __REWARP_HAS_OPERATORS
__REWARP_OPERATORS(__Half, , , __REWARP_ROUNDED(1.0f))
#endif
#ifdef __REWARP_HAS_PAIR_OPERATORS
__REWARP_OPERATORS(__Half2, b, 2, __REWARP_NAME(__float2, 2_rn)(1))
#endif

#ifdef __CUDA__

// Templates give way to a program that defines one of these itself, as those written for an older CUDA do.
#define __REWARP_MATHS(name, function)                      \
  template <class = void>                                   \
  __device__ __Half h##name(__Half a) {                     \
    return __REWARP_ROUNDED(function(__REWARP_WIDENED(a))); \
  }                                                         \
  template <class = void>                                   \
  __device__ __Half2 h2##name(__Half2 a) {                  \
    return {h##name(a.x), h##name(a.y)};                    \
  }

__REWARP_MATHS(ceil, ceilf)
__REWARP_MATHS(floor, floorf)
__REWARP_MATHS(rint, rintf)
__REWARP_MATHS(trunc, truncf)
__REWARP_MATHS(sqrt, sqrtf)
__REWARP_MATHS(rsqrt, rsqrtf)
__REWARP_MATHS(rcp, __frcp_rn)
__REWARP_MATHS(exp, expf)
__REWARP_MATHS(exp2, exp2f)
__REWARP_MATHS(exp10, exp10f)
__REWARP_MATHS(log, logf)
__REWARP_MATHS(log2, log2f)
__REWARP_MATHS(log10, log10f)
__REWARP_MATHS(sin, sinf)
__REWARP_MATHS(cos, cosf)
__REWARP_MATHS(tanh, tanhf)
__REWARP_MATHS(tanh_approx, tanhf)
#undef __REWARP_MATHS

__REWARP_SHUFFLES(__Half, unsigned short)
__REWARP_SHUFFLES(__Half2, unsigned)

__device__ inline __Half atomicAdd(__Half* address, __Half value) {
  auto* number = reinterpret_cast<__Format::Number*>(address);
  return __REWARP_ROUNDED(__rewarp_atomic_fadd(number, __REWARP_NUMBER(value), __rewarp::kDeviceScope));
}

/// CUDA promises atomicity for each element, not for the pair.
__device__ inline __Half2 atomicAdd(__Half2* address, __Half2 value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}

#endif

#undef __REWARP_NUMBER
#undef __REWARP_UNARY
#undef __REWARP_BINARY
#undef __REWARP_FUSED
#undef __REWARP_APPLIED
#undef __REWARP_ZERO
#undef __REWARP_NAN
#undef __REWARP_TRUTH
#undef __REWARP_SATURATED
#undef __REWARP_ARITHMETIC
#undef __REWARP_COMPARISON
#undef __REWARP_OPERATOR
#undef __REWARP_RELATION
#undef __REWARP_STEP
#undef __REWARP_OPERATORS
