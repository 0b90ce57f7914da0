#include <fmt/core.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/NVPTXAddrSpace.h>

#include <numbers>

#include "backend/ptx/codegen/body.h"

namespace rewarp::nvptx {
namespace {

using enum ir::Opcode;
using llvm::CmpInst;
using llvm::Instruction;
using llvm::Value;
namespace Id = llvm::Intrinsic;

constexpr std::pair<ir::Opcode, Instruction::BinaryOps> kOperators[] = {
    {Add, Instruction::Add},   {Sub, Instruction::Sub},  {Mul, Instruction::Mul},   {And, Instruction::And},
    {Or, Instruction::Or},     {Xor, Instruction::Xor},  {FAdd, Instruction::FAdd}, {FSub, Instruction::FSub},
    {FMul, Instruction::FMul}, {FDiv, Instruction::FDiv}};

constexpr std::pair<ir::Opcode, CmpInst::Predicate> kComparisons[] = {
    {Eq, CmpInst::ICMP_EQ},   {Ne, CmpInst::ICMP_NE},   {SLt, CmpInst::ICMP_SLT}, {SLe, CmpInst::ICMP_SLE},
    {ULt, CmpInst::ICMP_ULT}, {ULe, CmpInst::ICMP_ULE}, {FEq, CmpInst::FCMP_OEQ}, {FNe, CmpInst::FCMP_UNE},
    {FLt, CmpInst::FCMP_OLT}, {FLe, CmpInst::FCMP_OLE}};

constexpr std::pair<ir::Opcode, Instruction::CastOps> kCasts[] = {{Trunc, Instruction::Trunc},
                                                                  {ZExt, Instruction::ZExt},
                                                                  {SExt, Instruction::SExt},
                                                                  {SToF, Instruction::SIToFP},
                                                                  {UToF, Instruction::UIToFP}};

constexpr std::pair<ir::Opcode, Id::ID> kIntrinsics[] = {
    {SMin, Id::smin},         {SMax, Id::smax},       {UMin, Id::umin},
    {UMax, Id::umax},         {PopCount, Id::ctpop},  {BitReverse, Id::bitreverse},
    {FMin, Id::minimumnum},   {FMax, Id::maximumnum}, {Fma, Id::fma},
    {CopySign, Id::copysign}, {FAbs, Id::fabs},       {Sqrt, Id::sqrt},
    {Floor, Id::floor},       {Ceil, Id::ceil},       {FTrunc, Id::trunc},
    {Rint, Id::roundeven},    {Round, Id::round}};

template <typename Result, size_t kSize>
std::optional<Result> lookUp(const std::pair<ir::Opcode, Result> (&table)[kSize], ir::Opcode opcode) {
  for (const auto& [known, result] : table) {
    if (known == opcode) return result;
  }
  return std::nullopt;
}

/// LLVM leaves undefined much that the IR defines. Its optimiser removes the tests that a constant or a range decides.
class Arithmetic {
 public:
  Arithmetic(Body& body, const ir::Op& op) : body_(body), b_(body.b), op_(op), type_(body.typeOf(op.result())) {
    for (const ir::Value operand : op.operands) x_.push_back(body[operand]);
  }

