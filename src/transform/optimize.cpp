#include "transform/optimize.h"

#include "ir/walk.h"

namespace rewarp::transform {

using namespace ir;

void optimize(Kernel& kernel, std::optional<Dim3> block) {
  if (block) specializeBlock(kernel, *block);
}

void specializeBlock(Kernel& kernel, Dim3 block) {
  walk(kernel, kernel.body, [&](OpId id) {
    Op& op = kernel[id];
    if (op.opcode == Opcode::BlockDim || (op.opcode == Opcode::ThreadId && block[op.immediate] == 1)) {
      op.immediate = op.opcode == Opcode::BlockDim ? block[op.immediate] : 0;
      op.opcode = Opcode::Constant;
    }
  });
}

}  // namespace rewarp::transform
