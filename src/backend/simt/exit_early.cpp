#include "backend/simt/exit_early.h"

#include <utility>

#include "ir/builder.h"
#include "ir/walk.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;

void exitInsteadOfEnding(ir::Kernel& kernel, ir::Region& region) {
  if (region.ops.size() < 2 || kernel[region.ops.back()].opcode != Opcode::Exit) return;
  const ir::OpId last = region.ops[region.ops.size() - 2];
  if (!kernel[last].has(ir::Construct) || !ir::anyOpHas(kernel, last, ir::BlockWide)) return;
  ir::walk(kernel, last, [&](ir::OpId id) {
    ir::Op& op = kernel[id];
    if (op.opcode == Opcode::Break && op.target == last) op = {.opcode = Opcode::Exit, .location = op.location};
  });
  for (ir::Region& nested : kernel[last].regions) exitInsteadOfEnding(kernel, nested);
}

/// An `if` that nothing leaves by its end may as well be followed by its arm that has the barriers.
void unnestBarrierArm(ir::Kernel& kernel, ir::Region& region) {
  if (region.ops.size() < 2) return;
  const ir::OpId id = region.ops[region.ops.size() - 2];
  ir::Op& branch = kernel[id];
  if (branch.opcode != Opcode::If || ir::anyOp(kernel, id, [&](const ir::Op& op) { return op.target == id; })) return;
  const bool inFirst = ir::anyOpHas(kernel, branch.regions[0], ir::BlockWide);
  if (inFirst == ir::anyOpHas(kernel, branch.regions[1], ir::BlockWide)) return;

  std::vector<ir::OpId>& arm = branch.regions[inFirst ? 0 : 1].ops;
  region.ops.pop_back();
  for (const ir::OpId op : std::exchange(arm, {})) region.ops.push_back(op);
  while (!branch.results.empty()) kernel.removeResult(id, 0);
  ir::Builder(kernel, arm, branch.location).breakFrom(id);
}

}  // namespace

void exitEarly(ir::Kernel& kernel) {
  exitInsteadOfEnding(kernel, kernel.body);
  ir::walkRegions(kernel, kernel.body, [&](ir::Region& region) { unnestBarrierArm(kernel, region); });
}

}  // namespace rewarp::simt
