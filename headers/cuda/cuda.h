// The driver API's header. Most files include it from habit or for CUDA_VERSION; its functions are not declared.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12040

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st* CUcontext;
typedef struct CUmod_st* CUmodule;
typedef struct CUfunc_st* CUfunction;
typedef struct CUstream_st* CUstream;
typedef struct CUevent_st* CUevent;
