#include "backend/cpu/lower/merge_blocks.h"

#include "ir/expand.h"

namespace rewarp::cpu {

using ir::Opcode;

void mergeBlocks(ir::Kernel& kernel, uint32_t width, uint32_t count) {
  expandOps(kernel, [&](ir::Builder& b, const ir::Op& op) -> ir::Value {
    if (op.immediate != 0) return {};
    const auto timesCount = [&] { return b.withConstant(Opcode::Mul, b.leaf(op.opcode, 0), count); };
    switch (op.opcode) {
      case Opcode::ThreadId: return b.withConstant(Opcode::URem, b.leaf(Opcode::ThreadId, 0), width);
      case Opcode::BlockId:
        return b.emit(Opcode::Add, {timesCount(), b.withConstant(Opcode::UDiv, b.leaf(Opcode::ThreadId, 0), width)});
      case Opcode::BlockDim: return b.constant(ir::Type::I32, width);
      case Opcode::GridDim: return timesCount();
      default: return {};
    }
  });
}

}  // namespace rewarp::cpu
