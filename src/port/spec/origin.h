#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostic.h"

namespace rewarp::port {

/// Where a spec says something.
struct Origin {
  std::string key;  ///< Such as "tensors.x.shape[1]".
  SourceLocation location;

  /// A diagnostic at this place, whose message starts with the key.
  Diagnostic diagnostic(std::string code, std::string_view message, std::string fix = {}) const;
  /// Throws it as a BadInput Error.
  [[noreturn]] void fail(std::string code, std::string_view message, std::string fix = {}) const;
};

/// A fix for the misspelt `name`: "did you mean `x`?" if one of `known` is near, and otherwise a list of them all.
std::string suggest(std::string_view name, const std::vector<std::string_view>& known);

/// The one of `known`, which is not empty, that the fewest edits turn `name` into.
std::string_view nearestName(std::string_view name, const std::vector<std::string_view>& known);

}  // namespace rewarp::port
