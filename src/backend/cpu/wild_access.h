#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace rewarp::cpu {

struct WildAccess {
  /// None where the processor does not say: for an address outside the address space, or a misaligned vector.
  std::optional<uintptr_t> address;
};

/// From now on, a wild access fails its launch and not the process. This installs handlers of SIGSEGV and SIGBUS, once,
/// which pass every other signal to those that they replace.
void surviveWildAccesses();

/// Calls `code`, and after the above abandons it if it touches memory that the process lacks. No destructor within it
/// then runs.
std::optional<WildAccess> catchWildAccess(const std::function<void()>& code);

}  // namespace rewarp::cpu
