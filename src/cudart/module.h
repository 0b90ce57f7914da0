#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ir/binary.h"
#include "runtime/globals.h"

namespace rewarp::cudart {

/// One Program that is linked into the process, with its variables. It lasts as long as the process.
class Module {
 public:
  explicit Module(const void* binary);

  /// The files, the globals and that kernel alone. None if it has no such kernel.
  std::optional<ir::Program> decode(std::string_view kernelSymbol) const;

  std::optional<size_t> findVariable(std::string_view symbol) const;
  /// Makes the host's stand-in for a variable its storage, unless it is constant. Host code reads and writes a
  /// `__managed__` variable by name, and nothing tells one from a `__device__` variable.
  void place(size_t variable, std::byte* standIn);
  /// For Launch::globals. They last until a reset.
  std::span<const runtime::Buffer> globals();
  /// Gives each variable its first value again.
  void reset();

 private:
  const std::vector<ir::Global>& declared() const { return binary_.declarations().globals; }

  const ir::BinaryProgram binary_;
  std::unordered_map<std::string_view, size_t> variables_;
  std::vector<std::byte*> placed_;
  std::optional<runtime::Globals> globals_;
};

}  // namespace rewarp::cudart
