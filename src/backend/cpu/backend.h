#pragma once

#include <memory>

#include "runtime/backend.h"

namespace rewarp::cpu {

/// Runs kernels as SIMD code on this machine's cores. It checks no memory access: a kernel that strays can crash the
/// process, and one that never ends does not return.
std::unique_ptr<runtime::Backend> createBackend();

}  // namespace rewarp::cpu
