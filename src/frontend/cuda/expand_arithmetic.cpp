#include "frontend/cuda/expand_arithmetic.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>

#include "frontend/cuda/builtins.h"

namespace rewarp::frontend {
namespace {

using llvm::APInt;
using llvm::Instruction;
using llvm::Value;
using Builder = llvm::IRBuilder<>;
namespace Intrinsic = llvm::Intrinsic;

unsigned widthOf(const Value* value) { return value->getType()->getScalarSizeInBits(); }
Value* like(const Value* value, const APInt& bits) { return llvm::ConstantInt::get(value->getType(), bits); }
Value* like(const Value* value, uint64_t bits) { return llvm::ConstantInt::get(value->getType(), bits); }

/// The wrapped result, and whether it differs from the exact one.
std::pair<Value*, Value*> checked(Builder& builder, const llvm::BinaryOpIntrinsic& call) {
  llvm::Type* wide = call.getLHS()->getType()->getWithNewBitWidth(2 * widthOf(call.getLHS()));
  const auto widen = [&](Value* value) { return builder.CreateIntCast(value, wide, call.isSigned()); };
  Value* left = widen(call.getLHS());
  Value* exact = builder.CreateBinOp(call.getBinaryOp(), left, widen(call.getRHS()));
  Value* wrapped = builder.CreateBinOp(call.getBinaryOp(), call.getLHS(), call.getRHS());
  return {wrapped, builder.CreateICmpNE(widen(wrapped), exact)};
}

Value* withOverflow(Builder& builder, const llvm::WithOverflowInst& call) {
  const auto [wrapped, overflows] = checked(builder, call);
  Value* pair = builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), wrapped, 0);
  return builder.CreateInsertValue(pair, overflows, 1);
}

Value* saturating(Builder& builder, const llvm::SaturatingInst& call) {
  const auto [wrapped, overflows] = checked(builder, call);
  const unsigned width = widthOf(wrapped);
  Value* limit = like(wrapped, call.getBinaryOp() == Instruction::Add ? APInt::getAllOnes(width) : APInt(width, 0));
  if (call.isSigned()) {
    limit = builder.CreateXor(builder.CreateAShr(wrapped, width - 1), like(wrapped, APInt::getSignMask(width)));
  }
  return builder.CreateSelect(overflows, limit, wrapped);
}

Value* funnelShift(Builder& builder, Value* high, Value* low, Value* amount, bool isLeft) {
  const unsigned width = widthOf(high);
  Value* shift = builder.CreateURem(amount, like(amount, width));
  Value* rest = builder.CreateSub(like(amount, width - 1), shift);
  Value* upper = isLeft ? builder.CreateShl(high, shift) : builder.CreateShl(builder.CreateShl(high, 1), rest);
  Value* lower = isLeft ? builder.CreateLShr(builder.CreateLShr(low, 1), rest) : builder.CreateLShr(low, shift);
  return builder.CreateOr(upper, lower);
}

Value* swapBytes(Builder& builder, Value* value) {
  Value* swapped = like(value, 0);
  for (unsigned bit = 0; bit < widthOf(value); bit += 8) {
    Value* byte = builder.CreateAnd(builder.CreateLShr(value, bit), 0xff);
    swapped = builder.CreateOr(builder.CreateShl(byte, widthOf(value) - 8 - bit), swapped);
  }
  return swapped;
}

Value* isInClass(Builder& builder, Value* value, llvm::FPClassTest test) {
  if (test == llvm::fcNan) return builder.CreateFCmpUNE(value, value);

  const unsigned width = widthOf(value);
  const llvm::fltSemantics& format = value->getType()->getScalarType()->getFltSemantics();
  const APInt normal = llvm::APFloat::getSmallestNormalized(format).bitcastToAPInt();
  const APInt infinity = llvm::APFloat::getInf(format).bitcastToAPInt();
  const APInt quiet = llvm::APFloat::getQNaN(format).bitcastToAPInt();
  const APInt sign = APInt::getSignMask(width);
  // Each class is a range of magnitudes, up to the start of the next.
  const std::pair<llvm::FPClassTest, APInt> starts[] = {{llvm::fcZero, APInt(width, 0)},
                                                        {llvm::fcSubnormal, APInt(width, 1)},
                                                        {llvm::fcNormal, normal},
                                                        {llvm::fcInf, infinity},
                                                        {llvm::fcSNan, infinity + 1},
                                                        {llvm::fcQNan, quiet},
                                                        {llvm::fcNone, sign}};

  Value* bits = builder.CreateBitCast(value, value->getType()->getWithNewType(builder.getIntNTy(width)));
  Value* result = llvm::ConstantInt::getFalse(bits->getType()->getWithNewBitWidth(1));
  for (const auto* range = starts; range->first != llvm::fcNone; ++range) {
    const llvm::FPClassTest wanted = test & range->first;
    if (wanted == llvm::fcNone) continue;
    Value* key = wanted == range->first                        ? builder.CreateAnd(bits, ~sign)
                 : (wanted & llvm::fcNegative) != llvm::fcNone ? builder.CreateXor(bits, sign)
                                                               : bits;
    Value* distance = builder.CreateSub(key, like(bits, range->second));
    result = builder.CreateOr(builder.CreateICmpULT(distance, like(bits, range[1].second - range->second)), result);
  }
  return result;
}

