#pragma once

#include <utility>

#include "ir/builder.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::cpu {

/// Offers each op to `expand(builder, op)`, which appends the ops that replace it and returns their result, or appends
/// nothing and returns no value to keep it.
template <typename Expand>
void expandOps(ir::Kernel& kernel, const Expand& expand) {
  ir::ValueMap replacements;
  ir::walkRegions(kernel, kernel.body, [&](ir::Region& region) {
    for (const ir::OpId id : std::exchange(region.ops, {})) {
      ir::Builder builder(kernel, region.ops, kernel[id].location);
      if (const ir::Value value = expand(builder, kernel[id])) {
        replacements[kernel[id].result()] = value;
      } else {
        builder.append(id);
      }
    }
  });
  ir::replaceUses(kernel, kernel.body, replacements);
}

}  // namespace rewarp::cpu
