#pragma once

#include <cstdint>

#include "ir/opcode.h"

namespace rewarp::ir {

/// The result of a pure op that has operands, given their bits. `operandType` is the op table's T.
/// The interpreter and constant folding both take arithmetic from here.
uint64_t evaluate(Opcode opcode, Type operandType, Type resultType, uint64_t a, uint64_t b = 0, uint64_t c = 0);

/// What a read-modify-write op stores, given the old value and its operands after the address.
uint64_t evaluateAtomic(Opcode opcode, Type type, uint64_t old, uint64_t a, uint64_t b = 0);

}  // namespace rewarp::ir
