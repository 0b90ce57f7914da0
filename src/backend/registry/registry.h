#pragma once

#include <span>
#include <string_view>

#include "runtime/backend.h"

namespace rewarp::registry {

/// The back ends of this build, the default first. They last as long as the process.
std::span<const runtime::Backend* const> backends();

/// "auto" is the best one here. Throws an Unsupported Error for a back end that this build lacks, and a BadInput one
/// for a name that is none.
const runtime::Backend& findBackend(std::string_view name);

}  // namespace rewarp::registry
