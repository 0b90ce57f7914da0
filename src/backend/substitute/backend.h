#pragma once

#include <memory>

#include "runtime/backend.h"

namespace rewarp::substitute {

/// The CPU back end under the same name, whose pipelines also heed CompileOptions::substitute; see
/// docs/substitution.md.
std::unique_ptr<runtime::Backend> wrap(std::unique_ptr<runtime::Backend> cpu);

}  // namespace rewarp::substitute
