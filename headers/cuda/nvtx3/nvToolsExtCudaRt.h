// NVTX's names for the runtime's objects, which only a profiler would show.
#pragma once

#include "../driver_types.h"
#include "nvToolsExt.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static inline void nvtxNameCudaDeviceA(int device, const char* name) {}
static inline void nvtxNameCudaStreamA(cudaStream_t stream, const char* name) {}
static inline void nvtxNameCudaEventA(cudaEvent_t event, const char* name) {}

#pragma GCC diagnostic pop

#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA
