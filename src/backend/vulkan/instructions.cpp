#include "backend/vulkan/instructions.h"

#include <spirv/unified1/GLSL.std.450.h>

namespace rewarp::vulkan {

using enum ir::Opcode;
using ir::Opcode;
using ir::Type;

namespace {

const std::map<Opcode, spv::Op> kOps{{Add, spv::OpIAdd},
                                     {PtrAdd, spv::OpIAdd},
                                     {Sub, spv::OpISub},
                                     {Mul, spv::OpIMul},
                                     {SDiv, spv::OpSDiv},
                                     {UDiv, spv::OpUDiv},
                                     {URem, spv::OpUMod},
                                     {And, spv::OpBitwiseAnd},
                                     {Or, spv::OpBitwiseOr},
                                     {Xor, spv::OpBitwiseXor},
                                     {Shl, spv::OpShiftLeftLogical},
                                     {LShr, spv::OpShiftRightLogical},
                                     {AShr, spv::OpShiftRightArithmetic},
                                     {PopCount, spv::OpBitCount},
                                     {BitReverse, spv::OpBitReverse},
                                     {Eq, spv::OpIEqual},
                                     {Ne, spv::OpINotEqual},
                                     {SLt, spv::OpSLessThan},
                                     {SLe, spv::OpSLessThanEqual},
                                     {ULt, spv::OpULessThan},
                                     {ULe, spv::OpULessThanEqual},
                                     {FEq, spv::OpFOrdEqual},
                                     {FNe, spv::OpFUnordNotEqual},
                                     {FLt, spv::OpFOrdLessThan},
                                     {FLe, spv::OpFOrdLessThanEqual},
                                     {Select, spv::OpSelect},
                                     {FAdd, spv::OpFAdd},
                                     {FSub, spv::OpFSub},
                                     {FMul, spv::OpFMul},
                                     {FDiv, spv::OpFDiv},
                                     {FNeg, spv::OpFNegate},
                                     {FConvert, spv::OpFConvert},
                                     {SToF, spv::OpConvertSToF},
                                     {UToF, spv::OpConvertUToF},
                                     {FToS, spv::OpConvertFToS},
                                     {FToU, spv::OpConvertFToU}};

const std::map<Opcode, spv::Op> kLogicalOps{{And, spv::OpLogicalAnd},      {Or, spv::OpLogicalOr},
                                            {Xor, spv::OpLogicalNotEqual}, {Eq, spv::OpLogicalEqual},
                                            {Ne, spv::OpLogicalNotEqual},  {Select, spv::OpSelect}};

const std::map<Opcode, GLSLstd450> kFunctions{
    {SMin, GLSLstd450SMin}, {SMax, GLSLstd450SMax},    {UMin, GLSLstd450UMin},     {UMax, GLSLstd450UMax},
    {Fma, GLSLstd450Fma},   {FAbs, GLSLstd450FAbs},    {Sqrt, GLSLstd450Sqrt},     {Floor, GLSLstd450Floor},
    {Ceil, GLSLstd450Ceil}, {FTrunc, GLSLstd450Trunc}, {Rint, GLSLstd450RoundEven}};

}  // namespace

Instructions::Instructions(Module& module) : module_(module), library_(module.newId()) {
  module.add(Module::Section::Preamble, spv::OpExtInstImport, Module::withText({library_}, "GLSL.std.450"));
}

Id Instructions::typeOf(Type type) {
  if (type == Type::I1) return module_.type(spv::OpTypeBool);
  if (type == Type::F64) module_.require(spv::CapabilityFloat64);
  if (type == Type::F32 || type == Type::F64) return module_.type(spv::OpTypeFloat, {bitWidth(type)});
  return module_.type(spv::OpTypeInt, {bitWidth(type) == 64 ? 64U : 32U, 0});
}

Id Instructions::constant(Type type, uint64_t bits) {
  if (type == Type::I1) return module_.constant(bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, typeOf(type));
  Words words{static_cast<uint32_t>(bits)};
  if (bitWidth(type) == 64) words.push_back(bits >> 32);
  return module_.constant(spv::OpConstant, typeOf(type), words);
}

Id Instructions::extended(uint32_t function, Type type, Words operands) {
  operands.insert(operands.begin(), {library_, function});
  return module_.compute(spv::OpExtInst, typeOf(type), std::move(operands));
}

Id Instructions::resize(spv::Op op, Id x, Type from, Type to) {
  return typeOf(from) == typeOf(to) ? x : module_.compute(op, typeOf(to), {x});
}

Id Instructions::convert(Opcode opcode, Type from, Type to, Id x) {
  if (opcode == Bitcast) return resize(spv::OpBitcast, x, from, to);
  if (from == Type::I1)
    return compute(Select, to, to, {x, constant(to, opcode == SExt ? allOnes(to) : 1), constant(to, 0)});
  if (to == Type::I1)
    return compute(Ne, from, to, {compute(And, from, from, {x, constant(from, 1)}), constant(from, 0)});
  if (opcode == SExt && bitWidth(from) < 32)
    x = module_.compute(spv::OpBitFieldSExtract, typeOf(from), {x, word(0), word(bitWidth(from))});
  x = resize(opcode == SExt ? spv::OpSConvert : spv::OpUConvert, x, from, to);
  return bitWidth(to) < 32 && opcode != ZExt ? compute(And, to, to, {x, word(allOnes(to))}) : x;
}

Id Instructions::compute(Opcode opcode, Type from, Type to, const Words& operands) {
  if (opcode >= Trunc && opcode <= Bitcast) return convert(opcode, from, to, operands[0]);
  if (opcode == FConvert && from == to) return operands[0];
  // Both functions give -1 for 0.
  if (opcode == LeadingZeros) return compute(Sub, to, to, {word(31), extended(GLSLstd450FindUMsb, to, operands)});
  if (opcode == TrailingZeros) return compute(UMin, to, to, {word(32), extended(GLSLstd450FindILsb, to, operands)});

  const auto function = kFunctions.find(opcode);
  const Id result = function != kFunctions.end()
                        ? extended(function->second, to, operands)
                        : module_.compute((from == Type::I1 ? kLogicalOps : kOps).at(opcode), typeOf(to), operands);
  if (isFloat(to) && opcode != Select)
    module_.add(Module::Section::Decorations, spv::OpDecorate, {result, spv::DecorationNoContraction});
  return result;
}

}  // namespace rewarp::vulkan
