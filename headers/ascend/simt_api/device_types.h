// What the vendor's compiler gives SIMT code: the built-in variables, shared memory and launches with four slots.
#pragma once

#include "model_threads.h"

// Blocks run one after another, so one copy of each array serves them all. The section tells the model where they are.
#undef __ubuf__
#define __ubuf__ static __attribute__((used, section("ascend_ubuf")))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(threads)

#define threadIdx (::ascend_model::simt::running().threadIndex)
#define blockIdx (::ascend_model::simt::running().blockIndex)
#define blockDim (::ascend_model::simt::running().block)
#define gridDim (::ascend_model::simt::running().grid)

inline constexpr int32_t warpSize = 32;

// The chip has no double. This finds the constant that lacks its `f`.
#pragma clang diagnostic error "-Wdouble-promotion"

namespace ascend_model {

struct SimtLaunch {
  simt::Grid slots;

  template <typename... Arguments>
  auto operator()(const Arguments&... arguments) const {
    static_assert(!(simt::kHoldsDouble<Arguments> || ...), "the Ascend 950 has no double");
    return Launch<simt::Grid>{slots}(arguments...);
  }
};

inline SimtLaunch configure(dim3 grid, dim3 block, size_t dynamicBytes, void* stream) {
  return {{grid, block, dynamicBytes, stream}};
}

}  // namespace ascend_model
