#include "analysis/jumps.h"

#include <unordered_set>

#include "ir/walk.h"

namespace rewarp::analysis {

bool jumpsOut(const ir::Kernel& kernel, ir::OpId id) {
  std::unordered_set<ir::OpId> constructs;
  bool found = false;
  ir::walk(kernel, id, [&](ir::OpId nested) {
    const ir::Op& op = kernel[nested];
    if (op.has(ir::Construct)) constructs.insert(nested);
    found |= op.target && !constructs.contains(op.target);
  });
  return found;
}

bool escapes(const ir::Kernel& kernel, ir::OpId id) {
  return jumpsOut(kernel, id) || ir::anyOp(kernel, id, [](const ir::Op& op) { return op.opcode == ir::Opcode::Exit; });
}

}  // namespace rewarp::analysis
