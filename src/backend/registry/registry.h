#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/backend.h"

namespace rewarp::registry {

/// The back ends of this build, the default first. They last as long as the process.
std::span<const runtime::Backend* const> backends();

/// "auto" is the best one here. Throws an Unsupported Error for a back end that this build lacks, and a BadInput one
/// for a name that is none.
const runtime::Backend& findBackend(std::string_view name);

/// Throws as `findBackend` does for a name that is none of those `known`.
[[noreturn]] void refuseName(std::string_view name, std::span<const std::string> known);

}  // namespace rewarp::registry
