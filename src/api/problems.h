#pragma once

#include <string>
#include <vector>

#include "rewarp/result.h"
#include "support/diagnostic.h"

/// Inside, a failure is an Error; in the public API, it is a Result. These go between the two.
namespace rewarp::api {

Location toLocation(SourceLocation location);
Problem toProblem(const Diagnostic& diagnostic, Failure failure);
Diagnostic toDiagnostic(const Problem& problem);

/// Of the exception that is being handled.
std::vector<Problem> caughtProblems();
[[noreturn]] void raise(std::span<const Problem> problems);

[[noreturn]] void refuse(Failure failure, std::string code, std::string message, std::string fix,
                         const Location& location = {});

/// Every function of the API that can fail is a call to this.
template <typename Body>
auto guard(const Body& body) {
  using Value = std::invoke_result_t<Body>;
  using Guarded = Result<std::conditional_t<std::is_void_v<Value>, std::monostate, Value>>;
  try {
    if constexpr (std::is_void_v<Value>) {
      body();
      return Guarded();
    } else {
      return Guarded(body());
    }
  } catch (...) {
    return Guarded(caughtProblems());
  }
}

template <typename T>
T take(Result<T> result) {
  if (!result) raise(result.problems());
  return *std::move(result);
}

}  // namespace rewarp::api
