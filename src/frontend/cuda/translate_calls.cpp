#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "frontend/cuda/builtins.h"
#include "frontend/cuda/entry.h"
#include "frontend/cuda/inline_calls.h"
#include "frontend/cuda/translator.h"

namespace rewarp::frontend {
namespace {

using ir::Opcode;
using ir::Type;
using ir::Value;
namespace Intrinsic = llvm::Intrinsic;

/// The axis or the scope that a builtin takes last. There are three of each.
uint64_t trailingConstant(const llvm::CallInst& call) {
  const auto* constant = call.arg_empty() ? nullptr : llvm::dyn_cast<llvm::ConstantInt>(call.arg_end()[-1]);
  if (!constant || constant->uge(3)) {
    throw Inexpressible{"intrinsic", fmt::format("the last argument of `{}` must be the constant 0, 1 or 2",
                                                 sourceName(*call.getCalledFunction()))};
  }
  return constant->getZExtValue();
}

std::string textArgument(const llvm::CallInst& call, unsigned index) {
  llvm::StringRef text;
  llvm::getConstantStringInfo(call.getArgOperand(index), text);
  return text.str();
}

Inexpressible unsupportedFeature(const llvm::CallInst& call) {
  llvm::StringRef what = "this function";
  llvm::getConstantStringInfo(call.getArgOperand(0), what);
  std::string feature = llvm::convertToSnakeFromCamelCase(what.ltrim('_'));
  std::ranges::replace_if(feature, [](char c) { return !llvm::isAlnum(c); }, '_');
  return {feature, fmt::format("{} is not supported", what.str())};
}

Inexpressible remainingCall(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (!callee) {
    return {"indirect_call", "the function called through this pointer or virtual table is not known at compile time",
            "pass the function as a template argument, or a lambda"};
  }
  const std::string name = sourceName(*callee);
  if (callee->isDeclaration()) {
    return {"undefined_symbol", fmt::format("the device function `{}` is not defined", name),
            "add the file that defines it to the sources"};
  }
  if (callee->isVarArg()) return {"variadic_function", "C-style variadic functions are not supported"};
  return {"kernel_size",
          fmt::format("with every call inlined, the kernel has over {} instructions or {} levels of calls",
                      kMaxInstructions, kMaxCallDepth),
          "call its functions from loops rather than from many places"};
}

/// tid.x and its kin, which Clang's own builtins and LLVM's intrinsics spell as "llvm.nvvm.read.ptx.sreg.tid.x".
std::optional<Value> specialRegister(ir::Builder& builder, llvm::StringRef name) {
  constexpr std::pair<llvm::StringRef, Opcode> kRegisters[] = {
      {"tid", Opcode::ThreadId}, {"ntid", Opcode::BlockDim}, {"ctaid", Opcode::BlockId}, {"nctaid", Opcode::GridDim}};
  if (!name.consume_front("llvm.nvvm.read.ptx.sreg.")) return std::nullopt;
  if (name == "warpsize") return builder.constant(Type::I32, 32);
  if (name == "laneid") {
    Value linear = builder.leaf(Opcode::ThreadId, 2);
    for (const uint64_t axis : {1, 0}) {
      linear = builder.emit(Opcode::Mul, {linear, builder.leaf(Opcode::BlockDim, axis)});
      linear = builder.emit(Opcode::Add, {linear, builder.leaf(Opcode::ThreadId, axis)});
    }
    return builder.withConstant(Opcode::And, linear, 31);
  }
  const auto [stem, axis] = name.split('.');
  for (const auto& [known, opcode] : kRegisters) {
    if (stem == known && axis >= "x") return builder.leaf(opcode, axis.front() - 'x');
  }
  return std::nullopt;
}

}  // namespace

Parts Translator::call(const llvm::CallInst& call) {
  if (const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand())) {
    if (llvm::StringRef(assembly->getAsmString()).trim().empty()) {
      // One that only stops the optimiser gives back its read-write operands, which come last.
      Parts unchanged;
      for (const llvm::Value* argument : call.args()) unchanged.append(parts(argument));
      const size_t count = piecesOf(call.getType()).size();
      if (count <= unchanged.size()) return Parts(llvm::ArrayRef(unchanged).take_back(count));
    }
    throw Inexpressible{"inline_asm", "an empty `asm` writes none of its outputs"};
  }
  if (builtinName(call) == "reject") throw Inexpressible{textArgument(call, 0), textArgument(call, 1)};
  if (builtinName(call) == "unsupported") throw unsupportedFeature(call);
  if (builtinName(call) == "is_constant") return {globals_.isInConstantMemory(builder_, scalar(call.getArgOperand(0)))};
  if (const std::optional<Opcode> opcode = builtinOpcode(call)) return builtin(call, *opcode);
  if (call.getIntrinsicID() != Intrinsic::not_intrinsic) return intrinsic(call);
  if (!call.getCalledFunction() || call.getCalledFunction()->getName() != "vprintf") throw remainingCall(call);

