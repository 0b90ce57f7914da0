// The C++ libraries reach C's maths through the compiler's builtins. The importer knows those that are ops, and on the
// device the others become the functions of libm.h.
#pragma once

#include "libm.h"

#ifdef __CUDA_ARCH__

namespace __rewarp {

template <class Float>
struct Builtin {
  __host__ __device__ static Float ldexp(Float x, long n) { return scale(x, n); }
  __host__ __device__ static Float frexp(Float x, int* exponent) { return splitExponent(x, exponent); }
  __host__ __device__ static Float modf(Float x, Float* whole) { return splitWhole(x, whole); }
  __host__ __device__ static int ilogb(Float x) { return integerExponent(x); }
  __host__ __device__ static Float logb(Float x) { return floatExponent(x); }
  __host__ __device__ static Float nextafter(Float x, Float y) { return neighbour(x, y); }
  __host__ __device__ static Float fdim(Float x, Float y) { return positiveDifference(x, y); }
  __host__ __device__ static Float remquo(Float x, Float y, int* n) { return remainderAndQuotient(x, y, n); }
};

}  // namespace __rewarp

#define __builtin_ldexpf(...) ::__rewarp::Builtin<float>::ldexp(__VA_ARGS__)
#define __builtin_ldexp(...) ::__rewarp::Builtin<double>::ldexp(__VA_ARGS__)
#define __builtin_scalbnf(...) ::__rewarp::Builtin<float>::ldexp(__VA_ARGS__)
#define __builtin_scalbn(...) ::__rewarp::Builtin<double>::ldexp(__VA_ARGS__)
#define __builtin_scalblnf(...) ::__rewarp::Builtin<float>::ldexp(__VA_ARGS__)
#define __builtin_scalbln(...) ::__rewarp::Builtin<double>::ldexp(__VA_ARGS__)
#define __builtin_frexpf(...) ::__rewarp::Builtin<float>::frexp(__VA_ARGS__)
#define __builtin_frexp(...) ::__rewarp::Builtin<double>::frexp(__VA_ARGS__)
#define __builtin_modff(...) ::__rewarp::Builtin<float>::modf(__VA_ARGS__)
#define __builtin_modf(...) ::__rewarp::Builtin<double>::modf(__VA_ARGS__)
#define __builtin_ilogbf(...) ::__rewarp::Builtin<float>::ilogb(__VA_ARGS__)
#define __builtin_ilogb(...) ::__rewarp::Builtin<double>::ilogb(__VA_ARGS__)
#define __builtin_logbf(...) ::__rewarp::Builtin<float>::logb(__VA_ARGS__)
#define __builtin_logb(...) ::__rewarp::Builtin<double>::logb(__VA_ARGS__)
#define __builtin_nextafterf(...) ::__rewarp::Builtin<float>::nextafter(__VA_ARGS__)
#define __builtin_nextafter(...) ::__rewarp::Builtin<double>::nextafter(__VA_ARGS__)
#define __builtin_fdimf(...) ::__rewarp::Builtin<float>::fdim(__VA_ARGS__)
#define __builtin_fdim(...) ::__rewarp::Builtin<double>::fdim(__VA_ARGS__)
#define __builtin_remquof(...) ::__rewarp::Builtin<float>::remquo(__VA_ARGS__)
#define __builtin_remquo(...) ::__rewarp::Builtin<double>::remquo(__VA_ARGS__)

#endif
