// A 16-bit float, its pair, and their conversions. See float16.h for the macros that choose the format.

struct __align__(2) __REWARP_TYPE(_raw) {
  unsigned short x;
};

struct __align__(4) __REWARP_TYPE(2_raw) {
  unsigned short x, y;
};

struct __align__(2) __Half {
  using __Raw = __REWARP_TYPE(_raw);

  unsigned short __x;

  __Half() = default;
  __host__ __device__ constexpr __Half(const __Raw& raw) : __x(raw.x) {}
  __host__ __device__ operator __Raw() const { return {__x}; }
  __host__ __device__ operator __Raw() const volatile { return {__x}; }
  __host__ __device__ __Half& operator=(const __Raw& raw) { return __x = raw.x, *this; }
  __host__ __device__ volatile __Half& operator=(const __Raw& raw) volatile { return __x = raw.x, *this; }
  __host__ __device__ volatile __Half& operator=(const volatile __Raw& raw) volatile { return __x = raw.x, *this; }

#ifdef __REWARP_HAS_CONVERSIONS
#define __REWARP_FROM(Number, exact)                                     \
  __host__ __device__ __Half(Number x) : __x(__Format::encode(exact)) {} \
  __host__ __device__ __Half& operator=(Number x) { return *this = __Half(x); }
#define __REWARP_TO(Integer)                                                            \
  __host__ __device__ operator Integer() const {                                        \
    return __rewarp::toInteger<Integer, __rewarp::Rounding::_rz>(__Format::widen(__x)); \
  }
#define __REWARP_BOTH_WAYS(Integer) __REWARP_FROM(Integer, __rewarp::roundedToOdd(x)) __REWARP_TO(Integer)

  __REWARP_FROM(float, x)
  __REWARP_FROM(double, x)
  __REWARP_BOTH_WAYS(short)
  __REWARP_BOTH_WAYS(unsigned short)
  __REWARP_BOTH_WAYS(int)
  __REWARP_BOTH_WAYS(unsigned)
  __REWARP_BOTH_WAYS(long)
  __REWARP_BOTH_WAYS(unsigned long)
  __REWARP_BOTH_WAYS(long long)
  __REWARP_BOTH_WAYS(unsigned long long)
  __REWARP_TO(char)
  __REWARP_TO(signed char)
  __REWARP_TO(unsigned char)
  /// From the other 16-bit format.
  template <class Other, class = decltype(Other::__x)>
  __host__ __device__ explicit __Half(Other x) : __Half(float(x)) {}
  __host__ __device__ operator float() const { return __Format::widen(__x); }
  __host__ __device__ constexpr operator bool() const { return (__x & 0x7fff) != 0; }

#undef __REWARP_FROM
#undef __REWARP_TO
#undef __REWARP_BOTH_WAYS
#endif
};

struct __align__(4) __Half2 {
  using __Raw = __REWARP_TYPE(2_raw);

  __Half x, y;

  __Half2() = default;
  __host__ __device__ constexpr __Half2(const __Half& x, const __Half& y) : x(x), y(y) {}
  __host__ __device__ constexpr __Half2(const __Raw& raw) : x(__Half::__Raw{raw.x}), y(__Half::__Raw{raw.y}) {}
  __host__ __device__ operator __Raw() const { return {x.__x, y.__x}; }
};

// The functions below are written for `half`; the other format has `bfloat16` in its place.

// __half_as_ushort and its kin.
__host__ __device__ inline unsigned short __REWARP_NAME(__, _as_ushort)(__Half a) { return a.__x; }
__host__ __device__ inline short __REWARP_NAME(__, _as_short)(__Half a) { return short(a.__x); }
__host__ __device__ constexpr __Half __REWARP_NAME(__ushort_as_, )(unsigned short bits) { return __Half::__Raw{bits}; }
__host__ __device__ constexpr __Half __REWARP_NAME(__short_as_, )(short bits) {
  return __Half::__Raw{(unsigned short)bits};
}

#define __REWARP_FROM_BITS __REWARP_NAME(__ushort_as_, )
#define __REWARP_ROUNDED(x) __REWARP_FROM_BITS(__Format::encode(x))
#define __REWARP_WIDENED(a) __Format::widen((a).__x)