  // The result is the number of arguments, which Clang has packed into a struct.
  builder_.emit(Opcode::Print, {scalar(call.getArgOperand(0)), scalar(call.getArgOperand(1))});
  const auto* buffer = llvm::dyn_cast<llvm::AllocaInst>(call.getArgOperand(1));
  return {builder_.constant(Type::I32, buffer ? buffer->getAllocatedType()->getNumContainedTypes() : 0)};
}

Parts Translator::builtin(const llvm::CallInst& call, Opcode opcode) {
  ir::Op op{.opcode = opcode};
  if (ir::has(opcode, ir::Immediate)) op.immediate = trailingConstant(call);
  for (const llvm::Value* argument : call.args()) op.operands.push_back(scalar(argument));

  if (opcode == Opcode::Fence || ir::isReadModifyWrite(opcode)) {
    const bool isFence = opcode == Opcode::Fence;
    op.access = {.alignment = isFence ? 1 : ir::sizeOf(kernel_.typeOf(op.operands[1])),
                 .order = isFence ? ir::Order::Sequential : ir::Order::Relaxed,
                 .scope = static_cast<ir::Scope>(trailingConstant(call))};
  }
  op.operands.resize(ir::infoOf(opcode).operands.size());

  std::vector<Type> types;
  for (const Piece& piece : piecesOf(call.getType())) types.push_back(piece.type);
  const std::vector<Value>& results = kernel_[builder_.append(std::move(op), types)].results;
  return {results.begin(), results.end()};
}

Parts Translator::intrinsic(const llvm::CallInst& call) {
  const auto fence = [&](ir::Scope scope) {
    builder_.access(Opcode::Fence, {}, {.order = ir::Order::Sequential, .scope = scope});
  };
  switch (call.getIntrinsicID()) {
    case Intrinsic::experimental_noalias_scope_decl:
    case Intrinsic::lifetime_start:
    case Intrinsic::lifetime_end:
    case Intrinsic::nvvm_nanosleep:
    case Intrinsic::prefetch:
    case Intrinsic::stackrestore: return {};
    case Intrinsic::stacksave: return zeros(call.getType());
    case Intrinsic::trap:
    case Intrinsic::debugtrap: builder_.emit(Opcode::Trap, {builder_.constant(Type::Ptr, 0)}); return {};
    case Intrinsic::nvvm_membar_cta: fence(ir::Scope::Block); return {};
    case Intrinsic::nvvm_membar_gl: fence(ir::Scope::Device); return {};
    case Intrinsic::nvvm_membar_sys: fence(ir::Scope::System); return {};
    case Intrinsic::nvvm_bar_warp_sync: builder_.emit(Opcode::SyncWarp, {scalar(call.getArgOperand(0))}); return {};
    case Intrinsic::nvvm_barrier_cta_sync_all:
    case Intrinsic::nvvm_barrier_cta_sync_aligned_all: builder_.emit(Opcode::Barrier); return {};
    default: break;
  }
  if (const std::optional<Value> value = specialRegister(builder_, call.getCalledFunction()->getName()))
    return {*value};
  return elementwise(call);
}

}  // namespace rewarp::frontend
