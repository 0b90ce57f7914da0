#pragma once

#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "ir/kernel.h"

namespace rewarp::ascendc::vector {

/// A plan has no lines, so `generate` finds one in the kernel: that of an op like the culprit.
struct Refusal : std::exception {
  explicit Refusal(std::string lack, std::optional<ir::Opcode> opcode = {}, std::optional<ir::Type> type = {})
      : lack(std::move(lack)), opcode(opcode), type(type) {}

  std::string lack;  ///< Follows "it", such as "uses `sin`".
  std::optional<ir::Opcode> opcode;
  std::optional<ir::Type> type;
};

}  // namespace rewarp::ascendc::vector
