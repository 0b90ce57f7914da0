#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rewarp/backend.h"
#include "runtime/globals.h"

namespace rewarp::api {

/// Throws if the back end fails. Even for 0 bytes, there is an allocation.
std::unique_ptr<DeviceMemory> allocateOn(Backend& backend, uint64_t size);

/// A Program's globals on one back end, which must outlive them.
class GlobalStorage {
 public:
  GlobalStorage(const ir::Program& program, Backend& backend);

  std::span<const Binding> bindings() const { return bindings_; }

  void write(std::string_view name, std::span<const std::byte> bytes) const;
  void read(std::string_view name, std::span<std::byte> bytes) const;

 private:
  void moveToDevice(const ir::Program& program, Backend& backend);
  const Binding& find(std::string_view name, size_t size) const;

  std::vector<std::string> names_;  ///< Empty for a literal.
  runtime::Globals host_;
  std::vector<std::unique_ptr<DeviceMemory>> device_;
  std::vector<Binding> bindings_;
};

}  // namespace rewarp::api
