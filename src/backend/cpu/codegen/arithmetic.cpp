#include "backend/cpu/codegen/arithmetic.h"

#include <llvm/Analysis/VectorUtils.h>

#include <cmath>

#include "backend/cpu/codegen/maths_library.h"
#include "support/diagnostic.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using llvm::Value;
using Builder = llvm::IRBuilder<>;
namespace intrinsic = llvm::Intrinsic;

Value* integer(Value* like, uint64_t value) { return llvm::ConstantInt::get(like->getType(), value); }
Value* allOnes(Value* like) { return llvm::Constant::getAllOnesValue(like->getType()); }
unsigned widthOf(Value* value) { return value->getType()->getScalarSizeInBits(); }

Value* asInteger(Builder& b, Value* real) {
  return b.CreateBitCast(real, real->getType()->getWithNewType(b.getIntNTy(widthOf(real))));
}

Value* shift(Builder& b, Opcode opcode, Value* x, Value* amount) {
  Value* inRange = b.CreateICmpULT(amount, integer(x, widthOf(x)));
  if (opcode == Opcode::AShr) return b.CreateAShr(x, b.CreateSelect(inRange, amount, integer(x, widthOf(x) - 1)));
  return b.CreateSelect(inRange, opcode == Opcode::Shl ? b.CreateShl(x, amount) : b.CreateLShr(x, amount),
                        integer(x, 0));
}

Value* multiplyHigh(Builder& b, Value* x, Value* y, bool isSigned) {
  llvm::Type* wide = x->getType()->getExtendedType();
  Value* product = b.CreateMul(b.CreateIntCast(x, wide, isSigned), b.CreateIntCast(y, wide, isSigned));
  return b.CreateTrunc(b.CreateLShr(product, widthOf(x)), x->getType());
}

/// Vector units have no integer division, but a double holds a 32-bit quotient with room to spare. Moving the dividend
/// half a step from zero keeps even a product with a rounded reciprocal clear of the next whole number.
Value* quotientThroughDoubles(Builder& b, Value* x, Value* y, bool isSigned) {
  const auto toDouble = [&](Value* value) {
    llvm::Type* type = value->getType()->getWithNewType(b.getDoubleTy());
    return isSigned ? b.CreateSIToFP(value, type) : b.CreateUIToFP(value, type);
  };
  Value* dividend = toDouble(x);
  Value* quotient = nullptr;
  if (y->getType()->isVectorTy()) {
    quotient = b.CreateFDiv(dividend, toDouble(y));
  } else {
    Value* reciprocal = b.CreateFDiv(llvm::ConstantFP::get(b.getDoubleTy(), 1), toDouble(y));
    Value* half = b.CreateCopySign(llvm::ConstantFP::get(dividend->getType(), 0.5), dividend);
    const llvm::ElementCount lanes = llvm::cast<llvm::VectorType>(x->getType())->getElementCount();
    quotient = b.CreateFMul(b.CreateFAdd(dividend, half), b.CreateVectorSplat(lanes, reciprocal));
  }
  return isSigned ? b.CreateFPToSI(quotient, x->getType()) : b.CreateFPToUI(quotient, x->getType());
}

Value* divide(Builder& b, Opcode opcode, Value* x, Value* y) {
  const bool isSigned = opcode == Opcode::SDiv || opcode == Opcode::SRem;
  const auto makeSafe = [&](Value* divisor) {
    Value* traps = isSigned ? b.CreateICmpULE(b.CreateAdd(divisor, integer(divisor, 1)), integer(divisor, 1))
                            : b.CreateIsNull(divisor);
    return b.CreateSelect(traps, integer(divisor, 1), divisor);
  };
  Value* quotient = nullptr;
  if (x->getType()->isVectorTy() && widthOf(x) <= 32 && !llvm::isa<llvm::Constant>(y)) {
    Value* uniform = llvm::getSplatValue(y);
    quotient = quotientThroughDoubles(b, x, makeSafe(uniform != nullptr ? uniform : y), isSigned);
  } else {
    quotient = isSigned ? b.CreateSDiv(x, makeSafe(y)) : b.CreateUDiv(x, makeSafe(y));
  }
  if (isSigned) quotient = b.CreateSelect(b.CreateICmpEQ(y, allOnes(y)), b.CreateNeg(x), quotient);
  const bool remainder = opcode == Opcode::SRem || opcode == Opcode::URem;
  return b.CreateSelect(b.CreateIsNull(y), allOnes(x), remainder ? b.CreateSub(x, b.CreateMul(quotient, y)) : quotient);
}

