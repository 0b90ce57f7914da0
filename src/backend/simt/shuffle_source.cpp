#include "backend/simt/shuffle_source.h"

#include "ir/expand.h"
#include "ir/warp.h"

namespace rewarp::simt {

using ir::Opcode;
using ir::Value;

Value emitShuffleSource(ir::Builder& b, const ir::Op& shuffle) {
  constexpr uint32_t kLaneBits = ir::kWarpSize - 1;
  const Value lane = b.withConstant(Opcode::And, b.leaf(Opcode::ThreadId, 0), kLaneBits);
  const Value operand = b.withConstant(Opcode::And, shuffle.operands[2], kLaneBits);
  const Value withinBits = b.withConstant(Opcode::And, b.withConstant(Opcode::Sub, shuffle.operands[3], 1), kLaneBits);
  const Value first = b.emit(Opcode::And, {lane, b.withConstant(Opcode::Xor, withinBits, kLaneBits)});
  if (shuffle.opcode == Opcode::ShuffleIndex)
    return b.emit(Opcode::Or, {first, b.emit(Opcode::And, {operand, withinBits})});

  const bool up = shuffle.opcode == Opcode::ShuffleUp;
  const Opcode move = up ? Opcode::Sub : shuffle.opcode == Opcode::ShuffleDown ? Opcode::Add : Opcode::Xor;
  const Value source = b.emit(move, {lane, operand});
  const Value inRange = up ? b.emit(Opcode::SLe, {first, source})
                           : b.emit(Opcode::SLe, {source, b.emit(Opcode::Or, {first, withinBits})});
  return b.emit(Opcode::Select, {inRange, source, lane});
}

void resolveShuffles(ir::Kernel& kernel) {
  expandOps(kernel, [&](ir::Builder& b, const ir::Op& op) -> Value {
    if (!ir::isShuffle(op.opcode) || (kernel.constant(op.operands[2]) && kernel.constant(op.operands[3]))) return {};
    if (op.opcode == Opcode::ShuffleIndex && kernel.constant(op.operands[3]) == ir::kWarpSize) return {};
    return b.emit(Opcode::ShuffleIndex,
                  {op.operands[0], op.operands[1], emitShuffleSource(b, op), b.constant(ir::Type::I32, ir::kWarpSize)});
  });
}

}  // namespace rewarp::simt
