#include "backend/ptx/codegen/unit.h"

#include <fmt/core.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/NVPTXAddrSpace.h>

#include <algorithm>
#include <cstring>

#include "backend/ptx/select/names.h"

namespace rewarp::nvptx {
namespace {

namespace Spaces = llvm::NVPTXAS;

char constraintOf(const llvm::Type* type) {
  if (type->isPointerTy()) return 'l';
  if (type->isFloatTy()) return 'f';
  if (type->isDoubleTy()) return 'd';
  const unsigned width = type->getPrimitiveSizeInBits();
  return width == 1 ? 'b' : width == 16 ? 'h' : width == 32 ? 'r' : 'l';
}

}  // namespace

std::string registerList(size_t first, size_t count) {
  std::string list;
  for (size_t i = 0; i < count; ++i) list += fmt::format("{}${}", i == 0 ? "" : ", ", first + i);
  return count == 1 ? list : '{' + list + '}';
}

Unit::Unit(llvm::Module& module, const ir::Program& program, const Target& target, bool optimizes)
    : module(module),
      program(program),
      target(target),
      architecture(*target.architecture),
      optimizes(optimizes),
      b(module.getContext()),
      debug_(module) {
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  debug_.createCompileUnit(llvm::dwarf::DW_LANG_C, fileOf(program.kernels[0].location.file), "rewarp", true, "", 0, "",
                           llvm::DICompileUnit::DebugDirectivesOnly);
}

llvm::DIFile* Unit::fileOf(uint32_t index) {
  return debug_.createFile(index < program.files.size() ? toPlainText(program.files[index]) : "kernel", "");
}

llvm::Type* Unit::typeOf(ir::Type type) {
  switch (type) {
    case ir::Type::F16: return b.getHalfTy();
    case ir::Type::F32: return b.getFloatTy();
    case ir::Type::F64: return b.getDoubleTy();
    case ir::Type::Ptr: return b.getPtrTy();
    default: return b.getIntNTy(bitWidth(type));
  }
}

llvm::BasicBlock* Unit::newBlock() {
  return llvm::BasicBlock::Create(b.getContext(), "", b.GetInsertBlock()->getParent());
}

llvm::Function* Unit::beginEntry(const ir::Kernel& kernel, const std::string& name, std::optional<Dim3> block) {
  std::vector<llvm::Type*> types;
  types.reserve(kernel.parameters.size());
  for (const ir::Parameter& parameter : kernel.parameters) types.push_back(typeOf(kernel.typeOf(parameter.value)));
  llvm::Function* entry = llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), types, false),
                                                 llvm::Function::ExternalLinkage, name, module);
  entry->setCallingConv(llvm::CallingConv::PTX_Kernel);
  entry->setConvergent();
  entry->setDoesNotThrow();
  if (block) {
    entry->addFnAttr("nvvm.maxntid", fmt::format("{},{},{}", block->x, block->y, block->z));
  } else if (kernel.maxThreads != 0) {
    entry->addFnAttr("nvvm.maxntid", std::to_string(kernel.maxThreads));
  }
  // No pointer is `noalias`: LLVM would conclude that a barrier cannot change what it points to.
  for (const auto& [parameter, argument] : llvm::zip(kernel.parameters, entry->args())) {
    const uint32_t size = parameter.aggregateSize;
    if (size == 0) continue;
    llvm::AttrBuilder attributes(b.getContext());
    attributes.addByValAttr(llvm::ArrayType::get(b.getInt8Ty(), size));
    argument.addAttrs(attributes.addAlignmentAttr(std::min(size & -size, kWidestAccess)));
  }

  llvm::DIFile* file = fileOf(kernel.location.file);
  scope_ = debug_.createFunction(file, name, "", file, kernel.location.line,
                                 debug_.createSubroutineType(debug_.getOrCreateTypeArray({})), kernel.location.line,
                                 llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
  entry->setSubprogram(scope_);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", entry));
  locate(kernel.location);
  return entry;
}

void Unit::locate(ir::Location location) {
  llvm::DIFile* file = location.line == 0 ? scope_->getFile() : fileOf(location.file);
  llvm::DILocalScope* scope = scope_;
  if (file != scope_->getFile()) scope = debug_.createLexicalBlockFile(scope_, file);
  b.SetCurrentDebugLocation(llvm::DILocation::get(b.getContext(), location.line, location.column, scope));
}

/// Sizes are whole words, because an atomic on a byte works on the word around it.
llvm::Value* Unit::addShared(std::string_view name, std::optional<uint64_t> size, uint32_t alignment) {
  auto* type = llvm::ArrayType::get(b.getInt8Ty(), size ? llvm::alignTo(std::max<uint64_t>(*size, 1), 4) : 0);
  auto* variable = new llvm::GlobalVariable(
      module, type, false, size ? llvm::GlobalValue::InternalLinkage : llvm::GlobalValue::ExternalLinkage,
      size ? llvm::UndefValue::get(type) : nullptr,
      fmt::format("shared{}_{}", module.global_size(), toIdentifier(name)), nullptr, llvm::GlobalValue::NotThreadLocal,
      Spaces::ADDRESS_SPACE_SHARED);
  variable->setAlignment(llvm::Align(std::max(alignment, kWidestAccess)));
  return b.CreateAddrSpaceCast(variable, b.getPtrTy());
}

