#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::analysis {

/// The values from `low` to `high` inclusive, read as unsigned, that are multiples of 2^trailingZeros.
struct Range {
  uint64_t low = 0;
  uint64_t high = 0;
  uint32_t trailingZeros = 0;

  std::optional<uint64_t> constant() const { return low == high ? std::optional(low) : std::nullopt; }
  bool operator==(const Range&) const = default;
};

/// Bounds on integer values, in any thread of any legal launch. They may over-approximate.
/// Branch conditions bound only the parameters of loops, so the range of an op follows from those of its operands,
/// wherever it runs.
class Ranges {
 public:
  /// With `block`, the bounds hold for launches with that block size.
  explicit Ranges(const ir::Kernel& kernel, std::optional<Dim3> block = std::nullopt);

  /// Every bit pattern, for a value that is no integer or that the analysis has not seen.
  Range of(ir::Value value) const;

  /// Whether the sign bit of `value` is always clear.
  bool isNonNegative(ir::Value value) const;

  /// Takes in the result of an op without regions that is new or has changed.
  void update(const ir::Op& op);

  /// Overrides a range, to ask through `update` what would follow.
  void assume(ir::Value value, Range range);

 private:
  class Solver;

  Range ofLeaf(const ir::Op& op) const;

  const ir::Kernel* kernel_;
  std::optional<Dim3> block_;
  std::vector<std::optional<Range>> ranges_;
};

}  // namespace rewarp::analysis
