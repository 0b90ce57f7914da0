#pragma once

#include <vector>

#include "ir/program.h"

namespace rewarp::catalog {

/// Makes the Program's one kernel compute with the host's addresses, and translate each as it accesses it, so that
/// pointers in memory mean the same on both sides. It gains two parameters, an Image's bytes and its map, and its own
/// pointer parameters go unused. Returns those of them that must point into an allocation, unless they are null.
/// A device that `hasHeap` gets any pointer that is not in the Image as it is.
std::vector<uint32_t> useImage(ir::Program& program, bool hasHeap);

}  // namespace rewarp::catalog
