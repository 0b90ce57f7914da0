#include "frontend/cuda/arithmetic.h"

#include <fmt/core.h>
#include <llvm/IR/IntrinsicInst.h>

#include "frontend/cuda/builtins.h"
#include "frontend/cuda/globals.h"

namespace rewarp::frontend {
namespace {

using ir::Builder;
using ir::Opcode;
using ir::Type;
using ir::Value;
using llvm::CmpInst;
using llvm::Instruction;
namespace Intrinsic = llvm::Intrinsic;

constexpr std::pair<unsigned, Opcode> kOperators[] = {
    {Instruction::Add, Opcode::Add},   {Instruction::Sub, Opcode::Sub},   {Instruction::Mul, Opcode::Mul},
    {Instruction::SDiv, Opcode::SDiv}, {Instruction::UDiv, Opcode::UDiv}, {Instruction::SRem, Opcode::SRem},
    {Instruction::URem, Opcode::URem}, {Instruction::And, Opcode::And},   {Instruction::Or, Opcode::Or},
    {Instruction::Xor, Opcode::Xor},   {Instruction::Shl, Opcode::Shl},   {Instruction::LShr, Opcode::LShr},
    {Instruction::AShr, Opcode::AShr}, {Instruction::FAdd, Opcode::FAdd}, {Instruction::FSub, Opcode::FSub},
    {Instruction::FMul, Opcode::FMul}, {Instruction::FDiv, Opcode::FDiv}, {Instruction::FRem, Opcode::Fmod},
    {Instruction::FNeg, Opcode::FNeg}};

constexpr std::pair<unsigned, Opcode> kIntrinsics[] = {{Intrinsic::smin, Opcode::SMin},
                                                       {Intrinsic::smax, Opcode::SMax},
                                                       {Intrinsic::umin, Opcode::UMin},
                                                       {Intrinsic::umax, Opcode::UMax},
                                                       {Intrinsic::ctpop, Opcode::PopCount},
                                                       {Intrinsic::ctlz, Opcode::LeadingZeros},
                                                       {Intrinsic::cttz, Opcode::TrailingZeros},
                                                       {Intrinsic::bitreverse, Opcode::BitReverse},
                                                       {Intrinsic::minnum, Opcode::FMin},
                                                       {Intrinsic::maxnum, Opcode::FMax},
                                                       {Intrinsic::minimumnum, Opcode::FMin},
                                                       {Intrinsic::maximumnum, Opcode::FMax},
                                                       {Intrinsic::fma, Opcode::Fma},
                                                       {Intrinsic::fmuladd, Opcode::Fma},
                                                       {Intrinsic::copysign, Opcode::CopySign},
                                                       {Intrinsic::fabs, Opcode::FAbs},
                                                       {Intrinsic::sqrt, Opcode::Sqrt},
                                                       {Intrinsic::floor, Opcode::Floor},
                                                       {Intrinsic::ceil, Opcode::Ceil},
                                                       {Intrinsic::trunc, Opcode::FTrunc},
                                                       {Intrinsic::rint, Opcode::Rint},
                                                       {Intrinsic::nearbyint, Opcode::Rint},
                                                       {Intrinsic::roundeven, Opcode::Rint},
                                                       {Intrinsic::round, Opcode::Round},
                                                       {Intrinsic::exp, Opcode::Exp},
                                                       {Intrinsic::exp2, Opcode::Exp2},
                                                       {Intrinsic::exp10, Opcode::Exp10},
                                                       {Intrinsic::log, Opcode::Log},
                                                       {Intrinsic::log2, Opcode::Log2},
                                                       {Intrinsic::log10, Opcode::Log10},
                                                       {Intrinsic::sin, Opcode::Sin},
                                                       {Intrinsic::cos, Opcode::Cos},
                                                       {Intrinsic::tan, Opcode::Tan},
                                                       {Intrinsic::asin, Opcode::Asin},
                                                       {Intrinsic::acos, Opcode::Acos},
                                                       {Intrinsic::atan, Opcode::Atan},
                                                       {Intrinsic::atan2, Opcode::Atan2},
                                                       {Intrinsic::sinh, Opcode::Sinh},
                                                       {Intrinsic::cosh, Opcode::Cosh},
                                                       {Intrinsic::tanh, Opcode::Tanh},
                                                       {Intrinsic::pow, Opcode::Pow}};

[[noreturn]] void throwUnsupported(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  const llvm::StringRef name = call ? call->getCalledFunction()->getName() : instruction.getOpcodeName();
  throw Inexpressible{"intrinsic", fmt::format("the operation `{}` is not supported", name.str())};
}

Opcode opcodeOf(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  const unsigned key = call ? call->getIntrinsicID() : instruction.getOpcode();
  for (const auto& [known, opcode] : call ? llvm::ArrayRef(kIntrinsics) : llvm::ArrayRef(kOperators)) {
    if (known == key) return opcode;
  }
  throwUnsupported(instruction);
}

Value bitcast(Builder& builder, Value value, Type type) {
  return builder.kernel().typeOf(value) == type ? value : builder.emit(Opcode::Bitcast, type, {value});
}

/// Any integer or pointer as limbs, and back.
Parts toLimbs(Builder& builder, Parts parts) {
  parts.front() = resize(builder, parts.front(), Type::I64);
  return parts;
}

Parts fromLimbs(Builder& builder, const Parts& limbs, const llvm::Type* type) {
  if (const std::optional<Type> scalar = scalarType(type)) return {resize(builder, limbs.front(), *scalar)};
  return WideInteger(builder, type->getIntegerBitWidth()).fit(limbs);
}

unsigned widthOf(const llvm::Type* type) { return type->isPointerTy() ? 64 : type->getScalarSizeInBits(); }

Parts applyWide(Builder& builder, Opcode opcode, const Instruction& instruction, llvm::ArrayRef<Parts> operands) {
  const llvm::Type* type = instruction.getType()->getScalarType();
  const WideInteger wide(builder, widthOf(type));
  const Parts left = toLimbs(builder, operands[0]);
  if (opcode == Opcode::PopCount || opcode == Opcode::LeadingZeros || opcode == Opcode::TrailingZeros) {
    return fromLimbs(builder, wide.count(opcode, left), type);
  }
  if (!instruction.isBinaryOp() || instruction.isIntDivRem()) throwUnsupported(instruction);
  return fromLimbs(builder, wide.binary(opcode, left, toLimbs(builder, operands[1])), type);
}

Parts apply(Builder& builder, const Instruction& instruction, llvm::ArrayRef<Parts> operands) {
  const Opcode opcode = opcodeOf(instruction);
  const ir::OpInfo& info = ir::infoOf(opcode);
  const std::optional<Type> type = scalarType(instruction.getType()->getScalarType());
  const bool isNative = type && ir::belongsTo(*type, info.t);
  if (!isNative && instruction.getType()->isIntOrIntVectorTy())
    return applyWide(builder, opcode, instruction, operands);

  // The maths functions have no 16-bit forms.
  std::vector<Value> values;
  for (const Parts& operand : operands.take_front(info.operands.size())) {
    values.push_back(isNative ? operand[0] : builder.emit(Opcode::FConvert, Type::F32, {operand[0]}));
  }
  const Value result = builder.emit(opcode, std::move(values));
  return {isNative ? result : builder.emit(Opcode::FConvert, *type, {result})};
}

Value compareIntegers(Builder& builder, const CmpInst& instruction, Parts left, Parts right) {
  CmpInst::Predicate predicate = instruction.getPredicate();
  if (llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate)) {
    predicate = CmpInst::getSwappedPredicate(predicate);
    std::swap(left, right);
  }
  const bool isSigned = CmpInst::isSigned(predicate);
  const Opcode opcode = predicate == CmpInst::ICMP_EQ     ? Opcode::Eq
                        : predicate == CmpInst::ICMP_NE   ? Opcode::Ne
                        : llvm::ICmpInst::isLT(predicate) ? (isSigned ? Opcode::SLt : Opcode::ULt)
                                                          : (isSigned ? Opcode::SLe : Opcode::ULe);
  const llvm::Type* type = instruction.getOperand(0)->getType()->getScalarType();
  const std::optional<Type> scalar = scalarType(type);
  if (!scalar) return WideInteger(builder, widthOf(type)).compare(opcode, left, right);
  const Type compared = ir::belongsTo(*scalar, ir::infoOf(opcode).t) ? *scalar : Type::I64;
  return builder.emit(opcode,
                      {resize(builder, left[0], compared, isSigned), resize(builder, right[0], compared, isSigned)});
}

Value compareFloats(Builder& builder, CmpInst::Predicate predicate, Value left, Value right) {
  const auto ordered = [&](CmpInst::Predicate other) { return compareFloats(builder, other, left, right); };
  switch (predicate) {
    case CmpInst::FCMP_FALSE: return builder.constant(Type::I1, 0);
    case CmpInst::FCMP_OEQ: return builder.emit(Opcode::FEq, {left, right});
    case CmpInst::FCMP_UNE: return builder.emit(Opcode::FNe, {left, right});
    case CmpInst::FCMP_OLT: return builder.emit(Opcode::FLt, {left, right});
    case CmpInst::FCMP_OLE: return builder.emit(Opcode::FLe, {left, right});
    case CmpInst::FCMP_OGT: return builder.emit(Opcode::FLt, {right, left});
    case CmpInst::FCMP_OGE: return builder.emit(Opcode::FLe, {right, left});
    case CmpInst::FCMP_ONE: return builder.emit(Opcode::Or, {ordered(CmpInst::FCMP_OLT), ordered(CmpInst::FCMP_OGT)});
    case CmpInst::FCMP_ORD: return builder.emit(Opcode::Or, {ordered(CmpInst::FCMP_OLT), ordered(CmpInst::FCMP_OGE)});
    default: return builder.logicalNot(ordered(CmpInst::getInversePredicate(predicate)));
  }
}

Parts convertInteger(Builder& builder, const Parts& parts, const llvm::Type* from, const llvm::Type* to,
                     bool isSigned) {
  if (scalarType(from) && scalarType(to)) return {resize(builder, parts[0], *scalarType(to), isSigned)};
  Parts limbs = toLimbs(builder, parts);
  if (isSigned) limbs = WideInteger(builder, widthOf(to)).signExtend(limbs, widthOf(from));
  return fromLimbs(builder, limbs, to);
}

Parts convert(Builder& builder, const llvm::CastInst& cast, const Parts& parts) {
  const llvm::Type* from = cast.getSrcTy()->getScalarType();
  const llvm::Type* to = cast.getDestTy()->getScalarType();
  const bool isSigned = llvm::isa<llvm::SExtInst, llvm::SIToFPInst, llvm::FPToSIInst>(cast);
  if (!from->isFloatingPointTy() && !to->isFloatingPointTy()) return convertInteger(builder, parts, from, to, isSigned);
  if (widthOf(from) > 64 || widthOf(to) > 64) {
    throw Inexpressible{"type", "this conversion between floating point and a wide integer is not supported"};
  }
  if (from->isFloatingPointTy() && to->isFloatingPointTy()) {
    return {builder.emit(Opcode::FConvert, *scalarType(to), {parts[0]})};
  }
  const llvm::Type* integer = from->isIntegerTy() ? from : to;
  const llvm::Type* word = llvm::Type::getIntNTy(cast.getContext(), widthOf(integer) <= 32 ? 32 : 64);
  if (integer == from) {
    const Value value = convertInteger(builder, parts, from, word, isSigned)[0];
    return {builder.emit(isSigned ? Opcode::SToF : Opcode::UToF, *scalarType(to), {value})};
  }
  const Value value = builder.emit(isSigned ? Opcode::FToS : Opcode::FToU, *scalarType(word), {parts[0]});
  return convertInteger(builder, {value}, word, to, false);
}

}  // namespace