  Value* emit() {
    if (const auto operation = lookUp(kOperators, op_.opcode)) return b_.CreateBinOp(*operation, x_[0], x_[1]);
    if (const auto predicate = lookUp(kComparisons, op_.opcode)) return b_.CreateCmp(*predicate, x_[0], x_[1]);
    if (const auto cast = lookUp(kCasts, op_.opcode)) return b_.CreateCast(*cast, x_[0], type_);
    if (const auto intrinsic = lookUp(kIntrinsics, op_.opcode)) return b_.CreateIntrinsic(*intrinsic, {type_}, x_);
    if (isDivision(op_.opcode)) return divide();
    llvm::Type* shared = b_.getPtrTy(llvm::NVPTXAS::ADDRESS_SPACE_SHARED);
    switch (op_.opcode) {
      case SMulHigh:
      case UMulHigh: return multiplyHigh();
      case Shl:
      case LShr: return shift();
      case AShr:
        return b_.CreateAShr(x_[0], b_.CreateBinaryIntrinsic(Id::umin, x_[1], b_.CreateSub(width(), integer(1))));
      case LeadingZeros: return b_.CreateBinaryIntrinsic(Id::ctlz, x_[0], b_.getFalse());
      case TrailingZeros: return b_.CreateBinaryIntrinsic(Id::cttz, x_[0], b_.getFalse());
      case Select: return b_.CreateSelect(x_[0], x_[1], x_[2]);
      case FNeg: return b_.CreateFNeg(x_[0]);
      case Rsqrt: return instruction("rsqrt.approx.f32", x_[0]);
      case Exp2: return instruction("ex2.approx.f32", x_[0]);
      case Exp: return exponential();
      case Tanh: return hyperbolicTangent();
      case Bitcast: return reinterpret();
      case FConvert: return convertFloat();
      case FToS:
      case FToU:
        return instruction(fmt::format("cvt.rzi.{}{}.f{}", op_.opcode == FToS ? 's' : 'u', type_->getScalarSizeInBits(),
                                       x_[0]->getType()->getScalarSizeInBits()),
                           x_[0]);
      case PtrAdd: return b_.CreatePtrAdd(x_[0], x_[1]);
      case IsShared: return b_.CreateIntrinsic(Id::nvvm_isspacep_shared, {x_[0]});
      case IsLocal: return b_.CreateIntrinsic(Id::nvvm_isspacep_local, {x_[0]});
      case SharedOffset: return b_.CreatePtrToInt(b_.CreateAddrSpaceCast(x_[0], shared), type_);
      case SharedPointer: return b_.CreateAddrSpaceCast(b_.CreateIntToPtr(x_[0], shared), type_);
      default: internalError(fmt::format("lowering has left a `{}`", nameOf(op_.opcode)));
    }
  }

 private:
  Value* integer(int64_t number) const { return llvm::ConstantInt::getSigned(type_, number); }
  Value* real(double number) const { return llvm::ConstantFP::get(type_, number); }
  Value* width() const { return integer(type_->getScalarSizeInBits()); }

  Value* fma(Value* a, Value* b, Value* c) { return b_.CreateIntrinsic(Id::fma, {type_}, {a, b, c}); }

  Value* instruction(const std::string& name, Value* operand) {
    return body_.unit.inlinePtx(name + " $0, $1;", type_, operand, Unit::Effect::None)[0];
  }

  Value* shift() {
    const bool isLeft = op_.opcode == Shl;
    if (type_->isIntegerTy(64) && !llvm::isa<llvm::Constant>(x_[1])) {
      // LLVM would drop the test below, since PTX's shifts have it, and then cut the amount to 32 bits.
      Value* amount = b_.CreateTrunc(b_.CreateBinaryIntrinsic(Id::umin, x_[1], width()), b_.getInt32Ty());
      const char* text = isLeft ? "shl.b64 $0, $1, $2;" : "shr.u64 $0, $1, $2;";
      return body_.unit.inlinePtx(text, type_, {x_[0], amount}, Unit::Effect::None)[0];
    }
    Value* shifted = b_.CreateBinOp(isLeft ? Instruction::Shl : Instruction::LShr, x_[0], x_[1]);
    return b_.CreateSelect(b_.CreateICmpULT(x_[1], width()), shifted, integer(0));
  }

  Value* divide() {
    const bool isSigned = op_.opcode == SDiv || op_.opcode == SRem;
    Value* byZero = b_.CreateICmpEQ(x_[1], integer(0));
    Value* lowest = b_.getInt(llvm::APInt::getSignedMinValue(type_->getScalarSizeInBits()));
    Value* overflows = b_.CreateAnd(b_.CreateICmpEQ(x_[0], lowest), b_.CreateICmpEQ(x_[1], integer(-1)));
    Value* divisor = b_.CreateSelect(isSigned ? b_.CreateOr(byZero, overflows) : byZero, integer(1), x_[1]);
    const auto operation = op_.opcode == SDiv   ? Instruction::SDiv
                           : op_.opcode == UDiv ? Instruction::UDiv
                           : isSigned           ? Instruction::SRem
                                                : Instruction::URem;
    return b_.CreateSelect(byZero, integer(-1), b_.CreateBinOp(operation, x_[0], divisor));
  }

