#include "support/diagnostic.h"

#include <utility>

namespace rewarp {

Error::Error(Failure failure, Diagnostic diagnostic) : Error(failure, std::vector{std::move(diagnostic)}) {}

Error::Error(Failure failure, std::vector<Diagnostic> diagnostics)
    : failure_(failure), diagnostics_(std::move(diagnostics)) {}

void internalError(std::string message) {
  throw Error(Failure::Internal,
              Diagnostic{.code = "internal_error",
                         .message = std::move(message),
                         .suggestedFix = "this is a bug in rewarp: report it with the source, the spec and the output "
                                         "of `rewarp doctor`"});
}

}  // namespace rewarp
