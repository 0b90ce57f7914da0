#include "backend/simt/linearize_threads.h"

#include "ir/builder.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transform/optimize.h"

namespace rewarp::simt {

using ir::Opcode;

void linearizeThreads(ir::Kernel& kernel, Dim3 block, bool smallGrid) {
  transform::specializeBlock(kernel, block);
  std::vector<ir::OpId> prologue;
  ir::Builder b(kernel, prologue);
  const ir::Value linear = b.leaf(Opcode::ThreadId, 0);
  const ir::Value row = b.withConstant(Opcode::UDiv, linear, block.x);
  const ir::Value coordinates[] = {block.count() == block.x ? linear : b.withConstant(Opcode::URem, linear, block.x),
                                   block.z == 1 ? row : b.withConstant(Opcode::URem, row, block.y),
                                   b.withConstant(Opcode::UDiv, row, block.y)};
  const uint64_t mostBlocks = smallGrid ? INT32_MAX / block.count() : INT32_MAX;
  const ir::Value blockX = b.withConstant(Opcode::UMin, b.leaf(Opcode::BlockId, 0), mostBlocks - 1);

  ir::ValueMap replacements;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    if (op.opcode == Opcode::ThreadId) {
      replacements[op.result()] = coordinates[op.immediate];
    } else if (op.opcode == Opcode::BlockId && op.immediate == 0) {
      replacements[op.result()] = blockX;
    }
  });
  ir::replaceUses(kernel, kernel.body, replacements);
  kernel.body.ops.insert(kernel.body.ops.begin(), prologue.begin(), prologue.end());
}

}  // namespace rewarp::simt