  Value* multiplyHigh() {
    const unsigned bits = type_->getScalarSizeInBits();
    const auto widen = [&](Value* x) { return b_.CreateIntCast(x, b_.getIntNTy(2 * bits), op_.opcode == SMulHigh); };
    Value* first = widen(x_[0]);
    return b_.CreateTrunc(b_.CreateLShr(b_.CreateMul(first, widen(x_[1])), bits), type_);
  }

  /// 2^n times 2^f, where n + f is x / ln 2. With n held to the normal exponents, f takes the rest, and the last
  /// product overflows or rounds to a subnormal as it should.
  Value* exponential() {
    constexpr auto kHigh = static_cast<float>(std::numbers::log2e);
    // The low bits of a sum with this are the biased exponent of 2^n.
    Value* shifter = real(0x1.8p23 + 127);
    Value* bounded =
        b_.CreateBinaryIntrinsic(Id::minimumnum, b_.CreateBinaryIntrinsic(Id::maximumnum, x_[0], real(-87)), real(88));
    Value* shifted = fma(bounded, real(kHigh), shifter);
    Value* fraction =
        fma(x_[0], real(std::numbers::log2e - kHigh), fma(x_[0], real(kHigh), b_.CreateFSub(shifter, shifted)));
    Value* power = b_.CreateBitCast(b_.CreateShl(b_.CreateBitCast(shifted, b_.getInt32Ty()), 23), type_);
    return b_.CreateFMul(instruction("ex2.approx.ftz.f32", fraction), power);
  }

  /// 1 - 2 / (e^2x + 1), which cancels for a small x. There, a least-squares polynomial is within 2^-26.
  Value* hyperbolicTangent() {
    constexpr double kCoefficients[] = {-0x1.750b20p-8, 0x1.51f1b0p-6, -0x1.b8333ep-5, 0x1.1106d6p-3, -0x1.555532p-2};
    Value* x = b_.CreateUnaryIntrinsic(Id::fabs, x_[0]);
    Value* square = b_.CreateFMul(x, x);
    Value* series = real(kCoefficients[0]);
    for (const double coefficient : llvm::drop_begin(kCoefficients)) series = fma(series, square, real(coefficient));
    Value* small = fma(b_.CreateFMul(series, square), x, x);
    Value* power = instruction("ex2.approx.ftz.f32", b_.CreateFMul(x, real(2 * std::numbers::log2e)));
    Value* large = fma(instruction("rcp.approx.ftz.f32", b_.CreateFAdd(power, real(1))), real(-2), real(1));
    return b_.CreateCopySign(b_.CreateSelect(b_.CreateFCmpOLT(x, real(0.625)), small, large), x_[0]);
  }

  Value* reinterpret() {
    llvm::Type* bits = b_.getIntNTy(bitWidth(body_.kernel.typeOf(op_.result())));
    return x_[0]->getType() == type_ ? x_[0] : b_.CreateBitOrPointerCast(b_.CreateBitOrPointerCast(x_[0], bits), type_);
  }

  Value* convertFloat() {
    const bool toBFloat = body_.kernel.typeOf(op_.result()) == ir::Type::BF16;
    return toBFloat ? instruction("cvt.rn.bf16.f32", x_[0]) : b_.CreateFPCast(x_[0], type_);
  }

  Body& body_;
  llvm::IRBuilder<>& b_;
  const ir::Op& op_;
  llvm::Type* const type_;
  std::vector<Value*> x_;
};

}  // namespace

Value* emitArithmetic(Body& body, const ir::Op& op) { return Arithmetic(body, op).emit(); }

}  // namespace rewarp::nvptx
