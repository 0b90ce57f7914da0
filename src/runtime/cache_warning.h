#pragma once

#include <optional>
#include <string_view>

#include "support/diagnostic.h"

/// The warning that the cache cannot be written. A process and those that it forks give it once between them.
namespace rewarp::runtime {

/// Prints it on standard error, unless it is deferred or has been given.
void warnOfCache(std::string_view message);

/// Passes on the warning if it is in a child's standard error, which the user does not see.
void relayCacheWarning(std::string_view errors);

/// For a caller that reports the warning with its own. It must come before any fork.
void deferCacheWarning();
std::optional<Diagnostic> deferredCacheWarning();

}  // namespace rewarp::runtime
