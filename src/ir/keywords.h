#pragma once

#include <string_view>

#include "ir/kernel.h"

/// What the printer and the parser must agree on. Each list is indexed by its enum.
namespace rewarp::ir::keywords {

inline constexpr std::string_view kAxes[] = {"x", "y", "z"};
inline constexpr std::string_view kOrders[] = {"plain", "relaxed", "acquire", "release", "acq_rel", "seq_cst"};
inline constexpr std::string_view kScopes[] = {"block", "device", "system"};
inline constexpr std::string_view kVariableSpaces[] = {"shared", "dynamic_shared", "local", "striped"};
inline constexpr std::string_view kGlobalSpaces[] = {"device", "constant", "literal"};

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }

constexpr bool isNameCharacter(char c) {
  return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.';
}

inline bool usesAccess(const Op& op) { return op.has(Reads | Writes) || op.opcode == Opcode::Fence; }

/// The alignment that goes without saying: the size of the value moved.
inline uint32_t naturalAlignment(const Kernel& kernel, const Op& op) {
  if (op.opcode == Opcode::Fence) return 1;
  return sizeOf(kernel.typeOf(op.results.empty() ? op.operands.back() : op.result()));
}

}  // namespace rewarp::ir::keywords