Parts compute(Builder& builder, const Instruction& instruction, llvm::ArrayRef<Parts> operands) {
  if (llvm::isa<llvm::SelectInst>(instruction)) return select(builder, operands[0][0], operands[1], operands[2]);
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction)) return convert(builder, *cast, operands[0]);
  if (const auto* comparison = llvm::dyn_cast<CmpInst>(&instruction)) {
    return {comparison->isIntPredicate()
                ? compareIntegers(builder, *comparison, operands[0], operands[1])
                : compareFloats(builder, comparison->getPredicate(), operands[0][0], operands[1][0])};
  }
  return apply(builder, instruction, operands);
}

Parts select(Builder& builder, Value condition, const Parts& ifTrue, const Parts& ifFalse) {
  Parts chosen;
  for (size_t i = 0; i < ifTrue.size(); ++i)
    chosen.push_back(builder.emit(Opcode::Select, {condition, ifTrue[i], ifFalse[i]}));
  return chosen;
}

Value resize(Builder& builder, Value value, Type type, bool isSigned) {
  const Type from = builder.kernel().typeOf(value);
  if (ir::bitWidth(from) == ir::bitWidth(type)) return bitcast(builder, value, type);
  const Opcode opcode = ir::bitWidth(type) < ir::bitWidth(from) ? Opcode::Trunc
                        : isSigned                              ? Opcode::SExt
                                                                : Opcode::ZExt;
  return bitcast(builder, builder.emit(opcode, ir::integerLike(type), {bitcast(builder, value, ir::integerLike(from))}),
                 type);
}

Parts reinterpret(Builder& builder, const Parts& parts, llvm::ArrayRef<Piece> from, llvm::ArrayRef<Piece> to) {
  Parts result;
  int64_t start = 0;
  for (const Piece& target : to) {
    Value bits;
    int64_t position = -start;  // Of each source's lowest bit, within the target.
    for (const auto& [source, part] : llvm::zip(from, parts)) {
      if (position == 0 && source.width == target.width) {
        bits = part;
      } else if (position < target.width && position + source.width > 0) {
        const Value moved = builder.withConstant(position < 0 ? Opcode::LShr : Opcode::Shl,
                                                 resize(builder, part, Type::I64), std::abs(position));
        bits = bits ? builder.emit(Opcode::Or, {bits, moved}) : moved;
      }
      position += source.width;
    }
    if (target.width < ir::bitWidth(target.type)) bits = WideInteger(builder, target.width).fit({bits})[0];
    result.push_back(resize(builder, bits, target.type));
    start += target.width;
  }
  return result;
}

}  // namespace rewarp::frontend
