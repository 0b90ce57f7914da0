#include "frontend/object/parts.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "frontend/cuda/clang_command.h"
#include "frontend/cuda/clang_errors.h"
#include "frontend/cuda/entry.h"
#include "frontend/cuda/modules.h"
#include "ir/binary.h"
#include "runtime/rejections.h"
#include "support/diagnostic_text.h"

namespace rewarp::frontend {
namespace {

/// The instances of a template mostly share their rejections, so each is named once, with the first kernel to have it.
std::vector<Diagnostic> rejectionsOf(const ir::Program& program, Severity severity) {
  std::vector<Diagnostic> found;
  for (const ir::Kernel& kernel : program.kernels) {
    for (Diagnostic& rejection : runtime::diagnoseRejections(program, kernel, severity)) {
      const auto isSame = [&](const Diagnostic& other) {
        return other.location == rejection.location && other.message == rejection.message;
      };
      if (llvm::any_of(found, isSame)) continue;
      rejection.related.push_back({program.resolve(kernel.location), fmt::format("in the kernel `{}`", kernel.name)});
      found.push_back(std::move(rejection));
    }
  }
  return found;
}

}  // namespace

std::string encodeKernels(llvm::Module& device, const std::vector<std::string>& sources, const ObjectOptions& options,
                          std::string& warnings) {
  const ir::Program program = toProgram(device, selectKernels(device, {}), sources);
  std::vector<Diagnostic> rejections =
      rejectionsOf(program, options.deferRejections ? Severity::Warning : Severity::Error);
  if (!options.deferRejections && !rejections.empty()) {
    rejections.push_back({.severity = Severity::Note,
                          .code = "unsupported_construct",
                          .message = "with --defer-unsupported or REWARP_DEFER_UNSUPPORTED=1, the build goes on and "
                                     "only a launch of such a kernel fails"});
    throw Error(Failure::Unsupported, std::move(rejections));
  }
  warnings += renderDiagnostics(rejections);
  return ir::encode(program);
}

std::string assemble(const std::filesystem::path& input, const std::vector<std::string>& flags) {
  Arguments command{clangProgram(), "-Qunused-arguments", "-fno-crash-diagnostics", "-c", input.string(), "-o", "-"};
  llvm::append_range(command, flags);
  command.emplace_back("-w");
  ProcessResult clang = runProcess(command);
  if (!clang.succeeded()) throw Error(Failure::BadInput, errorsOf(clang));
  return std::move(clang.output);
}

}  // namespace rewarp::frontend
