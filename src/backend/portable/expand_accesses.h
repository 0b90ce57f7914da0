#pragma once

#include <span>

#include "backend/portable/shader.h"
#include "ir/builder.h"

namespace rewarp::portable {

/// Leaves the accesses that a Shader may have. Unaligned ones go in pieces, an order becomes fences, and an atomic that
/// the target lacks retries a compare-and-swap on the word that holds it.
void expandAccesses(ir::Kernel& kernel, const Target& target);

/// What a read-modify-write op stores, given the old value and its operands after the address.
ir::Value applyAtomic(ir::Builder& b, ir::Opcode opcode, ir::Value old, std::span<const ir::Value> operands);

/// Some bits of an integer, from `shift` up.
struct BitField {
  ir::Type type;
  ir::Value shift;  ///< Of the word's type.

  ir::Value extract(ir::Builder& b, ir::Value word) const;
  /// A word with nothing but the field; and one with all bits set but the field's.
  ir::Value place(ir::Builder& b, ir::Value value) const;
  ir::Value others(ir::Builder& b) const;
  ir::Value insert(ir::Builder& b, ir::Value word, ir::Value value) const;
};

/// Throws for a 64-bit atomic that the target lacks.
void requireAtomics(const Shader& shader, const ir::Program& program, const Target& target);

}  // namespace rewarp::portable
