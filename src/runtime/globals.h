#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/program.h"
#include "runtime/launch.h"
#include "support/aligned_bytes.h"

namespace rewarp::runtime {

/// Storage for a program's globals, as its initialisers and relocations leave it. A move keeps the addresses.
class Globals {
 public:
  /// `placed` is empty, or has for each global null or the storage to use, which `initialize` has already filled.
  explicit Globals(const ir::Program& program, std::span<std::byte* const> placed = {});

  /// Writes the initialiser over zeros.
  static void initialize(const ir::Global& global, std::byte* storage);

  /// For Launch::globals. The host may write through them between launches.
  std::span<const Buffer> buffers() const { return buffers_; }

 private:
  std::vector<std::string> names_;
  std::vector<AlignedBytes> storage_;
  std::vector<Buffer> buffers_;
};

}  // namespace rewarp::runtime
