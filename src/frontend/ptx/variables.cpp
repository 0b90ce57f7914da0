#include "frontend/ptx/variables.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>

#include "frontend/ptx/special_registers.h"

namespace rewarp::ptx {
namespace {

using llvm::Constant;

Constant* addressIn(const syntax::Operand& name, Code& code, Type type, Names names) {
  const std::optional<Symbol> symbol = names(name.name);
  if (!symbol) undeclared(name);
  auto* address = llvm::dyn_cast<Constant>(symbol->address);
  if (!address || symbol->space == Space::Shared || symbol->space == Space::Register || type.width != 64) {
    syntax::malformed(name.position, "an initialiser holds only the 64-bit address of a function, .global or .const");
  }
  return llvm::ConstantExpr::getGetElementPtr(code.typeOf(kU8), address, code.constant(kU64, name.bits).raw);
}

}  // namespace

llvm::GlobalVariable& addVariable(llvm::Module& module, Code& code, const syntax::Variable& variable) {
  namespace Spaces = llvm::NVPTXAS;
  if (variable.space != Space::Shared && variable.space != Space::Global && variable.space != Space::Constant) {
    syntax::unsupported(variable.position, "a register, parameter or .local variable outside a function");
  }
  const unsigned space = variable.space == Space::Shared   ? Spaces::ADDRESS_SPACE_SHARED
                         : variable.space == Space::Global ? Spaces::ADDRESS_SPACE_GLOBAL
                                                           : Spaces::ADDRESS_SPACE_CONST;
  auto* type = llvm::ArrayType::get(code.typeOf(variable.type), variable.count);
  auto* global = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::ExternalLinkage,
                                          variable.isExternal ? nullptr : Constant::getNullValue(type), variable.name,
                                          nullptr, llvm::GlobalValue::NotThreadLocal, space);
  global->setAlignment(llvm::Align(variable.alignment));
  return *global;
}

Symbol symbolOf(llvm::GlobalVariable& global, const syntax::Variable& variable) {
  llvm::Type* generic = llvm::PointerType::get(global.getContext(), 0);
  return {variable.space, llvm::ConstantExpr::getAddrSpaceCast(&global, generic), variable.type};
}

void initialize(llvm::GlobalVariable& global, Code& code, const syntax::Variable& variable, Names names) {
  if (variable.initializer.empty()) return;
  std::vector<Constant*> parts;
  uint64_t next = 0;
  const auto padTo = [&](uint64_t index) {
    if (index > next)
      parts.push_back(Constant::getNullValue(llvm::ArrayType::get(code.typeOf(variable.type), index - next)));
    next = index + 1;
  };
  for (const auto& [index, value] : variable.initializer) {
    padTo(index);
    parts.push_back(value.kind == syntax::Operand::Kind::Name
                        ? addressIn(value, code, variable.type, names)
                        : llvm::cast<Constant>(literal(code, value, variable.type.stored()).raw));
  }
  padTo(variable.count);
  global.replaceInitializer(llvm::ConstantStruct::getAnon(parts, /*Packed=*/true));
}

}  // namespace rewarp::ptx
