#pragma once

#include <memory>
#include <string_view>

#include "backend/ptx/select/architecture.h"
#include "machine/shape.h"
#include "rewarp/backend.h"

namespace rewarp::nvptx {

/// docs/ptx-backend.md lists its options.
std::shared_ptr<Backend> createBackend();

/// The latest that the GPU runs. Throws an Error if the shape is not that of one of NVIDIA's, or of too old a one.
const Architecture& architectureOf(const machine::MachineShape& shape);

Capabilities capabilitiesOf(const Architecture& architecture);

/// Throws a BadInput Error for a value that means nothing, with no need of a device.
void checkOptions(const BackendOptions& options);

/// Reads a value of the option "ptx-precision", which may be empty. Throws a BadInput Error for any other.
bool allowsTf32(std::string_view precision);

}  // namespace rewarp::nvptx
