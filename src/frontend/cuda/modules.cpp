#include "frontend/cuda/modules.h"

#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include "frontend/cuda/flatten.h"
#include "frontend/cuda/import.h"
#include "ir/verify.h"

namespace rewarp::frontend {

std::unique_ptr<llvm::Module> readBitcode(std::string_view bitcode, llvm::LLVMContext& context) {
  auto module = llvm::parseBitcodeFile({bitcode, "bitcode"}, context);
  if (module) return std::move(*module);
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "missing_tool",
                         .message = "cannot read what Clang wrote: " + llvm::toString(module.takeError()),
                         .suggestedFix = "set REWARP_CLANG to Clang 22"});
}

std::unique_ptr<llvm::Module> link(Modules modules) {
  std::unique_ptr<llvm::Module> linked = std::move(modules.front());
  // LLVM's own handler ends the process.
  std::string problem;
  linked->getContext().setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* info, void* text) {
        llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        info->print(printer);
      },
      &problem);
  for (std::unique_ptr<llvm::Module>& module : llvm::drop_begin(modules)) {
    const std::string source = module->getSourceFileName();
    if (!llvm::Linker::linkModules(*linked, std::move(module))) continue;
    throw Error(Failure::BadInput, Diagnostic{.code = "compile_error",
                                              .message = fmt::format("the sources do not link: {}", problem),
                                              .location = {source}});
  }
  linked->getContext().setDiagnosticHandlerCallBack(nullptr);
  return linked;
}

ir::Program toProgram(llvm::Module& module, const std::vector<llvm::Function*>& kernels,
                      std::span<const std::string> sources) {
  flatten(module, kernels);
  ir::Program program = importProgram(module, kernels, sources);
  const std::vector<Diagnostic> problems = ir::verify(program);
  if (!problems.empty()) {
    internalError(fmt::format("the CUDA front end made an invalid program of {}:{}: {}", problems[0].location.file,
                              problems[0].location.line, problems[0].message));
  }
  return program;
}

}  // namespace rewarp::frontend
