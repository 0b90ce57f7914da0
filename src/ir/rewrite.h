#pragma once

#include <unordered_map>

#include "ir/builder.h"
#include "ir/kernel.h"

namespace rewarp::ir {

using ValueMap = std::unordered_map<Value, Value>;

/// Replaces operands throughout `region`. A replacement may itself have one.
void replaceUses(Kernel& kernel, const Region& region, const ValueMap& replacements);

/// Copies ops within a kernel. The copies use the copies of values and jump to the copies of constructs; whatever is
/// not in the maps stays as it is.
struct Cloner {
  ValueMap values;
  std::unordered_map<OpId, OpId> targets;

  Value operator[](Value value) const;

  /// Appends a deep copy of `id`, which keeps its location.
  OpId clone(Builder& into, OpId id);
};

}  // namespace rewarp::ir
