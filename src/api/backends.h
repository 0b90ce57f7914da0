#pragma once

#include "rewarp/backend.h"
#include "runtime/backend.h"

namespace rewarp::api {

/// Throws unless there is a back end, and it can run here.
void requireAvailable(const Backend* backend);

/// The two back ends that work on the runtime's own launches, which tell them more than a public Launch does.
const std::shared_ptr<Backend>& cpuBackend();
const std::shared_ptr<Backend>& referenceBackend();

/// What one of those two wraps; null for any other back end.
const runtime::Backend* nativeOf(const Backend& backend);

/// Backend::compile for one of those two, with substitution on.
std::unique_ptr<Executable> compileSubstituting(Backend& backend, const Program& program, bool optimize);

}  // namespace rewarp::api
