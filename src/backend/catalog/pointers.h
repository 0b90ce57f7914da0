#pragma once

#include <optional>
#include <vector>

#include "ir/program.h"

/// A pointer of the host's means nothing on a device with memory of its own, so the bridge must see each one.
namespace rewarp::catalog {

struct PointerField {
  uint32_t parameter = 0;
  uint64_t offset = 0;
};

/// Gives each pointer to data in a struct parameter a parameter of its own, after the others, and returns them in
/// order.
std::vector<PointerField> liftPointerFields(ir::Kernel& kernel);

/// An access through a pointer that the kernel may have found in its arrays or its arguments' numbers, as against one
/// that it has only kept in its own variables; or a store that would leave one of the device's addresses in an array.
std::optional<ir::Location> findForeignPointer(ir::Kernel kernel);

}  // namespace rewarp::catalog
