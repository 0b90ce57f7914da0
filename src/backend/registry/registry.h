#pragma once

#include <span>
#include <string_view>

#include "runtime/backend.h"

namespace rewarp::registry {

/// The back ends that work on the runtime's own launches. They last as long as the process. A name that a user gives
/// goes to backend/catalog, which has these and all the others.
std::span<const runtime::Backend* const> backends();

/// One of those.
const runtime::Backend& findBackend(std::string_view name);

}  // namespace rewarp::registry
