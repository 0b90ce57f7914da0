#pragma once

#include <ATen/Context.h>
#include <c10/cuda/CUDAException.h>
#include <cublas_v2.h>

#define AT_CUDA_CHECK(call) C10_CUDA_CHECK(call)

#define TORCH_CUDABLAS_CHECK(call)                                                                        \
  do {                                                                                                    \
    const cublasStatus_t rewarpStatus = (call);                                                           \
    TORCH_CHECK(rewarpStatus == CUBLAS_STATUS_SUCCESS, "CUDA error: ", cublasGetStatusName(rewarpStatus), \
                " when calling `" #call "`");                                                             \
  } while (0)
