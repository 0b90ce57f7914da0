#pragma once

#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <c10/core/StreamGuard.h>
#include <c10/cuda/CUDAGraphsC10Utils.h>

#include <ATen/cuda/PhiloxUtils.cuh>
#include <string>

namespace at::cuda {

inline CaptureStatus currentStreamCaptureStatus() { return currentStreamCaptureStatusMayInitCtx(); }

inline void assertNotCapturing(const std::string& attempt) {
  TORCH_CHECK(currentStreamCaptureStatus() == CaptureStatus::None, attempt, " while a CUDA graph is captured");
}

}  // namespace at::cuda
