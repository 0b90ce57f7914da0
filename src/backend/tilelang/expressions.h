#pragma once

#include <span>
#include <string>

#include "backend/tilelang/script.h"

/// Scalar expressions. A value of a 16-bit floating type is held as the float32 that equals it.
namespace rewarp::tilelang {

std::string heldAs(ir::Type type);
std::string literal(ir::Type type, uint64_t bits);

/// From an element of a tensor to a value, and back.
std::string widen(const std::string& element, ir::Type type);
std::string narrow(const std::string& value, ir::Type type);
/// To the nearest value of a 16-bit floating type. Any other is left alone.
std::string roundTo(const std::string& value, ir::Type type);

/// An op on operands of the type `from`, before `roundTo`. Throws a Refusal if the dialect lacks it.
std::string apply(ir::Opcode opcode, ir::Type from, ir::Type to, std::span<const std::string> operands,
                  Dialect dialect);

/// `text` without brackets that enclose all of it.
std::string bare(const std::string& text);

}  // namespace rewarp::tilelang
