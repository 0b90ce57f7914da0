// The driver API's header. Most files include it from habit or for CUDA_VERSION; its functions are not declared.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12040

using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st*;
using CUmodule = struct CUmod_st*;
using CUfunction = struct CUfunc_st*;
using CUstream = struct CUstream_st*;
using CUevent = struct CUevent_st*;
