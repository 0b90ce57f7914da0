#pragma once

#include <cstddef>
#include <type_traits>

// The library exports what these declare, and nothing else.
#pragma GCC visibility push(default)
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <detail/framework.h>
#pragma GCC visibility pop
