#pragma once

#include <span>

#include "analysis/ranges.h"

namespace rewarp::analysis {

inline Range anyValue(ir::Type type) { return {0, ir::allOnes(type), 0}; }
inline uint64_t signedMax(ir::Type type) { return ir::allOnes(type) >> 1; }

Range exactly(uint64_t value, ir::Type type);
Range join(Range a, Range b);

/// Bounds the integer result of an op that has operands. `type` is that of the first.
Range transfer(ir::Opcode opcode, ir::Type type, ir::Type result, std::span<const Range> operands);

}  // namespace rewarp::analysis
