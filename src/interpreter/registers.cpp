#include "interpreter/registers.h"

namespace rewarp::interpreter {

uint64_t launchInvariant(const Run& run, ir::Value value) {
  const ir::Op* op = run.kernel.definition(value);
  if (!op) {
    const uint32_t position = run.kernel[value].position;
    if (run.kernel.parameters[position].aggregateSize != 0) return run.memory.aggregate(position).address;
    const ir::Type type = run.kernel.typeOf(value);
    return ConcreteDomain::load(type, static_cast<const std::byte*>(run.launch.arguments[position])) & allOnes(type);
  }
  switch (op->opcode) {
    case ir::Opcode::BlockDim: return run.launch.block[op->immediate];
    case ir::Opcode::GridDim: return run.launch.grid[op->immediate];
    case ir::Opcode::Address: return run.memory.variable(op->immediate).address;
    case ir::Opcode::GlobalAddress: return run.memory.global(op->immediate).address;
    default: return op->immediate;
  }
}

}  // namespace rewarp::interpreter
