// What the host's side calls in place of a function that is declared under __CUDA_ARCH__. Host code cannot call it.
#pragma once

template <typename... Arguments>
__device__ int __rewarp_declared_only_for_device(Arguments&&...);
