#include "backend/cpu/codegen/warp_ops.h"

#include "backend/cpu/codegen/pick_lanes.h"
#include "backend/simt/lane_pattern.h"
#include "ir/warp.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using llvm::Value;

Value* laneBits(Lanes& lanes, const Mask& mask) {
  return lanes.f.b.CreateTrunc(lanes.bits(mask), lanes.f.b.getInt32Ty());
}

Values ballot(Lanes& lanes, const ir::Op& op, const Mask& mask) {
  llvm::IRBuilder<>& b = lanes.f.b;
  Value* votes = laneBits(lanes, lanes.where(mask, op.operands[1], true));
  if (!lanes.shapes.isUniform(op.result())) votes = b.CreateVectorSplat(lanes.gang.lanes, votes);
  Values result = lanes.piecesFor(op.result(), op.operands[0]);
  for (Value*& members : result) members = b.CreateAnd(members, votes);
  return result;
}

/// Each turn takes the first lane that has no answer yet, and answers all that equal it.
Values matchAny(Lanes& lanes, const ir::Op& op, const Mask& mask) {
  Function& f = lanes.f;
  llvm::IRBuilder<>& b = f.b;
  const Values values = lanes.vectors(op.operands[1]);
  llvm::Type* type = values[0]->getType()->getScalarType();
  Value* buffer = lanes.spill(values, 1);
  lanes.spill(Values(values.size(), llvm::Constant::getNullValue(lanes.vectorType(ir::Type::I32))), 0);
  Value* active = laneBits(lanes, mask);
  llvm::AllocaInst* unanswered = f.newVariable(b.getInt32Ty());
  b.CreateStore(active, unanswered);

  llvm::BasicBlock* loop = f.newBlock("match");
  llvm::BasicBlock* after = f.newBlock("match.end");
  b.CreateBr(loop);
  b.SetInsertPoint(loop);
  Value* lane = b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, f.read(unanswered), b.getFalse());
  Value* wanted = b.CreateVectorSplat(lanes.gang.lanes, b.CreateLoad(type, b.CreateGEP(type, buffer, lane)));
  Mask equal;
  for (Value* vector : values) equal.push_back(lanes.toMask(b.CreateICmpEQ(vector, wanted)));
  Value* peers = b.CreateAnd(laneBits(lanes, equal), active);
  Values answers = lanes.reload(ir::Type::I32, 0);
  for (unsigned i = 0; i < answers.size(); ++i) {
    answers[i] = b.CreateSelect(lanes.toCondition(equal[i]), b.CreateVectorSplat(lanes.gang.lanes, peers), answers[i]);
  }
  lanes.spill(answers, 0);
  Value* rest = b.CreateAnd(f.read(unanswered), b.CreateNot(peers));
  b.CreateStore(rest, unanswered);
  b.CreateCondBr(b.CreateIsNull(rest), after, loop);

  b.SetInsertPoint(after);
  for (unsigned i = 0; i < answers.size(); ++i) answers[i] = b.CreateAnd(answers[i], lanes.vector(op.operands[0], i));
  return answers;
}

/// A lane that takes no part gives zero. CUDA promises nothing there, but released reductions count on it.
Values offeredBy(Lanes& lanes, ir::Value value, const Mask& mask) {
  Values vectors = lanes.vectors(value);
  for (size_t i = 0; i < mask.size(); ++i) {
    Value* zero = llvm::Constant::getNullValue(vectors[i]->getType());
    vectors[i] = lanes.f.b.CreateSelect(lanes.toCondition(mask[i]), vectors[i], zero);
  }
  return vectors;
}

Values permute(Lanes& lanes, const ir::Op& op, const Values& offered, uint32_t operand, uint32_t width) {
  llvm::SmallVector<unsigned, ir::kWarpSize> sources;
  for (unsigned lane = 0; lane < ir::kWarpSize; ++lane)
    sources.push_back(ir::shuffleSource(op.opcode, lane, operand, width));
  return pickLanes(lanes.f.b, offered, sources);
}

Values shuffle(Lanes& lanes, const ir::Op& op, const Mask& mask) {
  llvm::IRBuilder<>& b = lanes.f.b;
  const ir::Value value = op.operands[1];
  if (mask.empty() && lanes.shapes.isUniform(value)) return lanes.piecesFor(op.result(), value);
  const Values offered = offeredBy(lanes, value, mask);
  const bool broadcasts = lanes.shapes.isUniform(op.result());
  if (const std::optional<uint64_t> operand = lanes.f.kernel.constant(op.operands[2])) {
    const Values permuted = permute(lanes, op, offered, *operand, *lanes.f.kernel.constant(op.operands[3]));
    return broadcasts ? Values{b.CreateExtractElement(permuted[0], uint64_t{0})} : permuted;
  }

  // resolveShuffles leaves only a source lane for each lane.
  if (!broadcasts) {
    const auto pattern = simt::findLanePattern(lanes.f.kernel, op.operands[2], lanes.f.variant.threads());
    if (pattern) return pickLanes(b, offered, *pattern);
  }
  const ir::Type type = lanes.f.kernel.typeOf(value);
  Value* buffer = lanes.spill(offered, 0);
  Values result = lanes.piecesFor(op.result(), op.operands[2]);
  for (Value*& piece : result) {
    Value* address = b.CreateGEP(lanes.f.typeOf(type), buffer, b.CreateAnd(piece, ir::kWarpSize - 1));
    piece = broadcasts ? static_cast<Value*>(b.CreateLoad(lanes.f.typeOf(type), address))
                       : b.CreateMaskedGather(lanes.vectorType(type), address, llvm::Align(ir::sizeOf(type)));
  }
  return result;
}

}  // namespace

void emitWarpOp(Lanes& lanes, const ir::Op& op, const Mask& mask) {
  switch (op.opcode) {
    case Opcode::SyncWarp: return;
    case Opcode::ActiveMask: return lanes.define(op.result(), {laneBits(lanes, mask)});
    case Opcode::Ballot: return lanes.define(op.result(), ballot(lanes, op, mask));
    case Opcode::MatchAny: return lanes.define(op.result(), matchAny(lanes, op, mask));
    default: return lanes.define(op.result(), shuffle(lanes, op, mask));
  }
}

}  // namespace rewarp::cpu