/// Null for an intrinsic that stays.
Value* expand(llvm::IntrinsicInst& call) {
  Builder builder(&call);
  if (const auto* overflow = llvm::dyn_cast<llvm::WithOverflowInst>(&call)) return withOverflow(builder, *overflow);
  if (const auto* saturate = llvm::dyn_cast<llvm::SaturatingInst>(&call)) return saturating(builder, *saturate);

  Value* first = call.arg_empty() ? nullptr : call.getArgOperand(0);
  switch (const Intrinsic::ID id = call.getIntrinsicID()) {
    case Intrinsic::expect:
    case Intrinsic::expect_with_probability:
    case Intrinsic::arithmetic_fence:
    case Intrinsic::canonicalize:
    case Intrinsic::launder_invariant_group: return first;
    case Intrinsic::is_constant: return builder.getFalse();
    case Intrinsic::objectsize:
      return llvm::ConstantInt::getSigned(call.getType(),
                                          llvm::cast<llvm::Constant>(call.getArgOperand(1))->isOneValue() - 1);
    case Intrinsic::abs: return builder.CreateSelect(builder.CreateIsNeg(first), builder.CreateNeg(first), first);
    case Intrinsic::bswap: return swapBytes(builder, first);
    case Intrinsic::fshl:
    case Intrinsic::fshr:
      return funnelShift(builder, first, call.getArgOperand(1), call.getArgOperand(2), id == Intrinsic::fshl);
    case Intrinsic::is_fpclass: {
      const uint64_t test = llvm::cast<llvm::ConstantInt>(call.getArgOperand(1))->getZExtValue();
      return isInClass(builder, first, static_cast<llvm::FPClassTest>(test));
    }
    case Intrinsic::lrint:
    case Intrinsic::llrint:
      return builder.CreateFPToSI(builder.CreateUnaryIntrinsic(Intrinsic::rint, first), call.getType());
    case Intrinsic::lround:
    case Intrinsic::llround:
      return builder.CreateFPToSI(builder.CreateUnaryIntrinsic(Intrinsic::round, first), call.getType());
    case Intrinsic::powi:
      return builder.CreateBinaryIntrinsic(Intrinsic::pow, first,
                                           builder.CreateSIToFP(call.getArgOperand(1), call.getType()));
    case Intrinsic::ptrmask: {
      Value* address = builder.CreatePtrToInt(first, builder.getInt64Ty());
      return builder.CreatePtrAdd(first, builder.CreateSub(builder.CreateAnd(address, call.getArgOperand(1)), address));
    }
    default: return nullptr;
  }
}

Value* negatedIf(Builder& builder, Value* condition, Value* value) {
  return builder.CreateSelect(
      condition, value->getType()->isIntegerTy() ? builder.CreateNeg(value) : builder.CreateFNeg(value), value);
}

/// Converts the highest 64 bits, with any that are set below them folded into the last, so that it rounds only once.
Value* wideToFloat(Builder& builder, Value* value, llvm::Type* type, bool isSigned) {
  value = builder.CreateIntCast(value, builder.getInt128Ty(), isSigned);
  Value* isNegative = isSigned ? builder.CreateIsNeg(value) : builder.getFalse();
  Value* magnitude = negatedIf(builder, isNegative, value);
  Value* high = builder.CreateTrunc(builder.CreateLShr(magnitude, 64), builder.getInt64Ty());
  Value* shift =
      builder.CreateSub(like(high, 64), builder.CreateBinaryIntrinsic(Intrinsic::ctlz, high, builder.getFalse()));
  Value* wideShift = builder.CreateZExt(shift, value->getType());
  Value* top = builder.CreateLShr(magnitude, wideShift);
  Value* isInexact = builder.CreateICmpNE(builder.CreateShl(top, wideShift), magnitude);
  Value* word =
      builder.CreateOr(builder.CreateTrunc(top, high->getType()), builder.CreateZExt(isInexact, high->getType()));
  Value* scale =
      builder.CreateBitCast(builder.CreateShl(builder.CreateAdd(shift, like(shift, 1023)), 52), builder.getDoubleTy());
  return negatedIf(builder, isNegative,
                   builder.CreateFMul(builder.CreateUIToFP(word, type), builder.CreateFPCast(scale, type)));
}

