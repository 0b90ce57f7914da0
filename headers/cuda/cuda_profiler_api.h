// There is no profiler to start or stop, and as in CUDA that is no error.
#pragma once

#include "driver_types.h"

__REWARP_BEGIN_C
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);
__REWARP_END_C
