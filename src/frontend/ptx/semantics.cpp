#include "frontend/ptx/semantics.h"

#include <algorithm>

namespace rewarp::ptx {

void emitInstruction(Instruction& instruction) {
  for (const SemanticsTable table :
       {instruction.hasFloatType() ? floatInstructions() : SemanticsTable(), integerInstructions(), bitInstructions(),
        videoInstructions(), comparisonInstructions(), conversionInstructions(), memoryInstructions(),
        barrierInstructions(), warpInstructions(), matrixInstructions()}) {
    const auto found = std::ranges::find(table, instruction.opcode(), &Semantics::opcode);
    if (found != table.end()) return found->emit(instruction);
  }
  instruction.refuse();
}

}  // namespace rewarp::ptx
