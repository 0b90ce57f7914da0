#pragma once

#include <memory>

#include "rewarp/backend.h"

/// Ports proved kernels to TileLang; see docs/tilelang.md.
namespace rewarp::tilelang {

std::shared_ptr<Backend> createBackend();

}  // namespace rewarp::tilelang
