#pragma once

#include <memory>
#include <vector>

#include "rewarp/backend.h"
#include "runtime/backend.h"

namespace rewarp::api {

std::vector<std::shared_ptr<Backend>> createBuiltinBackends();

/// What one of those wraps, for callers that need artifacts and the interpreter's finer checks.
const runtime::Backend& nativeOf(const Backend& backend);

}  // namespace rewarp::api
