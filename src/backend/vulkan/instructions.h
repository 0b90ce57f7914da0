#pragma once

#include "backend/vulkan/module.h"
#include "ir/kernel.h"

namespace rewarp::vulkan {

/// Arithmetic in SPIR-V. A type below 32 bits is a word whose other bits are zero, and a pointer is an i64.
class Instructions {
 public:
  explicit Instructions(Module& module);

  Id typeOf(ir::Type type);
  Id constant(ir::Type type, uint64_t bits);
  Id word(uint32_t bits) { return constant(ir::Type::I32, bits); }

  /// A pure op with operands. `from` is the type of the last.
  Id compute(ir::Opcode opcode, ir::Type from, ir::Type to, const Words& operands);

 private:
  Id extended(uint32_t function, ir::Type type, Words operands);
  Id resize(spv::Op op, Id x, ir::Type from, ir::Type to);
  Id convert(ir::Opcode opcode, ir::Type from, ir::Type to, Id x);

  Module& module_;
  const Id library_;
};

}  // namespace rewarp::vulkan
