#pragma once

// Without the C++ overloads, so that each call's name stands for one function.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

namespace rewarp::cudart {

/// `handle`, or for null what the call in progress means by it: cudaStreamPerThread if its caller was compiled with
/// `--default-stream per-thread`, and otherwise cudaStreamLegacy.
cudaStream_t resolveNull(cudaStream_t handle);

}  // namespace rewarp::cudart
