#include "backend/cpu/codegen/maths_library.h"

#include <fmt/core.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

namespace rewarp::cpu {
namespace {

using ir::Opcode;

/// The suffix that names SLEEF's error bound; empty where its functions hold only over part of the domain.
std::string_view sleefAccuracy(Opcode opcode) {
  switch (opcode) {
    case Opcode::Sinh:
    case Opcode::Cosh:
    case Opcode::Asinh:
    case Opcode::Acosh:
    case Opcode::Log1p:
    case Opcode::Lgamma:
    case Opcode::Tgamma:
    case Opcode::Fmod:
    case Opcode::Remainder: return "";
    case Opcode::Erfc: return "u15";
    case Opcode::Hypot: return "u05";
    default: return "u10";
  }
}

llvm::Value* callPure(llvm::IRBuilder<>& b, const std::string& name, const Values& arguments) {
  llvm::Type* type = arguments[0]->getType();
  auto* signature = llvm::FunctionType::get(type, llvm::SmallVector<llvm::Type*>(arguments.size(), type), false);
  llvm::CallInst* call = b.CreateCall(b.GetInsertBlock()->getModule()->getOrInsertFunction(name, signature), arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  call->addFnAttr(llvm::Attribute::NoBuiltin);
  return call;
}

llvm::Value* callForEachLane(llvm::IRBuilder<>& b, const std::string& name, const Values& vectors, unsigned lanes) {
  llvm::Value* result = llvm::PoisonValue::get(vectors[0]->getType());
  for (unsigned lane = 0; lane < lanes; ++lane) {
    Values arguments;
    for (llvm::Value* vector : vectors) arguments.push_back(b.CreateExtractElement(vector, lane));
    result = b.CreateInsertElement(result, callPure(b, name, arguments), lane);
  }
  return result;
}

/// Repeats lanes to fill a register, and takes several where one is too short.
llvm::Value* callForEachRegister(llvm::IRBuilder<>& b, const Values& vectors, unsigned lanes, unsigned width,
                                 llvm::function_ref<llvm::Value*(const Values&)> call) {
  Values parts;
  for (unsigned first = 0; first < lanes; first += width) {
    llvm::SmallVector<int> picks;
    for (unsigned lane = first; lane < first + width; ++lane) picks.push_back(static_cast<int>(lane % lanes));
    Values arguments;
    for (llvm::Value* vector : vectors) arguments.push_back(b.CreateShuffleVector(vector, picks));
    parts.push_back(call(arguments));
  }
  llvm::Value* whole = parts.size() == 1 ? parts[0] : llvm::concatenateVectors(b, parts);
  return b.CreateShuffleVector(whole, llvm::createSequentialMask(0, lanes, 0));
}

/// Of a register of floats, with AVX-512. It takes no turn at the divider, which `1 / sqrt` needs twice.
llvm::Value* reciprocalRoot(llvm::IRBuilder<>& b, llvm::Value* x) {
  const unsigned lanes = llvm::cast<llvm::FixedVectorType>(x->getType())->getNumElements();
  const llvm::Intrinsic::ID instruction = lanes == 16  ? llvm::Intrinsic::x86_avx512_rsqrt14_ps_512
                                          : lanes == 8 ? llvm::Intrinsic::x86_avx512_rsqrt14_ps_256
                                                       : llvm::Intrinsic::x86_avx512_rsqrt14_ps_128;
  llvm::Value* everyLane = llvm::Constant::getAllOnesValue(b.getIntNTy(std::max(lanes, 8U)));
  llvm::Value* estimate = b.CreateIntrinsic(instruction, {x, x, everyLane});
  llvm::Value* half = llvm::ConstantFP::get(x->getType(), 0.5);
  llvm::Value* error = b.CreateFMA(b.CreateFNeg(b.CreateFMul(x, estimate)), b.CreateFMul(half, estimate), half);
  // The estimates for zero and infinity are exact, and their errors are NaN.
  return b.CreateSelect(b.CreateFCmpORD(error, error), b.CreateFMA(estimate, error, estimate), estimate);
}

}  // namespace

llvm::Value* callMathsLibrary(Function& f, Opcode opcode, const Values& operands) {
  llvm::IRBuilder<>& b = f.b;
  if (!operands[0]->getType()->isVectorTy()) {
    Values vectors;
    for (llvm::Value* operand : operands) vectors.push_back(b.CreateVectorSplat(1, operand));
    return b.CreateExtractElement(callMathsLibrary(f, opcode, vectors), uint64_t{0});
  }
  auto* type = llvm::cast<llvm::FixedVectorType>(operands[0]->getType());
  const bool single = type->getElementType()->isFloatTy();
  const std::string_view accuracy = sleefAccuracy(opcode);
  if (accuracy.empty()) {
    return callForEachLane(b, fmt::format("{}{}", ir::nameOf(opcode), single ? "f" : ""), operands,
                           type->getNumElements());
  }
  const unsigned width = f.machine.vectorBits / type->getScalarSizeInBits();
  if (opcode == Opcode::Rsqrt) {
    return callForEachRegister(b, operands, type->getNumElements(), width,
                               [&](const Values& x) { return reciprocalRoot(b, x[0]); });
  }
  const std::string name = fmt::format("Sleef_{}{}{}_{}", ir::nameOf(opcode), single ? 'f' : 'd', width, accuracy);
  return callForEachRegister(b, operands, type->getNumElements(), width,
                             [&](const Values& arguments) { return callPure(b, name, arguments); });
}

}  // namespace rewarp::cpu
