#pragma once

#include <c10/cuda/CUDADeviceAssertionHost.h>
#include <c10/cuda/CUDAMacros.h>
#include <c10/macros/Macros.h>
#include <c10/util/Exception.h>
#include <c10/util/irange.h>
#include <cuda.h>
#include <cuda_runtime.h>

namespace c10 {

class CUDAError : public Error {
  using Error::Error;
};

namespace cuda {

inline void c10_cuda_check_implementation(int32_t status, const char* file, const char* function, uint32_t line, bool) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  throw CUDAError({function, file, line}, str("CUDA error: ", cudaGetErrorString(static_cast<cudaError_t>(status)),
                                              " (at ", file, ":", line, ")"));
}

}  // namespace cuda
}  // namespace c10

#define C10_CUDA_CHECK(call)                                                                                    \
  do {                                                                                                          \
    ::c10::cuda::c10_cuda_check_implementation(static_cast<int32_t>(call), __FILE__, __func__, __LINE__, true); \
  } while (0)

#define C10_CUDA_CHECK_WARN(call)                                               \
  do {                                                                          \
    if (const cudaError_t rewarpStatus = (call); rewarpStatus != cudaSuccess) { \
      C10_CUDA_CLEAR_ERROR();                                                   \
      TORCH_WARN("CUDA warning: ", cudaGetErrorString(rewarpStatus));           \
    }                                                                           \
  } while (0)

#define C10_CUDA_IGNORE_ERROR(call)                    \
  do {                                                 \
    if ((call) != cudaSuccess) C10_CUDA_CLEAR_ERROR(); \
  } while (0)

#define C10_CUDA_ERROR_HANDLED(call) call
#define C10_CUDA_CLEAR_ERROR() static_cast<void>(cudaGetLastError())
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())

// clang-format off
/// The kernel's assertions are plain ones, which need no registry.
#define TORCH_DSA_KERNEL_LAUNCH(kernel, grid, block, sharedBytes, stream, ...) \
  do {                                                                         \
    kernel<<<grid, block, sharedBytes, stream>>>(__VA_ARGS__, nullptr, 0);     \
    C10_CUDA_KERNEL_LAUNCH_CHECK();                                            \
  } while (0)
// clang-format on
