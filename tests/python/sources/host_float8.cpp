// Prints a digest of each fp8 conversion on the host. It builds against NVIDIA's headers too, and must print the same.
#include <cuda_fp8.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <initializer_list>

namespace {

template <class Function>
void digest(const char* name, unsigned count, Function function) {
  unsigned long long hash = 0;
  for (unsigned i = 0; i < count; ++i) {
    const auto result = function(i);
    unsigned char bytes[sizeof result];
    std::memcpy(bytes, &result, sizeof result);
    for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  }
  std::printf("%s %016llx\n", name, hash);
}

/// Every half, which includes every tie, and the numbers just above and below it.
template <class Float>
Float nearHalf(unsigned i) {
  const Float x = __half2float(__ushort_as_half(i / 3));
  return i % 3 == 0 ? x : std::nextafter(x, Float(i % 3 == 1 ? INFINITY : -INFINITY));
}

float anyNan(float x) { return std::isnan(x) ? NAN : x; }

#define DIGEST(count, ...) digest(#__VA_ARGS__, count, [=](unsigned i) { return __VA_ARGS__; })

template <class One, class Two, class Four>
void convert(__nv_fp8_interpretation_t kind) {
  for (const __nv_saturation_t mode : {__NV_NOSAT, __NV_SATFINITE}) {
    DIGEST(3 << 16, __nv_cvt_float_to_fp8(nearHalf<float>(i), mode, kind));
    DIGEST(3 << 16, __nv_cvt_double_to_fp8(nearHalf<double>(i), mode, kind));
    DIGEST(1 << 16, __nv_cvt_halfraw2_to_fp8x2(__half2(__ushort_as_half(i), __ushort_as_half(~i)), mode, kind));
    DIGEST(1 << 16, __nv_cvt_bfloat16raw_to_fp8(__ushort_as_bfloat16(i), mode, kind));
  }
  const auto bits = [](unsigned i) {
    One one;
    one.__x = i;
    return one;
  };
  DIGEST(1 << 16, __nv_cvt_fp8x2_to_halfraw2(i, kind));
  DIGEST(256, anyNan(float(bits(i))));
  DIGEST(256, __nv_bfloat16(bits(i)));
  DIGEST(256, bool(bits(i)));
  DIGEST(256, static_cast<signed char>(bits(i)));
  DIGEST(256, static_cast<unsigned short>(bits(i)));
  DIGEST(256, int(bits(i)));
  DIGEST(256, static_cast<unsigned long long>(bits(i)));
  DIGEST(1 << 17, One(int(i) - 70000));
  DIGEST(500, float2(Two(double2{i * 0.3, i * -7.0})));
  DIGEST(500, float4(Four(float4{i * 0.3f, i * -7.0f, i * 1e-4f, 2})));
  DIGEST(500, Four(__floats2half2_rn(i, 1), __floats2half2_rn(-2, i * 0.01f)));
}

}  // namespace

int main() {
  convert<__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3>(__NV_E4M3);
  convert<__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2>(__NV_E5M2);
}
