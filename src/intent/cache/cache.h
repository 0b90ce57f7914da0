#pragma once

#include <cstdint>

#include "intent/prove/prover.h"
#include "support/hash.h"

namespace rewarp::intent {

/// What becomes of a proof that runs out of its budget.
enum class Unfinished : uint8_t {
  TryAgain,  ///< A machine that is less busy may finish it.
  Remember,  ///< Until a caller has twice the time.
};

/// `recognize`, through the cache on disk. `key` must tell the kernel and its launch from all others, but for the sizes
/// of the tensors.
Recognition recognizeOnce(Hasher key, const ir::Kernel& kernel, const Shape& shape, const Budget& budget,
                          Unfinished unfinished);

}  // namespace rewarp::intent
