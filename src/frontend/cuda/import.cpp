#include "frontend/cuda/import.h"

#include <fmt/core.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include "frontend/cuda/builtins.h"
#include "frontend/cuda/entry.h"
#include "frontend/cuda/structurize.h"
#include "ir/layout_fit.h"

namespace rewarp::frontend {
namespace {

ir::Parameter describe(const llvm::Argument& argument) {
  ir::Parameter parameter{.name = argument.getName().str(), .isRestrict = argument.hasNoAliasAttr()};
  const llvm::Function& function = *argument.getParent();
  const unsigned index = argument.getArgNo();
  if (parameter.name.empty()) parameter.name = fmt::format("arg{}", index);
  if (argument.hasByValAttr()) {
    const uint64_t size = function.getDataLayout().getTypeAllocSize(argument.getParamByValType());
    parameter.aggregateSize = std::min<uint64_t>(size, UINT32_MAX);
    parameter.isRestrict = false;
  }
  if (const llvm::DISubprogram* declaration = function.getSubprogram()) {
    parameter.layout = layoutOf(declaration->getType()->getTypeArray()[index + 1]);
  }
  return parameter;
}

void addParameters(const llvm::Function& function, Translator& translator, ir::Builder& body) {
  for (const llvm::Argument& argument : function.args()) {
    ir::Parameter parameter = describe(argument);
    if (parameter.aggregateSize > ir::kMaxAggregateBytes) {
      parameter.aggregateSize = ir::kMaxAggregateBytes;
      translator.reject(
          {"kernel_size",
           fmt::format("the parameter `{}` has more than {} bytes", parameter.name, ir::kMaxAggregateBytes),
           "pass a pointer to it"},
          body.location);
    }
    const std::optional<ir::Type> type = scalarType(argument.getType());
    // A bool arrives as the byte that the host stores.
    const bool isBool = type == ir::Type::I1;
    const ir::Type stored = isBool ? ir::Type::I8 : type.value_or(ir::Type::I64);
    parameter.layout = ir::cutToFit(parameter.layout, ir::argumentSize(parameter, stored));
    const ir::Value value = body.kernel().addParameter(parameter, stored);
    translator.bind(&argument, {isBool ? body.withConstant(ir::Opcode::Ne, value, 0) : value});
    if (!type) {
      translator.reject({"type", fmt::format("the parameter `{}` has a type that cannot be passed", parameter.name),
                         "pass it in a struct"},
                        body.location);
    }
  }
}

ir::Kernel importKernel(llvm::Function& function, Globals& globals, Locator& locator) {
  ir::Kernel kernel;
  kernel.name = sourceName(function);
  kernel.symbol = function.getName();
  kernel.maxThreads = function.getFnAttributeAsParsedInteger("nvvm.maxntid");
  if (const llvm::DISubprogram* declaration = function.getSubprogram()) {
    kernel.location = locator.locate(declaration->getFile(), declaration->getLine());
  }
  Translator translator(function.getDataLayout(), kernel, globals, locator);
  ir::Builder body(kernel, kernel.body.ops, kernel.location);
  try {
    addParameters(function, translator, body);
    for (const llvm::BasicBlock& block : function) {
      if (llvm::isa<llvm::IndirectBrInst, llvm::CallBrInst>(block.getTerminator())) {
        throw Inexpressible{"indirect_branch", "computed goto is not supported", "use a switch"};
      }
    }
    if (kernel.rejections.empty()) structurize(function, translator, body);
  } catch (const Inexpressible& problem) {
    translator.reject(problem, kernel.location);
  }
  if (!kernel.rejections.empty()) {
    kernel.body.ops.clear();
    body.emit(ir::Opcode::Exit);
  }
  return kernel;
}

}  // namespace

ir::Program importProgram(const llvm::Module& module, std::span<llvm::Function* const> kernels,
                          std::span<const std::string> sources) {
  ir::Program program;
  program.files = {sources.front()};
  Globals globals(module, program.globals);
  Locator locator(sources, program.files);
  for (llvm::Function* kernel : kernels) program.kernels.push_back(importKernel(*kernel, globals, locator));
  return program;
}

}  // namespace rewarp::frontend
