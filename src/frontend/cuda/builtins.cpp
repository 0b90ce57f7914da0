#include "frontend/cuda/builtins.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <array>

#include "frontend/cuda/entry.h"
#include "ir/evaluate.h"

namespace rewarp::frontend {
namespace {

using ir::Opcode;
using llvm::Instruction;

constexpr llvm::StringRef kPrefix = "__rewarp_";
constexpr llvm::StringRef kAttribute = "rewarp.builtin";

void markBuiltin(llvm::Function& function, llvm::StringRef name) {
  function.addFnAttr(kAttribute, name);
  function.setDoesNotThrow();
  const std::optional<Opcode> opcode = ir::parseOpcode(name);
  if (opcode && ir::has(*opcode, ir::Pure)) {
    function.setDoesNotAccessMemory();
    function.setWillReturn();
  }
}

/// The C++ library's constexpr maths functions count as device code, and call C's by name.
llvm::StringRef mathsOpName(const llvm::Function& function) {
  llvm::StringRef name = function.getName();
  if (function.getReturnType()->isFloatTy() && !name.consume_back("f")) return {};
  // A long double is a double on the device.
  if (function.getReturnType()->isDoubleTy()) name.consume_back("l");
  const std::optional<Opcode> opcode = ir::parseOpcode(name);
  const bool isMaths = opcode && ir::has(*opcode, ir::Maths) && function.getReturnType()->isFloatingPointTy() &&
                       function.arg_size() == ir::infoOf(*opcode).operands.size();
  return isMaths ? name : "";
}

std::optional<Opcode> definedOpcode(const Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case Instruction::Shl: return Opcode::Shl;
    case Instruction::LShr: return Opcode::LShr;
    case Instruction::AShr: return Opcode::AShr;
    case Instruction::SDiv: return Opcode::SDiv;
    case Instruction::UDiv: return Opcode::UDiv;
    case Instruction::SRem: return Opcode::SRem;
    case Instruction::URem: return Opcode::URem;
    case Instruction::FPToSI: return Opcode::FToS;
    case Instruction::FPToUI: return Opcode::FToU;
    default: return std::nullopt;
  }
}

std::optional<uint64_t> bitsOf(const llvm::Value* value) {
  if (!scalarType(value->getType())) return std::nullopt;
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value)) return integer->getZExtValue();
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(value))
    return real->getValue().bitcastToAPInt().getZExtValue();
  return std::nullopt;
}

bool isAlwaysDefined(const Instruction& instruction) {
  if (!instruction.isBinaryOp()) return false;
  const auto* right = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  if (!right) return false;
  return instruction.isShift() ? right->getValue().ult(right->getBitWidth()) : right->getValue().isStrictlyPositive();
}

}  // namespace

void recogniseBuiltins(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() || function.isIntrinsic()) continue;
    const std::string name = withoutArguments(sourceName(function));
    if (name.starts_with(kPrefix)) {
      markBuiltin(function, name.substr(kPrefix.size()));
    } else if (!mathsOpName(function).empty()) {
      markBuiltin(function, mathsOpName(function));
    }
  }
}

llvm::StringRef builtinName(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee ? callee->getFnAttribute(kAttribute).getValueAsString() : "";
}

std::optional<Opcode> builtinOpcode(const llvm::Value& value) {
  const llvm::StringRef name = builtinName(value);
  return name.empty() ? std::nullopt : ir::parseOpcode(name);
}

llvm::CallInst* callBuiltin(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  auto* type = llvm::FunctionType::get(result, types, false);

  std::string symbol;
  llvm::raw_string_ostream(symbol) << kPrefix << name << ' ' << *type;
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(symbol, type);
  markBuiltin(*llvm::cast<llvm::Function>(callee.getCallee()), name);
  return builder.CreateCall(callee, arguments);
}

std::optional<ir::Type> scalarType(const llvm::Type* type) {
  if (type->isPointerTy()) return ir::Type::Ptr;
  if (type->isHalfTy()) return ir::Type::F16;
  if (type->isBFloatTy()) return ir::Type::BF16;
  if (type->isFloatTy()) return ir::Type::F32;
  if (type->isDoubleTy()) return ir::Type::F64;
  for (const ir::Type integer : {ir::Type::I1, ir::Type::I8, ir::Type::I16, ir::Type::I32, ir::Type::I64}) {
    if (type->isIntegerTy(ir::bitWidth(integer))) return integer;
  }
  return std::nullopt;
}

void defineArithmetic(llvm::Function& function) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    instruction.dropPoisonGeneratingAnnotations();
    const std::optional<Opcode> opcode = definedOpcode(instruction);
    if (!opcode || !scalarType(instruction.getType()) || isAlwaysDefined(instruction)) continue;

    // nvcc converts to 8 and 16 bits by saturating at 32 and dropping the rest.
    llvm::IRBuilder<> builder(&instruction);
    llvm::Type* type = instruction.getType();
    if (instruction.isCast() && type->getIntegerBitWidth() < 32) type = builder.getInt32Ty();
    const llvm::SmallVector<llvm::Value*, 2> operands(instruction.operands());
    llvm::Value* result = callBuiltin(builder, ir::nameOf(*opcode), type, operands);
    instruction.replaceAllUsesWith(builder.CreateTrunc(result, instruction.getType()));
    instruction.eraseFromParent();
  }
}

llvm::Constant* foldBuiltin(const Instruction& instruction) {
  const std::optional<Opcode> opcode = builtinOpcode(instruction);
  if (!opcode || !ir::has(*opcode, ir::Pure) || !instruction.getType()->isIntegerTy()) return nullptr;
  const auto& call = llvm::cast<llvm::CallInst>(instruction);
  const std::optional<ir::Type> result = scalarType(call.getType());
  if (!result || call.arg_empty() || call.arg_size() != ir::infoOf(*opcode).operands.size()) return nullptr;

  std::array<uint64_t, 3> operands{};
  for (unsigned i = 0; i < call.arg_size(); ++i) {
    const std::optional<uint64_t> bits = bitsOf(call.getArgOperand(i));
    if (!bits) return nullptr;
    operands[i] = *bits;
  }
  const ir::Type type = *scalarType(call.getArgOperand(call.arg_size() - 1)->getType());
  return llvm::ConstantInt::get(call.getType(),
                                ir::evaluate(*opcode, type, *result, operands[0], operands[1], operands[2]));
}

}  // namespace rewarp::frontend
