#pragma once

#include <optional>

#include "ir/opcode.h"

namespace rewarp::analysis {

/// An integer as a sum over the thread's x, the block's x and the index of an element. It is the signed value itself,
/// not a residue: whatever may wrap has no such form.
struct Affine {
  using Number = __int128;

  Number constant = 0;
  Number thread = 0;
  Number block = 0;
  Number element = 0;

  bool isConstant() const { return *this == Affine{constant}; }
  bool operator==(const Affine&) const = default;
};

/// How many values each variable of an Affine takes, from 0.
struct AffineDomain {
  uint64_t threads = 1;
  uint64_t blocks = 1;
  uint64_t elements = 1;
};

/// The result of an integer op or a `ptradd` of offsets; `b` is ignored if there is one operand. It under-approximates.
std::optional<Affine> applyAffine(ir::Opcode opcode, ir::Type result, const Affine& a, const Affine& b,
                                  const AffineDomain& domain);

}  // namespace rewarp::analysis
