#pragma once

#include <functional>

#include "ir/builder.h"

/// Small pieces of IR that several lowerings append.
namespace rewarp::simt {

/// A value's bits in the low end of an integer, and back.
ir::Value toBits(ir::Builder& b, ir::Value value, ir::Type integer = ir::Type::I64);
ir::Value fromBits(ir::Builder& b, ir::Value bits, ir::Type type);

/// The halves of a 64-bit value's bits, as i32.
ir::Value lowHalf(ir::Builder& b, ir::Value value);
ir::Value highHalf(ir::Builder& b, ir::Value value);

using Arm = std::function<ir::Value(ir::Builder&)>;

/// An `if` with no else.
void when(ir::Builder& b, ir::Value condition, const std::function<void(ir::Builder&)>& fill);
/// An `if` whose result is what the arms return, which may be no value.
ir::Value choose(ir::Builder& b, ir::Value condition, const Arm& then, const Arm& otherwise);

/// Replaces what is at `address` with `update` of it, by retrying a compare-and-swap. Returns the old value.
ir::Value updateAtomically(ir::Builder& b, ir::Value address, ir::Type type, ir::Access access,
                           const std::function<ir::Value(ir::Builder&, ir::Value old)>& update);

/// x + y, with an odd last bit if that is inexact. Rounding it to a type at least two bits shorter gives what one
/// rounding of the exact sum would.
ir::Value sumToOdd(ir::Builder& b, ir::Value x, ir::Value y);

}  // namespace rewarp::simt
