#include "backend/cpu/codegen/lanes.h"

#include <llvm/Analysis/VectorUtils.h>

#include <bit>
#include <utility>

#include "backend/cpu/codegen/arithmetic.h"

namespace rewarp::cpu {

using ir::Opcode;
using llvm::Value;
using Kind = Shape::Kind;

Value* Lanes::remember(ir::Value value, int part, llvm::function_ref<Value*()> make) {
  if (std::exchange(rememberedIn_, f.b.GetInsertBlock()) != f.b.GetInsertBlock()) remembered_.clear();
  if (Value* known = remembered_.lookup({value.index, part})) return known;
  Value* made = make();
  return remembered_[{value.index, part}] = made;
}

const Variables& Lanes::homeOf(ir::Value value) {
  Variables& home = f.homeOf(value);
  if (!home.empty()) return home;
  const Shape shape = shapes.of(value);
  const ir::Type type = f.kernel.typeOf(value);
  const bool isScalar = shape.kind == Kind::Scalar;
  for (unsigned lane = 0; lane < gang.threads; lane += isScalar ? shape.span : gang.lanes) {
    home.push_back(f.newVariable(isScalar ? f.typeOf(type) : vectorType(type)));
  }
  return home;
}

void Lanes::define(ir::Value value, const Values& pieces) {
  for (const auto [piece, home] : llvm::zip_equal(pieces, homeOf(value))) f.b.CreateStore(piece, home);
}

void Lanes::compute(const ir::Op& pure) {
  if (pure.opcode == Opcode::Constant) return;
  const Shape shape = shapes.of(pure.result());
  Values pieces;
  if (shape.kind == Kind::Scalar) {
    for (unsigned first = 0; first < gang.threads; first += shape.span) pieces.push_back(computeScalar(pure, {first}));
  } else if (shape.kind == Kind::Vector) {
    for (unsigned index = 0; index < gang.vectors(); ++index) pieces.push_back(computeVector(pure, index));
  }
  if (!pieces.empty()) define(pure.result(), pieces);
}

Value* Lanes::scalar(ir::Value value, Lane lane) {
  const ir::Op* op = f.kernel.definition(value);
  if (op != nullptr && op->opcode == Opcode::Constant) return f.leaf(*op);
  const Shape shape = shapes.of(value);
  if (shape.kind == Kind::Scalar) return f.read(homeOf(value)[lane.first / shape.span]);
  const unsigned intoSpan = shape.exact ? lane.first % shape.span : 0;
  if (lane.offset == nullptr && intoSpan == 0) {
    // A column of a tile starts at zero in every row, which LLVM does not work out.
    const bool startsAtZero = shape.exact && std::cmp_less_equal(std::bit_width(f.ranges.of(value).high), shape.zeros);
    if (startsAtZero) return llvm::Constant::getNullValue(f.typeOf(f.kernel.typeOf(value)));
    return remember(value, ~static_cast<int>(lane.first), [&] { return computeScalar(*op, lane); });
  }
  if (!shape.exact) return computeScalar(*op, lane);
  Value* first = scalar(value, {lane.first - intoSpan});
  const bool isPointer = first->getType()->isPointerTy();
  Value* steps = f.b.getInt64(intoSpan);
  if (lane.offset != nullptr) steps = f.b.CreateAdd(f.b.CreateZExt(lane.offset, f.b.getInt64Ty()), steps);
  Value* distance = f.b.CreateMul(steps, f.b.getInt64(shape.stride));
  return isPointer ? f.b.CreatePtrAdd(first, distance)
                   : f.b.CreateAdd(first, f.b.CreateTrunc(distance, first->getType()));
}

Value* Lanes::computeScalar(const ir::Op& op, Lane lane) {
  if (op.opcode == Opcode::ThreadId) return firstThread_;
  if (op.operands.empty()) return f.leaf(op);
  Values operands;
  for (const ir::Value operand : op.operands) operands.push_back(scalar(operand, lane));
  return emitArithmetic(f, op, operands);
}

Value* Lanes::vector(ir::Value value, unsigned index) {
  const Shape shape = shapes.of(value);
  if (shape.kind == Kind::Vector) return f.read(homeOf(value)[index]);
  const unsigned first = index * gang.lanes;
  const ir::Type type = f.kernel.typeOf(value);
  if (shape.kind == Kind::Scalar) {
    Value* piece = scalar(value, {first});
    return f.b.CreateVectorSplat(
        gang.lanes, type == ir::Type::I1 ? f.b.CreateSExt(piece, vectorType(type)->getElementType()) : piece);
  }
  return remember(value, static_cast<int>(index), [&] {
    if (shape.kind == Kind::Predicate || !shape.exact) return computeVector(*f.kernel.definition(value), index);
    const unsigned intoSpan = first % shape.span;
    Value* base = scalar(value, {first - intoSpan});
    Value* steps = sequence(f.typeOf(ir::integerLike(type)), intoSpan * shape.stride, shape.stride);
    return type == ir::Type::Ptr ? f.b.CreatePtrAdd(base, steps)
                                 : f.b.CreateAdd(f.b.CreateVectorSplat(gang.lanes, base), steps);
  });
}

Value* Lanes::computeVector(const ir::Op& op, unsigned index) {
  const bool combinesMasks = op.opcode == Opcode::And || op.opcode == Opcode::Or || op.opcode == Opcode::Xor;
  const auto isMask = [&](ir::Value value) { return !combinesMasks && f.kernel.typeOf(value) == ir::Type::I1; };
  Values operands;
  for (const ir::Value operand : op.operands) {
    operands.push_back(isMask(operand) ? toCondition(vector(operand, index)) : vector(operand, index));
  }
  Value* result = emitArithmetic(f, op, operands);
  return isMask(op.result()) ? toMask(result) : result;
}

Values Lanes::vectors(ir::Value value) {
  Values all;
  for (unsigned index = 0; index < gang.vectors(); ++index) all.push_back(vector(value, index));
  return all;
}

Values Lanes::piecesFor(ir::Value receiver, ir::Value value) {
  return shapes.isUniform(receiver) ? Values{scalar(value)} : vectors(value);
}

llvm::FixedVectorType* Lanes::vectorType(ir::Type type) {
  if (type == ir::Type::I1 && !f.machine.hasMaskRegisters) type = ir::Type::I32;
  return llvm::FixedVectorType::get(f.typeOf(type), gang.lanes);
}

Value* Lanes::sequence(llvm::Type* integer, int64_t first, int64_t step) {
  llvm::SmallVector<llvm::Constant*> elements;
  for (unsigned lane = 0; lane < gang.lanes; ++lane) {
    elements.push_back(
        llvm::ConstantInt::get(integer, llvm::APInt(64, first + lane * step).trunc(integer->getIntegerBitWidth())));
  }
  return llvm::ConstantVector::get(elements);
}

Value* Lanes::toCondition(Value* mask) { return f.machine.hasMaskRegisters ? mask : f.b.CreateIsNeg(mask); }

Value* Lanes::toMask(Value* condition) { return f.b.CreateSExt(condition, vectorType(ir::Type::I1)); }

Mask Lanes::explicitMask(const Mask& mask) {
  return mask.empty() ? Mask(gang.vectors(), llvm::Constant::getAllOnesValue(vectorType(ir::Type::I1))) : mask;
}

Mask Lanes::where(const Mask& mask, ir::Value condition, bool truth) {
  Mask result = vectors(condition);
  for (unsigned i = 0; i < result.size(); ++i) {
    if (!truth) result[i] = f.b.CreateNot(result[i]);
    if (!mask.empty()) result[i] = f.b.CreateAnd(mask[i], result[i]);
  }
  return result;
}

Value* Lanes::any(const Mask& mask) { return f.b.CreateOrReduce(toCondition(f.b.CreateOr(explicitMask(mask)))); }

Value* Lanes::all(const Mask& mask) { return f.b.CreateAndReduce(toCondition(f.b.CreateAnd(explicitMask(mask)))); }

Value* Lanes::bits(const Mask& mask) {
  const unsigned width = std::max(64U, gang.threads);
  if (mask.empty()) return f.b.getInt(llvm::APInt::getLowBitsSet(width, gang.threads));
  Value* result = f.b.getIntN(width, 0);
  for (unsigned i = 0; i < mask.size(); ++i) {
    Value* part = f.b.CreateZExt(f.b.CreateBitCast(toCondition(mask[i]), f.b.getIntNTy(gang.lanes)), result->getType());
    result = f.b.CreateOr(f.b.CreateShl(part, i * gang.lanes), result);
  }
  return result;
}

Value* Lanes::lowestOf(Value* bits) {
  return f.b.CreateZExtOrTrunc(f.b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, f.b.getFalse()),
                               f.b.getInt64Ty());
}

