#pragma once

#include <functional>

#include "frontend/ptx/instruction.h"

namespace rewarp::ptx {

struct Semantics {
  std::string_view opcode;
  void (*emit)(Instruction&);
};

using SemanticsTable = std::span<const Semantics>;

/// Emits any instruction but those of control flow.
void emitInstruction(Instruction& instruction);

/// The first is for an instruction that has a floating-point type, and comes before the others.
SemanticsTable floatInstructions();
SemanticsTable integerInstructions();
SemanticsTable bitInstructions();
SemanticsTable videoInstructions();
SemanticsTable comparisonInstructions();
SemanticsTable conversionInstructions();
SemanticsTable memoryInstructions();
SemanticsTable barrierInstructions();
SemanticsTable warpInstructions();
SemanticsTable matrixInstructions();

/// Takes the modifier that says how `set` or `vset` compares, such as `.le`.
std::function<Value(Value, Value)> takeComparison(Instruction& instruction, Type type);

/// Takes the modifiers of order and scope.
ir::Access takeOrdering(Instruction& instruction, ir::Access defaults);

/// `cp.async.mbarrier.arrive`
void arriveAfterCopies(Instruction& instruction);

}  // namespace rewarp::ptx
