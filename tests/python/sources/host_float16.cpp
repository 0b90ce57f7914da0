// The 16-bit floats as an ordinary C++ compiler sees them, for ctypes to call.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" {
double half_of(double x) { return float(__half(x)); }
double bfloat16_of(double x) { return float(__nv_bfloat16(x)); }
double half_down(double x) { return __half2float(__float2half_rd(float(x))); }
double bfloat16_down(double x) { return __bfloat162float(__float2bfloat16_rd(float(x))); }
double half_third(double x) { return float(__half(x) / __half(3)); }
double bfloat16_third(double x) { return float(__nv_bfloat16(x) / __nv_bfloat16(3)); }
double half_to_int(double x) { return __half2int_rn(__half(x)); }
double bfloat16_to_int(double x) { return __bfloat162int_rn(__nv_bfloat16(x)); }
}
