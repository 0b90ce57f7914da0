// Lets a kernel call Thrust with thrust::device, which then runs sequentially.
#pragma once

#include_next <thrust/system/cuda/detail/cdp_dispatch.h>

#ifdef __CUDA_ARCH__
namespace __rewarp {

struct AnyResult {
  template <class... Parts>
  AnyResult(const Parts&...) {}
};

}  // namespace __rewarp

// The device's pass must see the parallel branch, or it would lack that branch's kernels. Thrust puts it under
// `if (false)`, where Clang still refuses its calls of host functions; in a lambda that nothing calls, it does not.
#undef THRUST_CDP_DISPATCH
#define THRUST_CDP_DISPATCH(parallel, sequential)                                \
  (void)[&]()->::__rewarp::AnyResult { NV_IF_TARGET(NV_ANY_TARGET, parallel); }; \
  NV_IF_TARGET(NV_ANY_TARGET, sequential)
#endif
