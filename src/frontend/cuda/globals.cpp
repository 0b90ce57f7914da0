#include "frontend/cuda/globals.h"

#include <fmt/core.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Support/xxhash.h>

#include "frontend/cuda/debug_info.h"
#include "ir/layout_fit.h"

namespace rewarp::frontend {
namespace {

ir::Global::Space spaceOf(const llvm::GlobalVariable& variable) {
  if (variable.isConstant() && !variable.isExternallyInitialized()) return ir::Global::Space::Literal;
  return variable.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_CONST ? ir::Global::Space::Constant
                                                                          : ir::Global::Space::Device;
}

/// Clang marks the variables that host code can name, constant ones too, as initialised from outside.
bool isVisibleToHost(const llvm::GlobalVariable& variable) {
  if (isShared(variable)) return false;
  return isDeclaredMutable(variable) || (variable.isExternallyInitialized() && declarationOf(variable));
}

void writeBits(const llvm::APInt& bits, uint64_t offset, ir::Global& global) {
  if (bits.isZero()) return;
  const unsigned size = (bits.getActiveBits() + 7) / 8;
  const llvm::APInt bytes = bits.zextOrTrunc(8 * size);
  global.initializer.resize(std::max<uint64_t>(global.initializer.size(), offset + size));
  for (unsigned i = 0; i < size; ++i) global.initializer[offset + i] = bytes.extractBitsAsZExtValue(8, 8 * i);
}

}  // namespace

bool isShared(const llvm::GlobalVariable& variable) {
  return variable.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_SHARED;
}

std::string sourceName(const llvm::GlobalVariable& variable) {
  const llvm::DIVariable* declaration = declarationOf(variable);
  if (!declaration) {
    // Clang names the initialiser of a local table "__const.FUNCTION.NAME", and a copy of a constant "NAME.const".
    llvm::StringRef name = variable.getName();
    if (name.starts_with("__const.")) return name.split('.').second.split('.').second.str();
    if (name.starts_with(".str")) return "string";
    name.consume_back(".const");
    const std::string demangled = llvm::demangle(name);
    return demangled.substr(demangled.rfind(':') + 1);
  }
  std::string name = declaration->getName().str();
  for (const llvm::DIScope* scope = declaration->getScope(); llvm::isa_and_present<llvm::DINamespace>(scope);
       scope = scope->getScope()) {
    if (!scope->getName().empty()) name.insert(0, scope->getName().str() + "::");
  }
  return name;
}

uint64_t functionAddress(const llvm::Function& function) {
  std::string name = function.getName().str();
  if (function.hasLocalLinkage()) name += function.getParent()->getSourceFileName();
  // No memory is up here. An odd pointer to a member function would mean a virtual one.
  constexpr uint64_t kBase = uint64_t{0x7e} << 56;
  return kBase + (llvm::xxh3_64bits(name) >> 12 << 4);
}

Globals::Globals(const llvm::Module& module, std::vector<ir::Global>& globals) : module_(module), globals_(globals) {
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (!isVisibleToHost(variable)) continue;
    try {
      indexOf(variable);
    } catch (const Inexpressible& failure) {
      failures_[&variable] = failure;
    }
  }
}

uint32_t Globals::indexOf(const llvm::GlobalVariable& variable) {
  if (const auto failure = failures_.find(&variable); failure != failures_.end()) throw Inexpressible(failure->second);
  if (const auto known = indices_.find(&variable); known != indices_.end()) return known->second;
  const llvm::DataLayout& layout = module_.getDataLayout();
  if (!variable.hasInitializer() || isShared(variable)) {
    throw Inexpressible{"undefined_symbol", fmt::format("`{}` is not defined in device memory", sourceName(variable)),
                        "add the file that defines it to the sources"};
  }

  // The initialiser may hold the address of this variable, and add others.
  const uint32_t index = indices_[&variable] = globals_.size();
  globals_.push_back({.name = sourceName(variable),
                      .space = spaceOf(variable),
                      .size = layout.getTypeAllocSize(variable.getValueType()),
                      .alignment = static_cast<uint32_t>(layout.getPreferredAlign(&variable).value())});
  ir::Global global = globals_.back();
  global.alignment = variable.getAlign() ? variable.getAlign()->value() : global.alignment;
  if (const llvm::DIVariable* declaration = declarationOf(variable)) {
    global.layout = ir::cutToFit(layoutOf(declaration->getType()), global.size);
  }
  if (global.space != ir::Global::Space::Literal) global.symbol = variable.getName();
  write(*variable.getInitializer(), 0, global);
  globals_[index] = std::move(global);
  return index;
}

ir::Value Globals::isInConstantMemory(ir::Builder& builder, ir::Value pointer) const {
  using ir::Opcode;
  const auto bitsOf = [&](ir::Value address) { return builder.emit(Opcode::Bitcast, ir::Type::I64, {address}); };
  ir::Value inside = builder.constant(ir::Type::I1, 0);
  for (size_t i = 0; i < globals_.size(); ++i) {
    if (globals_[i].space != ir::Global::Space::Constant) continue;
    const ir::Value offset =
        builder.emit(Opcode::Sub, {bitsOf(pointer), bitsOf(builder.leaf(Opcode::GlobalAddress, i))});
    inside = builder.emit(Opcode::Or, {inside, builder.withConstant(Opcode::ULt, offset, globals_[i].size)});
  }
  return inside;
}

void Globals::write(const llvm::Constant& value, uint64_t offset, ir::Global& global) {
  const llvm::DataLayout& layout = module_.getDataLayout();
  llvm::Type* type = value.getType();
  if (value.isNullValue() || llvm::isa<llvm::UndefValue>(value)) return;

  if (type->isAggregateType() || type->isVectorTy()) {
    auto* record = llvm::dyn_cast<llvm::StructType>(type);
    for (unsigned i = 0; const llvm::Constant* element = value.getAggregateElement(i); ++i) {
      const uint64_t within = record ? layout.getStructLayout(record)->getElementOffset(i)
                                     : i * layout.getTypeAllocSize(element->getType());
      write(*element, offset + within, global);
      if (type->isVectorTy() && i + 1 == llvm::cast<llvm::FixedVectorType>(type)->getNumElements()) break;
    }
    return;
  }
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value))
    return writeBits(integer->getValue(), offset, global);
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value)) {
    return writeBits(real->getValue().bitcastToAPInt(), offset, global);
  }
  const auto* cast = llvm::dyn_cast<llvm::ConstantExpr>(&value);
  if (cast && (cast->getOpcode() == llvm::Instruction::PtrToInt || cast->getOpcode() == llvm::Instruction::IntToPtr)) {
    return write(*cast->getOperand(0), offset, global);
  }

  llvm::APInt addend(64, 0);
  const llvm::Value* base =
      type->isPointerTy() ? value.stripAndAccumulateConstantOffsets(layout, addend, true) : nullptr;
  if (const auto* variable = llvm::dyn_cast_if_present<llvm::GlobalVariable>(base)) {
    global.relocations.push_back({offset, indexOf(*variable)});
  } else if (const auto* function = llvm::dyn_cast_if_present<llvm::Function>(base)) {
    addend += functionAddress(*function);
  } else {
    throw Inexpressible{"initializer",
                        fmt::format("the initialiser of `{}` is not a constant or an address", global.name)};
  }
  writeBits(addend, offset, global);
}

}  // namespace rewarp::frontend
