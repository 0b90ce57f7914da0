#pragma once

#include <optional>
#include <string_view>

#include "intent/plan/shape.h"
#include "ir/kernel.h"

/// Guesses that decide when to try a proof. A wrong one costs time, and never changes what is proved.
namespace rewarp::substitute {

/// Why no launch of this kernel is worth a proof; empty if one may be.
std::string_view whyNeverReplaced(const ir::Kernel& kernel);

/// Whether it has a loop that multiplies floats.
bool mayContract(const ir::Kernel& kernel);

struct Work {
  double products = 0;    ///< Of two different loaded values, in the whole launch.
  double opsOfBlock = 0;  ///< What a proof for one shape interprets, at the least.
  bool isWhole = true;    ///< Otherwise the thread goes on, and both are too low.
};

/// Follows the first thread without touching memory, for a bounded number of ops, and takes the others to be like it.
Work estimateWork(const ir::Kernel& kernel, const intent::Shape& shape);

}  // namespace rewarp::substitute
