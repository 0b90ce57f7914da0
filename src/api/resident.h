#pragma once

#include <memory>
#include <span>

#include "rewarp/arguments.h"
#include "rewarp/backend.h"

namespace rewarp {

/// Each function adds what it copies to `transfers` and to the call's own `counts`.
struct Resident::State {
  /// Which of the two copies are up to date.
  enum class Current : uint8_t { Host, Device, Both, Neither };

  /// Makes the array current.
  void fetch(Transfers& counts);
  /// These make it current for a kernel, which may be about to write it.
  void useOnHost(bool isWritten, Transfers& counts);
  DeviceMemory& useOn(const std::shared_ptr<Backend>& device, bool isWritten, Transfers& counts);

  Array array;
  Current current = Current::Host;
  std::shared_ptr<Backend> backend;
  std::unique_ptr<DeviceMemory> memory;
  Transfers transfers;
};

}  // namespace rewarp
