#pragma once

#include <memory>

#include "rewarp/backend.h"
#include "runtime/backend.h"

namespace rewarp::catalog {

/// Runs launches on host memory on any back end. Where that has memory of its own, each launch uploads the buffers that
/// its parameters point into and the globals that it names, or an Image of all memory if it shares pointers with the
/// host, and brings back the bytes that it has changed.
std::unique_ptr<runtime::Backend> createBridge(std::shared_ptr<Backend> backend);

}  // namespace rewarp::catalog
