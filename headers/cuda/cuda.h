// The driver API's header. Most files include it from habit or for CUDA_VERSION; a call of its functions fails the
// build, but for the two that describe a status, which headers of helpers use whether or not their program has one.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "detail/host_api.h"

#define CUDA_VERSION 12040

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st* CUcontext;
typedef struct CUmod_st* CUmodule;
typedef struct CUfunc_st* CUfunction;
typedef struct CUstream_st* CUstream;
typedef struct CUevent_st* CUevent;

typedef enum cudaError_enum {
  CUDA_SUCCESS,
#define __REWARP_STATUS(name, value) CUDA_ERROR_##name = value,
#include "detail/driver_errors.def"
#undef __REWARP_STATUS
} CUresult;

static __inline__ CUresult cuGetErrorName(CUresult status, const char** name) {
  *name = status == CUDA_SUCCESS ? "CUDA_SUCCESS" : NULL;
#define __REWARP_STATUS(code, value) \
  if (status == value) *name = "CUDA_ERROR_" #code;
#include "detail/driver_errors.def"
#undef __REWARP_STATUS
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static __inline__ CUresult cuGetErrorString(CUresult status, const char** text) { return cuGetErrorName(status, text); }

__REWARP_BEGIN_C

__REWARP_LACKS(CUresult, cuInit, "the driver API")
__REWARP_LACKS(CUresult, cuDriverGetVersion, "the driver API")
__REWARP_LACKS(CUresult, cuGetProcAddress, "the driver API")
__REWARP_LACKS(CUresult, cuDeviceGet, "the driver API")
__REWARP_LACKS(CUresult, cuDeviceGetCount, "the driver API")
__REWARP_LACKS(CUresult, cuDeviceGetName, "the driver API")
__REWARP_LACKS(CUresult, cuDeviceGetAttribute, "the driver API")
__REWARP_LACKS(CUresult, cuDeviceTotalMem, "the driver API")
__REWARP_LACKS(CUresult, cuDevicePrimaryCtxRetain, "the driver API")
__REWARP_LACKS(CUresult, cuDevicePrimaryCtxRelease, "the driver API")
__REWARP_LACKS(CUresult, cuCtxCreate, "the driver API")
__REWARP_LACKS(CUresult, cuCtxDestroy, "the driver API")
__REWARP_LACKS(CUresult, cuCtxGetCurrent, "the driver API")
__REWARP_LACKS(CUresult, cuCtxSetCurrent, "the driver API")
__REWARP_LACKS(CUresult, cuCtxPushCurrent, "the driver API")
__REWARP_LACKS(CUresult, cuCtxPopCurrent, "the driver API")
__REWARP_LACKS(CUresult, cuCtxGetDevice, "the driver API")
__REWARP_LACKS(CUresult, cuCtxSynchronize, "the driver API")
__REWARP_LACKS(CUresult, cuModuleLoad, "the driver API")
__REWARP_LACKS(CUresult, cuModuleLoadData, "the driver API")
__REWARP_LACKS(CUresult, cuModuleLoadDataEx, "the driver API")
__REWARP_LACKS(CUresult, cuModuleUnload, "the driver API")
__REWARP_LACKS(CUresult, cuModuleGetFunction, "the driver API")
__REWARP_LACKS(CUresult, cuModuleGetGlobal, "the driver API")
__REWARP_LACKS(CUresult, cuLinkCreate, "the driver API")
__REWARP_LACKS(CUresult, cuFuncGetAttribute, "the driver API")
__REWARP_LACKS(CUresult, cuFuncSetAttribute, "the driver API")
__REWARP_LACKS(CUresult, cuLaunchKernel, "the driver API")
__REWARP_LACKS(CUresult, cuLaunchKernelEx, "the driver API")
__REWARP_LACKS(CUresult, cuMemAlloc, "the driver API")
__REWARP_LACKS(CUresult, cuMemAllocHost, "the driver API")
__REWARP_LACKS(CUresult, cuMemAllocManaged, "the driver API")
__REWARP_LACKS(CUresult, cuMemAllocPitch, "the driver API")
__REWARP_LACKS(CUresult, cuMemFree, "the driver API")
__REWARP_LACKS(CUresult, cuMemFreeHost, "the driver API")
__REWARP_LACKS(CUresult, cuMemGetInfo, "the driver API")
__REWARP_LACKS(CUresult, cuMemcpy, "the driver API")
__REWARP_LACKS(CUresult, cuMemcpyHtoD, "the driver API")
__REWARP_LACKS(CUresult, cuMemcpyDtoH, "the driver API")
__REWARP_LACKS(CUresult, cuMemcpyDtoD, "the driver API")
__REWARP_LACKS(CUresult, cuMemcpyHtoDAsync, "the driver API")
__REWARP_LACKS(CUresult, cuMemcpyDtoHAsync, "the driver API")
__REWARP_LACKS(CUresult, cuMemsetD8, "the driver API")
__REWARP_LACKS(CUresult, cuMemsetD32, "the driver API")
__REWARP_LACKS(CUresult, cuMemCreate, "the driver API")
__REWARP_LACKS(CUresult, cuMemMap, "the driver API")
__REWARP_LACKS(CUresult, cuMemAddressReserve, "the driver API")
__REWARP_LACKS(CUresult, cuPointerGetAttribute, "the driver API")
__REWARP_LACKS(CUresult, cuStreamCreate, "the driver API")
__REWARP_LACKS(CUresult, cuStreamDestroy, "the driver API")
__REWARP_LACKS(CUresult, cuStreamSynchronize, "the driver API")
__REWARP_LACKS(CUresult, cuEventCreate, "the driver API")
__REWARP_LACKS(CUresult, cuEventRecord, "the driver API")
__REWARP_LACKS(CUresult, cuEventSynchronize, "the driver API")
__REWARP_LACKS(CUresult, cuEventDestroy, "the driver API")
__REWARP_LACKS(CUresult, cuTensorMapEncodeTiled, "the driver API")

__REWARP_END_C
