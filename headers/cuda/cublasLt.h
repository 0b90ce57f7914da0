// The handle of cuBLASLt, which files set up beside their kernels. Its products are left out.
#pragma once

#include "cublas_api.h"

typedef struct cublasLtContext* cublasLtHandle_t;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle);
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

typedef struct cublasLtMatmulDesc* cublasLtMatmulDesc_t __REWARP_UNAVAILABLE;
typedef struct cublasLtMatmulPreference* cublasLtMatmulPreference_t __REWARP_UNAVAILABLE;
typedef struct cublasLtMatrixLayout* cublasLtMatrixLayout_t __REWARP_UNAVAILABLE;

#define __REWARP_DESCRIPTOR(name)                                 \
  __REWARP_LEFT_OUT(cublasStatus_t, cublasLt##name##Create)       \
  __REWARP_LEFT_OUT(cublasStatus_t, cublasLt##name##Destroy)      \
  __REWARP_LEFT_OUT(cublasStatus_t, cublasLt##name##GetAttribute) \
  __REWARP_LEFT_OUT(cublasStatus_t, cublasLt##name##SetAttribute)
__REWARP_DESCRIPTOR(MatmulDesc)
__REWARP_DESCRIPTOR(MatmulPreference)
__REWARP_DESCRIPTOR(MatrixLayout)
__REWARP_DESCRIPTOR(MatrixTransformDesc)
#undef __REWARP_DESCRIPTOR
__REWARP_LEFT_OUT(cublasStatus_t, cublasLtMatmul)
__REWARP_LEFT_OUT(cublasStatus_t, cublasLtMatmulAlgoGetHeuristic)
__REWARP_LEFT_OUT(cublasStatus_t, cublasLtMatrixTransform)
