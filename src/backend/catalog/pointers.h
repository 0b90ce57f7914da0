#pragma once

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

/// Whether the kernel may find a pointer in its arrays or its arguments' numbers, leave one in an array, or get the
/// address of a function as an argument. Those that
/// it only keeps in its own variables do not count.
bool sharesPointersWithHost(ir::Kernel kernel);

}  // namespace rewarp::catalog
