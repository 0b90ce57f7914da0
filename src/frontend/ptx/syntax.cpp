#include "frontend/ptx/syntax.h"

#include "support/diagnostic.h"

namespace rewarp::ptx::syntax {

void malformed(Position position, std::string message) {
  throw Error(Failure::BadInput, Diagnostic{.code = "invalid_ptx",
                                            .message = std::move(message),
                                            .location = {"", position.line, position.column}});
}

void unsupported(Position position, const std::string& what) {
  throw Error(Failure::Unsupported, Diagnostic{.code = "unsupported_construct",
                                               .message = what + " is not supported",
                                               .location = {"", position.line, position.column}});
}

}  // namespace rewarp::ptx::syntax
