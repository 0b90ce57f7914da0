#pragma once

#include <cstdint>
#include <string>

#include "support/dim3.h"

namespace rewarp::cpu {

/// The size from which a buffer is too large for lanes' addresses to be told apart by their low 32 bits.
inline constexpr uint64_t kHugeBufferBytes = (uint64_t{1} << 32) - (uint64_t{1} << 24);

/// What compiled code assumes of its launches. The launcher checks each, and compiles a variant for each case it meets.
struct Variant {
  Dim3 block;
  /// Some buffer may have kHugeBufferBytes or more, or a row of the grid has 2^31 threads or more.
  bool huge = false;
  /// No two pointer parameters reach the same memory.
  bool disjoint = false;
  /// This many neighbouring blocks along x run as one. The code sees a grid that is as many times narrower.
  uint32_t merged = 1;

  uint32_t threads() const { return block.count() * merged; }

  bool operator==(const Variant&) const = default;
};

enum class OutputKind : uint8_t { SharedObject, Assembly, LlvmIr, LoweredIr, Remarks };

/// What every loop over threads should have, as far as its warp ops and its length allow. 0 leaves it to the compiler.
struct GangRequest {
  uint32_t lanes = 0;
  uint32_t threads = 0;
};

struct CodeOptions {
  Variant variant;
  bool optimize = true;
  /// An LLVM processor name such as "x86-64-v2" or "neoverse-n1"; empty for this machine's.
  std::string processor;
  OutputKind output = OutputKind::SharedObject;
  GangRequest gang;
};

}  // namespace rewarp::cpu
