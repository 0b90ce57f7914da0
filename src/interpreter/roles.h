#pragma once

#include <cstdint>
#include <vector>

#include "ir/kernel.h"

namespace rewarp::interpreter {

/// What a memory access is for. CUDA code seldom says so, yet it decides whether an overlap is a fault.
enum class Role : uint8_t {
  Plain,
  /// A store that carries on the copy of a struct, so that its bytes may be padding.
  CopyTail,
  /// The store in a loop that copies bytes, which may be padding if they come from a large struct.
  CopyLoop,
  /// A write that others may meet at any time: a volatile or atomic store, or an update whose result is unused.
  Signal,
  /// A read that expects others to write meanwhile, and learns what they had done before: an atomic load, an update
  /// whose result is used, or a volatile load that ends a loop or only ever decides branches.
  Poll,
  /// An ordinary load that an atomic then checks: the seed of a CAS loop, or the test before an atomicMax.
  Guess,
};

/// The role of each op, by index.
std::vector<Role> classifyAccesses(const ir::Kernel& kernel);

}  // namespace rewarp::interpreter
