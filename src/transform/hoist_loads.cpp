#include "transform/hoist_loads.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analysis/provenance.h"
#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

/// Takes the invariant ops from the head of a loop's body, up to the last load among them.
std::vector<OpId> takeInvariantHead(Kernel& kernel, const analysis::Provenance& provenance, Region& body) {
  std::unordered_set<Value> changing(body.parameters.begin(), body.parameters.end());
  std::vector<OpId> invariant;
  size_t needed = 0;
  for (const OpId id : body.ops) {
    const Op& op = kernel[id];
    const bool isLoad = op.opcode == Opcode::Load && isPlainAccess(op);
    if (!isLoad && !op.has(Pure)) break;
    const auto overwrites = [&](const Op& other) { return mayChange(provenance, other, op.operands[0]); };
    if (std::ranges::any_of(op.operands, [&](Value value) { return changing.contains(value); }) ||
        (isLoad && anyOp(kernel, body, overwrites))) {
      changing.insert(op.result());
      continue;
    }
    invariant.push_back(id);
    if (isLoad) needed = invariant.size();
  }
  invariant.resize(needed);
  const std::unordered_set<OpId> taken(invariant.begin(), invariant.end());
  std::erase_if(body.ops, [&](OpId id) { return taken.contains(id); });
  return invariant;
}

}  // namespace

bool hoistLoads(Kernel& kernel) {
  const analysis::Provenance provenance(kernel);
  bool changed = false;
  walkRegions(kernel, kernel.body, [&](Region& region) {
    for (const OpId id : std::exchange(region.ops, {})) {
      if (kernel[id].opcode == Opcode::Loop) {
        const std::vector<OpId> head = takeInvariantHead(kernel, provenance, kernel[id].regions[0]);
        region.ops.insert(region.ops.end(), head.begin(), head.end());
        changed |= !head.empty();
      }
      region.ops.push_back(id);
    }
  });
  return changed;
}

}  // namespace rewarp::transform