// __half2float, __float2half, __float2half_rz, __half2int_rd, __ll2half_ru and so on.
__host__ __device__ inline float __REWARP_NAME(__, 2float)(__Half a) { return __REWARP_WIDENED(a); }
__host__ __device__ inline __Half __REWARP_NAME(__float2, )(float x) { return __REWARP_ROUNDED(x); }
__host__ __device__ inline __Half __REWARP_NAME(__double2, )(double x) { return __REWARP_ROUNDED(x); }

#define __REWARP_TO(name, Integer, mode)                                                \
  __host__ __device__ inline Integer __REWARP_NAME(__, 2##name##mode)(__Half a) {       \
    return __rewarp::toInteger<Integer, __rewarp::Rounding::mode>(__REWARP_WIDENED(a)); \
  }
#define __REWARP_FROM(name, Number, exact, mode)                                              \
  __host__ __device__ inline __Half __REWARP_NAME(__##name##2, mode)(Number x) {              \
    return __REWARP_FROM_BITS((__rewarp::encode<__Format, __rewarp::Rounding::mode>(exact))); \
  }
#define __REWARP_BOTH_WAYS(name, Integer, mode) \
  __REWARP_TO(name, Integer, mode) __REWARP_FROM(name, Integer, __rewarp::roundedToOdd(x), mode)
#define __REWARP_CONVERSIONS(mode)                 \
  __REWARP_FROM(float, float, x, mode)             \
  __REWARP_BOTH_WAYS(short, short, mode)           \
  __REWARP_BOTH_WAYS(ushort, unsigned short, mode) \
  __REWARP_BOTH_WAYS(int, int, mode)               \
  __REWARP_BOTH_WAYS(uint, unsigned, mode)         \
  __REWARP_BOTH_WAYS(ll, long long, mode)          \
  __REWARP_BOTH_WAYS(ull, unsigned long long, mode)

__REWARP_EACH_ROUNDING(__REWARP_CONVERSIONS)
__REWARP_TO(char, signed char, _rz)
__REWARP_TO(uchar, unsigned char, _rz)
#undef __REWARP_TO
#undef __REWARP_FROM
#undef __REWARP_BOTH_WAYS
#undef __REWARP_CONVERSIONS

// __floats2half2_rn, __float2half2_rn, __float22half2_rn and __half22float2.
__host__ __device__ inline __Half2 __REWARP_NAME(__floats2, 2_rn)(float x, float y) {
  return {__REWARP_ROUNDED(x), __REWARP_ROUNDED(y)};
}
__host__ __device__ inline __Half2 __REWARP_NAME(__float2, 2_rn)(float x) {
  return {__REWARP_ROUNDED(x), __REWARP_ROUNDED(x)};
}
__host__ __device__ inline __Half2 __REWARP_NAME(__float22, 2_rn)(float2 v) {
  return {__REWARP_ROUNDED(v.x), __REWARP_ROUNDED(v.y)};
}
__host__ __device__ inline float2 __REWARP_NAME(__, 22float2)(__Half2 a) {
  return {__REWARP_WIDENED(a.x), __REWARP_WIDENED(a.y)};
}
__host__ __device__ inline float __low2float(__Half2 a) { return __REWARP_WIDENED(a.x); }
__host__ __device__ inline float __high2float(__Half2 a) { return __REWARP_WIDENED(a.y); }

// make_half2, __halves2half2, __low2half, __lows2half2 and so on.
__host__ __device__ inline __Half2 __REWARP_NAME(make_, 2)(__Half x, __Half y) { return {x, y}; }
__host__ __device__ inline __Half2 __REWARP_NAME(__halves2, 2)(__Half x, __Half y) { return {x, y}; }
__host__ __device__ inline __Half __REWARP_NAME(__low2, )(__Half2 a) { return a.x; }
__host__ __device__ inline __Half __REWARP_NAME(__high2, )(__Half2 a) { return a.y; }
__host__ __device__ inline __Half2 __REWARP_NAME(__low2, 2)(__Half2 a) { return {a.x, a.x}; }
__host__ __device__ inline __Half2 __REWARP_NAME(__high2, 2)(__Half2 a) { return {a.y, a.y}; }
__host__ __device__ inline __Half2 __REWARP_NAME(__lows2, 2)(__Half2 a, __Half2 b) { return {a.x, b.x}; }
__host__ __device__ inline __Half2 __REWARP_NAME(__highs2, 2)(__Half2 a, __Half2 b) { return {a.y, b.y}; }
__host__ __device__ inline __Half2 __lowhigh2highlow(__Half2 a) { return {a.y, a.x}; }
