#include "backend/cpu/lower/separate_prefetches.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "backend/cpu/lower/choose_gang.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using ir::OpId;

/// The new loop repeats every pure op that needs no other kind; those that no prefetch uses are dead.
void separate(ir::Kernel& kernel, OpId loop, std::vector<OpId>& before) {
  ir::Builder outside(kernel, before, kernel[loop].location);
  const OpId ahead =
      outside.append({.opcode = Opcode::Threads, .operands = kernel[loop].operands, .regions = {{}}}, {});
  ir::Builder inside = outside.inside(ahead);
  ir::Cloner cloner;
  std::unordered_set<ir::Value> left;
  std::vector<OpId>& ops = kernel[loop].regions[0].ops;
  for (const OpId id : std::exchange(ops, {})) {
    const ir::Op& op = kernel[id];
    const bool prefetches = op.opcode == Opcode::Prefetch;
    const bool copies = (prefetches || op.has(ir::Pure)) &&
                        std::ranges::none_of(op.operands, [&](ir::Value operand) { return left.contains(operand); });
    if (copies) cloner.clone(inside, id);
    if (!copies) left.insert(op.results.begin(), op.results.end());
    if (!prefetches) ops.push_back(id);
  }
  inside.breakFrom(ahead);
}

}  // namespace

void separatePrefetches(ir::Kernel& kernel, uint32_t threads, const Machine& machine) {
  const analysis::Ranges ranges(kernel, Dim3{threads});
  const analysis::Provenance provenance(kernel);
  std::unordered_set<OpId> scalar;
  ir::walk(kernel, kernel.body, [&](OpId id) {
    const auto prefetches = [&](OpId nested) { return kernel[nested].opcode == Opcode::Prefetch; };
    if (kernel[id].opcode == Opcode::Threads && std::ranges::any_of(kernel[id].regions[0].ops, prefetches) &&
        chooseGang(kernel, kernel[id], machine, ranges, provenance, false).gang.threads == 1) {
      scalar.insert(id);
    }
  });
  ir::walkRegions(kernel, kernel.body, [&](ir::Region& region) {
    for (const OpId id : std::exchange(region.ops, {})) {
      if (scalar.contains(id)) separate(kernel, id, region.ops);
      region.ops.push_back(id);
    }
  });
}

}  // namespace rewarp::cpu
