#pragma once

#include <memory>

#include "runtime/backend.h"

namespace rewarp::reference {

/// The back end named "reference": it runs kernels in the interpreter, and throws every fault that it finds.
std::unique_ptr<runtime::Backend> createBackend();

}  // namespace rewarp::reference
