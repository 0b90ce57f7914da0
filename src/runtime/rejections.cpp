#include "runtime/rejections.h"

namespace rewarp::runtime {

std::vector<Diagnostic> diagnoseRejections(const ir::Program& program, const ir::Kernel& kernel, Severity severity) {
  std::vector<Diagnostic> diagnostics;
  diagnostics.reserve(kernel.rejections.size());
  for (const ir::Rejection& rejection : kernel.rejections) {
    diagnostics.push_back({.severity = severity,
                           .code = "unsupported_construct",
                           .message = rejection.reason,
                           .location = program.resolve(rejection.location),
                           .label = rejection.feature,
                           .suggestedFix = rejection.suggestion});
  }
  return diagnostics;
}

void throwIfRejected(const ir::Program& program, const ir::Kernel& kernel) {
  if (kernel.rejections.empty()) return;
  throw Error(Failure::Unsupported, diagnoseRejections(program, kernel, Severity::Error));
}

}  // namespace rewarp::runtime
