#include "transform/convert_ifs.h"

#include <utility>

#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

/// Both arms and the selects, in ops.
constexpr size_t kMaxCost = 16;

bool isWorthConverting(const Kernel& kernel, OpId id) {
  if (kernel[id].opcode != Opcode::If) return false;
  size_t cost = kernel[id].results.size();
  for (const Region& arm : kernel[id].regions) {
    for (const OpId inner : arm.ops) {
      const Op& op = kernel[inner];
      if (op.target == id) continue;
      if (!isCheap(kernel, op)) return false;
      cost += !op.operands.empty();
    }
  }
  return cost <= kMaxCost;
}

}  // namespace

bool convertIfs(Kernel& kernel) {
  bool changed = false;
  ValueMap replacements;
  walkRegions(kernel, kernel.body, [&](Region& region) {
    Builder out(kernel, region.ops);
    for (const OpId id : std::exchange(region.ops, {})) {
      if (!isWorthConverting(kernel, id)) {
        out.append(id);
        continue;
      }
      const Op& op = kernel[id];
      for (const Region& arm : op.regions) region.ops.insert(region.ops.end(), arm.ops.begin(), arm.ops.end() - 1);
      const std::vector<Value>& yes = kernel[op.regions[0].ops.back()].operands;
      const std::vector<Value>& no = kernel[op.regions[1].ops.back()].operands;
      out.location = op.location;
      for (size_t i = 0; i < op.results.size(); ++i) {
        replacements[op.results[i]] = out.emit(Opcode::Select, {op.operands[0], yes[i], no[i]});
      }
      changed = true;
    }
  });
  replaceUses(kernel, kernel.body, replacements);
  return changed;
}

}  // namespace rewarp::transform