/// The first select is one instruction on x86, and is right unless `y` is NaN or the two are zeros.
Value* minOrMax(Builder& b, bool isMax, Value* x, Value* y) {
  Value* result = b.CreateSelect(isMax ? b.CreateFCmpOGT(x, y) : b.CreateFCmpOLT(x, y), x, y);
  Value* tie = isMax ? b.CreateAnd(asInteger(b, x), asInteger(b, y)) : b.CreateOr(asInteger(b, x), asInteger(b, y));
  const auto* constant = llvm::dyn_cast<llvm::Constant>(y);
  if (constant == nullptr || (constant->isZeroValue() && !(isMax && constant->isNullValue()))) {
    result = b.CreateSelect(b.CreateFCmpOEQ(x, y), b.CreateBitCast(tie, x->getType()), result);
  }
  return b.CreateSelect(b.CreateFCmpUNO(y, y), x, result);
}

Value* toInteger(Builder& b, Value* x, llvm::Type* type, bool isSigned) {
  const unsigned width = type->getScalarSizeInBits();
  const double limit = std::ldexp(1.0, static_cast<int>(isSigned ? width - 1 : width));
  const llvm::APInt top = llvm::APInt::getSignMask(width);
  const auto constant = [&](const llvm::APInt& bits) { return llvm::ConstantInt::get(type, bits); };
  const llvm::APInt zero(width, 0);

  Value* result = isSigned ? b.CreateFPToSI(x, type) : b.CreateFPToUI(x, type);
  result = b.CreateSelect(b.CreateFCmpOGE(x, llvm::ConstantFP::get(x->getType(), limit)),
                          constant(isSigned ? ~top : ~zero), result);
  result = b.CreateSelect(b.CreateFCmpOLE(x, llvm::ConstantFP::get(x->getType(), isSigned ? -limit : 0)),
                          constant(isSigned ? top : zero), result);
  return b.CreateSelect(b.CreateFCmpUNO(x, x), constant(width == 64 || widthOf(x) == 64 ? top : zero), result);
}

Value* convertFloat(Builder& b, Value* x, llvm::Type* type) {
  llvm::Type* half = type->getWithNewType(b.getHalfTy());
  if (x->getType()->isIntOrIntVectorTy()) x = b.CreateBitCast(x, half);
  return type->isIntOrIntVectorTy() ? b.CreateBitCast(b.CreateFPCast(x, half), type) : b.CreateFPCast(x, type);
}

}  // namespace

