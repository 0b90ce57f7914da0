#pragma once

#include <optional>
#include <utility>

#include "ir/builder.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::ir {

/// Offers each op to `expand(builder, op)`, which appends the ops that replace it and returns their result. If it
/// returns no value, the op stays, after whatever was appended. To replace ops that have no result, it returns an
/// optional instead: none keeps the op, and one that holds no value drops it.
template <typename Expand>
void expandOps(Kernel& kernel, const Expand& expand) {
  ValueMap replacements;
  walkRegions(kernel, kernel.body, [&](Region& region) {
    for (const OpId id : std::exchange(region.ops, {})) {
      Builder builder(kernel, region.ops, kernel[id].location);
      const auto outcome = expand(builder, kernel[id]);
      if (!outcome) {
        builder.append(id);
      } else if (const Value value = *std::optional<Value>(outcome)) {
        replacements[kernel[id].result()] = value;
      }
    }
  });
  replaceUses(kernel, kernel.body, replacements);
}

}  // namespace rewarp::ir
