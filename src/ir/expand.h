#pragma once

#include <utility>

#include "ir/builder.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::ir {

/// Offers each op to `expand(builder, op)`, which appends the ops that replace it and returns their result, or appends
/// nothing and returns no value to keep it.
template <typename Expand>
void expandOps(Kernel& kernel, const Expand& expand) {
  ValueMap replacements;
  walkRegions(kernel, kernel.body, [&](Region& region) {
    for (const OpId id : std::exchange(region.ops, {})) {
      Builder builder(kernel, region.ops, kernel[id].location);
      if (const Value value = expand(builder, kernel[id])) {
        replacements[kernel[id].result()] = value;
      } else {
        builder.append(id);
      }
    }
  });
  replaceUses(kernel, kernel.body, replacements);
}

}  // namespace rewarp::ir
