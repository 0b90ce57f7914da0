#include "runtime/rejections.h"

#include <utility>

namespace rewarp::runtime {

void throwIfRejected(const ir::Program& program, const ir::Kernel& kernel) {
  if (kernel.rejections.empty()) return;
  std::vector<Diagnostic> diagnostics;
  diagnostics.reserve(kernel.rejections.size());
  for (const ir::Rejection& rejection : kernel.rejections) {
    diagnostics.push_back({.code = "unsupported_construct",
                           .message = rejection.reason,
                           .location = program.resolve(rejection.location),
                           .label = rejection.feature,
                           .suggestedFix = rejection.suggestion});
  }
  throw Error(Failure::Unsupported, std::move(diagnostics));
}

}  // namespace rewarp::runtime