Value* emitArithmetic(Function& f, const ir::Op& op, const Values& operands) {
  if (op.has(ir::Maths)) return callMathsLibrary(f, op.opcode, operands);
  Builder& b = f.b;
  Value* x = operands[0];
  Value* y = operands.size() > 1 ? operands[1] : nullptr;
  llvm::Type* type = x->getType()->getWithNewType(f.typeOf(f.kernel.typeOf(op.result())));
  const auto call = [&](intrinsic::ID id) { return b.CreateIntrinsic(type, id, operands); };
  switch (op.opcode) {
    case Opcode::Add: return b.CreateAdd(x, y);
    case Opcode::Sub: return b.CreateSub(x, y);
    case Opcode::Mul: return b.CreateMul(x, y);
    case Opcode::SMulHigh:
    case Opcode::UMulHigh: return multiplyHigh(b, x, y, op.opcode == Opcode::SMulHigh);
    case Opcode::SMin: return call(intrinsic::smin);
    case Opcode::SMax: return call(intrinsic::smax);
    case Opcode::UMin: return call(intrinsic::umin);
    case Opcode::UMax: return call(intrinsic::umax);
    case Opcode::SDiv:
    case Opcode::UDiv:
    case Opcode::SRem:
    case Opcode::URem: return divide(b, op.opcode, x, y);
    case Opcode::And: return b.CreateAnd(x, y);
    case Opcode::Or: return b.CreateOr(x, y);
    case Opcode::Xor: return b.CreateXor(x, y);
    case Opcode::Shl:
    case Opcode::LShr:
    case Opcode::AShr: return shift(b, op.opcode, x, y);
    case Opcode::PopCount: return call(intrinsic::ctpop);
    case Opcode::LeadingZeros: return b.CreateBinaryIntrinsic(intrinsic::ctlz, x, b.getFalse());
    case Opcode::TrailingZeros: return b.CreateBinaryIntrinsic(intrinsic::cttz, x, b.getFalse());
    case Opcode::BitReverse: return call(intrinsic::bitreverse);
    case Opcode::Eq: return b.CreateICmpEQ(x, y);
    case Opcode::Ne: return b.CreateICmpNE(x, y);
    case Opcode::SLt: return b.CreateICmpSLT(x, y);
    case Opcode::SLe: return b.CreateICmpSLE(x, y);
    case Opcode::ULt: return b.CreateICmpULT(x, y);
    case Opcode::ULe: return b.CreateICmpULE(x, y);
    case Opcode::FEq: return b.CreateFCmpOEQ(x, y);
    case Opcode::FNe: return b.CreateFCmpUNE(x, y);
    case Opcode::FLt: return b.CreateFCmpOLT(x, y);
    case Opcode::FLe: return b.CreateFCmpOLE(x, y);
    case Opcode::Select: return b.CreateSelect(x, y, operands[2]);
    case Opcode::FAdd: return b.CreateFAdd(x, y);
    case Opcode::FSub: return b.CreateFSub(x, y);
    case Opcode::FMul: return b.CreateFMul(x, y);
    case Opcode::FDiv: return b.CreateFDiv(x, y);
    case Opcode::FMin:
    case Opcode::FMax: return minOrMax(b, op.opcode == Opcode::FMax, x, y);
    case Opcode::Fma: return call(intrinsic::fma);
    case Opcode::CopySign: return call(intrinsic::copysign);
    case Opcode::FNeg: return b.CreateFNeg(x);
    case Opcode::FAbs: return call(intrinsic::fabs);
    case Opcode::Sqrt: return call(intrinsic::sqrt);
    case Opcode::Floor: return call(intrinsic::floor);
    case Opcode::Ceil: return call(intrinsic::ceil);
    case Opcode::FTrunc: return call(intrinsic::trunc);
    case Opcode::Rint: return call(intrinsic::rint);
    case Opcode::Round: return call(intrinsic::round);
    case Opcode::Trunc: return b.CreateTrunc(x, type);
    case Opcode::ZExt: return b.CreateZExt(x, type);
    case Opcode::SExt: return b.CreateSExt(x, type);
    case Opcode::Bitcast:
      if (x->getType()->isPtrOrPtrVectorTy()) x = b.CreatePtrToInt(x, type->getWithNewType(b.getInt64Ty()));
      return b.CreateBitOrPointerCast(type->isPtrOrPtrVectorTy() ? asInteger(b, x) : x, type);
    case Opcode::FConvert: return convertFloat(b, x, type);
    case Opcode::SToF: return b.CreateSIToFP(x, type);
    case Opcode::UToF: return b.CreateUIToFP(x, type);
    case Opcode::FToS:
    case Opcode::FToU: return toInteger(b, x, type, op.opcode == Opcode::FToS);
    case Opcode::PtrAdd: return b.CreatePtrAdd(x, y);
    case Opcode::IsShared:
    case Opcode::IsLocal:
    case Opcode::SharedOffset:
    case Opcode::SharedPointer: return f.addressSpaceOp(op.opcode, x);
    default: internalError("the CPU back end cannot compute " + std::string(ir::nameOf(op.opcode)));
  }
}

}  // namespace rewarp::cpu