llvm::Constant* Unit::global(uint32_t index) {
  const ir::Global& declared = program.globals[index];
  if (const auto [known, isNew] = globals_.try_emplace(index); !isNew) {
    if (known->second != nullptr) return known->second;
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "unsupported_construct",
                           .message = fmt::format("`{}` leads back to its own address, which PTX cannot declare",
                                                  declared.name),
                           .location = program.resolve(program.kernels[0].location),
                           .suggestedFix = "run the kernel with --backend ptx or cpu, which place it themselves"});
  }

  const uint64_t size = llvm::alignTo(std::max<uint64_t>(declared.size, 1), declared.relocations.empty() ? 4 : 8);
  llvm::Constant* contents = llvm::Constant::getNullValue(llvm::ArrayType::get(b.getInt8Ty(), size));
  if (!declared.initializer.empty() || !declared.relocations.empty()) {
    std::vector<uint8_t> bytes = declared.initializer;
    bytes.resize(size);
    std::vector<ir::Global::Relocation> relocations = declared.relocations;
    std::ranges::sort(relocations, {}, &ir::Global::Relocation::offset);
    std::vector<llvm::Constant*> parts;
    uint64_t done = 0;
    const auto addBytesUpTo = [&](uint64_t end) {
      if (end > done)
        parts.push_back(llvm::ConstantDataArray::get(b.getContext(), llvm::ArrayRef(&bytes[done], end - done)));
    };
    for (const auto& [offset, pointee] : relocations) {
      addBytesUpTo(offset);
      uint64_t addend = 0;
      std::memcpy(&addend, &bytes[offset], sizeof addend);
      parts.push_back(llvm::ConstantExpr::getGetElementPtr(b.getInt8Ty(), global(pointee), b.getInt64(addend)));
      done = offset + sizeof addend;
    }
    addBytesUpTo(size);
    contents = llvm::ConstantStruct::getAnon(parts, /*Packed=*/true);
  }

  const bool isNamed = !declared.symbol.empty();
  auto* variable = new llvm::GlobalVariable(
      module, contents->getType(), false,
      isNamed ? llvm::GlobalValue::ExternalLinkage : llvm::GlobalValue::InternalLinkage, contents,
      isNamed ? toIdentifier(declared.symbol) : fmt::format("global{}_{}", index, toIdentifier(declared.name)), nullptr,
      llvm::GlobalValue::NotThreadLocal,
      declared.space == ir::Global::Space::Constant ? Spaces::ADDRESS_SPACE_CONST : Spaces::ADDRESS_SPACE_GLOBAL, true);
  variable->setAlignment(llvm::Align(std::max(declared.alignment, kWidestAccess)));
  return globals_[index] = llvm::ConstantExpr::getAddrSpaceCast(variable, b.getPtrTy());
}

std::vector<llvm::Value*> Unit::inlinePtx(const std::string& text, llvm::ArrayRef<llvm::Type*> results,
                                          llvm::ArrayRef<llvm::Value*> operands, Effect effect) {
  std::string constraints;
  std::vector<llvm::Type*> types;
  // A guarded load clears its results before it reads its address.
  const char* output = effect == Effect::Reads ? "=&" : "=";
  for (const llvm::Type* result : results) constraints += fmt::format("{}{},", output, constraintOf(result));
  for (const llvm::Value* operand : operands) {
    types.push_back(operand->getType());
    constraints += fmt::format("{},", constraintOf(types.back()));
  }
  effect == Effect::None ? constraints.pop_back() : void(constraints += "~{memory}");
  llvm::Type* result = results.empty()       ? b.getVoidTy()
                       : results.size() == 1 ? results[0]
                                             : llvm::StructType::get(b.getContext(), results);
  llvm::CallInst* call = b.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(result, types, false), text, constraints, effect != Effect::None),
      operands);
  call->setDoesNotThrow();
  if (effect == Effect::None || effect == Effect::Reads) call->addFnAttr(llvm::Attribute::WillReturn);
  if (effect == Effect::None) call->setDoesNotAccessMemory();
  if (effect == Effect::Reads) call->setOnlyReadsMemory();
  if (effect == Effect::Convergent) call->setConvergent();

  std::vector<llvm::Value*> values(results.size(), call);
  for (unsigned i = 0; values.size() > 1 && i < values.size(); ++i) values[i] = b.CreateExtractValue(call, i);
  return values;
}

}  // namespace rewarp::nvptx
