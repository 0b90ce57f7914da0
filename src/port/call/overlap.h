#pragma once

#include <dlpack/dlpack.h>

#include "runtime/launch.h"

namespace rewarp::port {

/// Whether two tensors whose buffers meet take turns, as two groups of one matrix's columns do, and so share no byte.
bool interleave(const DLTensor& a, const runtime::Buffer& aBytes, const DLTensor& b, const runtime::Buffer& bBytes);

}  // namespace rewarp::port
