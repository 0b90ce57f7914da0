#pragma once

#include <string>
#include <string_view>

#include "backend/source/printer.h"

namespace rewarp::source {

/// What the dialects with C's declarations and casts share. Their unsigned types are u8 to u64, and a narrow integer is
/// held in a u32.
class CPrinter : public Printer {
 protected:
  using Printer::Printer;

  virtual std::string typeOf(ir::Value value) = 0;
  virtual std::string signedType(ir::Type type) const = 0;

  std::string declaration(ir::Value value, const std::string& name, bool isVariable) final;

  /// The op's operand, cast to `through` and then to the type of its result.
  std::string castThrough(const ir::Op& op, std::string_view through);
  /// A conversion that all of them write alike; empty for any other.
  std::string commonConversion(const ir::Op& op);

  /// The pattern of an op on signed integers; empty for any other. It is for fmt: {0} and {1} are the operands as
  /// signed, and {2} is their unsigned type, to which any integer result is cast.
  static std::string_view signedPattern(ir::Opcode opcode);
};

}  // namespace rewarp::source