Value* Lanes::spill(const Values& vectors, unsigned buffer) {
  for (unsigned i = 0; i < vectors.size(); ++i) {
    f.b.CreateAlignedStore(vectors[i], f.b.CreateConstGEP1_32(vectors[i]->getType(), f.laneBuffer(buffer), i),
                           llvm::Align(1));
  }
  return f.laneBuffer(buffer);
}

Values Lanes::reload(ir::Type type, unsigned buffer) {
  Values result;
  for (unsigned i = 0; i < gang.vectors(); ++i) {
    Value* address = f.b.CreateConstGEP1_32(vectorType(type), f.laneBuffer(buffer), i);
    result.push_back(f.b.CreateAlignedLoad(vectorType(type), address, llvm::Align(1)));
  }
  return result;
}

Values Lanes::forEachLane(const Mask& mask, const ir::Op& op, llvm::function_ref<Value*(const Values&)> body) {
  llvm::IRBuilder<>& b = f.b;
  Values operands;
  for (const ir::Value operand : op.operands) {
    operands.push_back(shapes.isUniform(operand) ? scalar(operand) : spill(vectors(operand), operands.size() + 1));
  }
  if (gang.threads == 1) return {body(operands)};

  const bool wanted = !op.results.empty() && f.isUsed(op.result());
  const ir::Type resultType = op.results.empty() ? ir::Type::I32 : f.kernel.typeOf(op.result());
  const Values zeros(gang.vectors(), llvm::Constant::getNullValue(vectorType(resultType)));
  if (wanted && !mask.empty()) spill(zeros, 0);
  const auto runLane = [&](Value* lane) {
    for (size_t i = 0; i < operands.size(); ++i) {
      llvm::Type* type = f.typeOf(f.kernel.typeOf(op.operands[i]));
      if (!shapes.isUniform(op.operands[i])) operands[i] = b.CreateLoad(type, b.CreateGEP(type, operands[i], lane));
    }
    Value* result = body(operands);
    if (wanted) b.CreateStore(result, b.CreateGEP(result->getType(), f.laneBuffer(0), lane));
  };

  if (mask.empty()) {
    f.countedLoop(b.getInt64(0), b.getInt64(gang.threads), 1, runLane);
  } else {
    Value* active = bits(mask);
    llvm::AllocaInst* remaining = f.newVariable(active->getType());
    b.CreateStore(active, remaining);
    llvm::BasicBlock* loop = f.newBlock("lane");
    llvm::BasicBlock* after = f.newBlock("lane.end");
    b.CreateBr(loop);
    b.SetInsertPoint(loop);
    Value* now = f.read(remaining);
    Value* rest = b.CreateAnd(now, b.CreateSub(now, llvm::ConstantInt::get(now->getType(), 1)));
    b.CreateStore(rest, remaining);
    runLane(lowestOf(now));
    b.CreateCondBr(b.CreateIsNull(rest), after, loop);
    b.SetInsertPoint(after);
  }
  return wanted ? reload(resultType, 0) : zeros;
}

}  // namespace rewarp::cpu
