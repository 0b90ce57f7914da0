#pragma once

#include <cstring>
#include <functional>

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"
#include "backend/device/driver.h"

namespace rewarp::ascendc {

/// Another process runs each launch, so between launches the bytes are here.
struct HeldMemory final : device::Memory {
  explicit HeldMemory(uint64_t size) : bytes(size, '\0') {}

  uint64_t address() const override { return 0; }
  void write(uint64_t offset, std::span<const std::byte> from) override {
    std::memcpy(&bytes[offset], from.data(), from.size());
  }
  void read(uint64_t offset, std::span<std::byte> to) override { std::memcpy(to.data(), &bytes[offset], to.size()); }

  std::string bytes;
};

/// Gives the program's one kernel as an operator that takes the launch.
using Porter = std::function<Operator(const ir::Program&, const Case&)>;

/// A launch as a case, and the operator for it.
struct Ported {
  Ported(const ir::Program& program, const Launch& given, const Porter& port, bool hasGlobals = false);

  /// Passes on the operator's caveats, and keeps what `target` leaves in the case's memories.
  void run(const Launch& given, const std::function<void(const Operator&, Case&)>& target);

  Case launch;
  Operator op;

 private:
  void add(const Binding& binding);

  std::vector<HeldMemory*> memories_;
};

}  // namespace rewarp::ascendc