Value* floatToWide(Builder& builder, Value* value, llvm::Type* type, bool isSigned) {
  value = builder.CreateFPCast(value, builder.getDoubleTy());
  const auto times = [&](Value* x, double factor) {
    return builder.CreateFMul(x, llvm::ConstantFP::get(x->getType(), factor));
  };
  const auto toWord = [&](Value* x) { return callBuiltin(builder, "ftou", builder.getInt64Ty(), x); };
  Value* isNegative =
      isSigned ? builder.CreateFCmpOLT(value, llvm::ConstantFP::getZero(value->getType())) : builder.getFalse();
  Value* magnitude = negatedIf(builder, isNegative, value);
  Value* high = toWord(times(magnitude, 0x1p-64));
  Value* low = toWord(builder.CreateFSub(magnitude, times(builder.CreateUIToFP(high, value->getType()), 0x1p64)));
  Value* upper = builder.CreateShl(builder.CreateZExt(high, type), 64);
  return negatedIf(builder, isNegative, builder.CreateOr(upper, builder.CreateZExt(low, type)));
}

/// Null unless it converts between floating point and an integer of 65 to 128 bits.
Value* expand(llvm::CastInst& cast) {
  const auto isWide = [](const llvm::Type* type) {
    return type->isIntegerTy() && type->getIntegerBitWidth() > 64 && type->getIntegerBitWidth() <= 128;
  };
  Builder builder(&cast);
  const bool isSigned = llvm::isa<llvm::SIToFPInst, llvm::FPToSIInst>(cast);
  if (llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst>(cast) && isWide(cast.getSrcTy())) {
    return wideToFloat(builder, cast.getOperand(0), cast.getType(), isSigned);
  }
  const bool toWide = llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(cast) && isWide(cast.getType());
  return toWide ? floatToWide(builder, cast.getOperand(0), cast.getType(), isSigned) : nullptr;
}

bool isContractable(const Value* value, std::initializer_list<unsigned> opcodes) {
  const auto* instruction = llvm::dyn_cast<Instruction>(value);
  return instruction && llvm::is_contained(opcodes, instruction->getOpcode()) && instruction->hasAllowContract();
}

bool feedsOnlySums(const Value* value) {
  return llvm::all_of(value->users(), [](const llvm::User* user) {
    return isContractable(user, {Instruction::FAdd, Instruction::FSub}) ||
           (isContractable(user, {Instruction::FNeg}) && feedsOnlySums(user));
  });
}

/// A sum's operand that is a product, and whether it is subtracted.
struct Term {
  Instruction* sum;
  unsigned side;
  Instruction* product;
  bool isNegated;
};

std::optional<Term> fusableTerm(Instruction& sum, unsigned side) {
  Value* value = sum.getOperand(side);
  bool isNegated = side == 1 && sum.getOpcode() == Instruction::FSub;
  for (; isContractable(value, {Instruction::FNeg}); isNegated = !isNegated) {
    value = llvm::cast<Instruction>(value)->getOperand(0);
  }
  if (!isContractable(value, {Instruction::FMul}) || !feedsOnlySums(value)) return std::nullopt;
  return Term{&sum, side, llvm::cast<Instruction>(value), isNegated};
}

void fuse(const Term& term) {
  Builder builder(term.sum);
  Value* factor = term.product->getOperand(0);
  Value* addend = term.sum->getOperand(1 - term.side);
  if (term.isNegated) factor = builder.CreateFNeg(factor);
  if (term.side == 0 && term.sum->getOpcode() == Instruction::FSub) addend = builder.CreateFNeg(addend);
  term.sum->replaceAllUsesWith(builder.CreateFMA(factor, term.product->getOperand(1), addend));
  term.sum->eraseFromParent();
}

}  // namespace

void expandArithmetic(llvm::Function& function) {
  llvm::SmallVector<llvm::BinaryOperator*> divisions;
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (instruction.isIntDivRem() && instruction.getType()->isIntegerTy() && !scalarType(instruction.getType())) {
      divisions.push_back(llvm::cast<llvm::BinaryOperator>(&instruction));
    }
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction);
    if (Value* result = call ? expand(*call) : cast ? expand(*cast) : nullptr) {
      instruction.replaceAllUsesWith(result);
      instruction.eraseFromParent();
    }
  }
  for (llvm::BinaryOperator* division : divisions) {
    const bool isQuotient = division->getOpcode() == Instruction::SDiv || division->getOpcode() == Instruction::UDiv;
    isQuotient ? llvm::expandDivision(division) : llvm::expandRemainder(division);
  }
}

void contractProducts(llvm::Function& function) {
  // Fusing one sum changes the uses that the choice for the next depends on, so all are chosen first.
  std::vector<Term> terms;
  for (Instruction& sum : llvm::instructions(function)) {
    if (!isContractable(&sum, {Instruction::FAdd, Instruction::FSub})) continue;
    std::optional<Term> term = fusableTerm(sum, 0);
    if (!term) term = fusableTerm(sum, 1);
    if (term) terms.push_back(*term);
  }
  for (const Term& term : terms) fuse(term);
}

}  // namespace rewarp::frontend
