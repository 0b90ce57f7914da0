#pragma once

#include <memory>

#include "rewarp/backend.h"
#include "runtime/backend.h"

namespace rewarp::catalog {

/// The two back ends that work on the runtime's own launches, which tell them more than a public Launch does.
const std::shared_ptr<Backend>& cpuBackend();
const std::shared_ptr<Backend>& referenceBackend();

/// What one of those two wraps; null for any other back end.
const runtime::Backend* nativeOf(const Backend& backend);

}  // namespace rewarp::catalog
