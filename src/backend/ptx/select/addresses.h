#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/ranges.h"
#include "backend/ptx/select/selection.h"

namespace rewarp::nvptx {

/// A pointer as a sum of values that the kernel computes, and a constant.
struct LinearAddress {
  struct Term {
    ir::Value value;
    ir::Opcode extension;  ///< How it gets to 64 bits; `bitcast` if it has them.

    auto operator<=>(const Term&) const = default;
  };

  /// Each has its factor, and the base pointer is one of them.
  std::map<Term, uint64_t> terms;
  int64_t offset = 0;
  /// Of the terms' sum, up to kWidestAccess.
  uint32_t alignment = kWidestAccess;
  /// A constant that was added to a narrow index may have made it wrap, so two addresses with the same terms are at the
  /// distance of their offsets only modulo 2^32. If this list is also the same, then either both wrapped or neither.
  std::vector<int64_t> carries;
};

/// Values that the same pure ops compute count as one, so that a kernel needs no optimiser first.
class Addresses {
 public:
  Addresses(const ir::Kernel& kernel, const Target& target);

  LinearAddress of(ir::Value pointer) const;

 private:
  void add(LinearAddress& sum, ir::Value value, uint64_t factor, int depth) const;
  void addExtended(LinearAddress& sum, const ir::Op& extension, uint64_t factor) const;
  void addTerm(LinearAddress& sum, LinearAddress::Term term, uint64_t factor) const;
  uint32_t trailingZeros(ir::Value value) const;
  ir::Value representative(ir::Value value) const;

  const ir::Kernel& kernel_;
  const Target& target_;
  analysis::Ranges ranges_;
  std::unordered_map<ir::Value, ir::Value> representatives_;
};

}  // namespace rewarp::nvptx
