#pragma once

#include "port/spec/binding.h"

namespace rewarp::port {

/// Whether the kernel only copies the elements of its fp8 tensors, and writes them nothing else, so that what their
/// bits mean is no concern of its. False wherever that cannot be shown.
bool onlyMovesFloat8(const Binding& binding);

}  // namespace rewarp::port
