#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "intent/plan/plan.h"

namespace rewarp::intent {

/// What a launch must satisfy for a theorem to hold of it. Besides, no reach that is written overlaps that of another
/// parameter.
struct Guard {
  struct Condition {
    enum class Kind : uint8_t { Zero, NotNegative };

    Size size;
    Kind kind = Kind::Zero;

    bool operator==(const Condition&) const = default;
  };

  /// Bounds the bytes of a tensor that the kernel touches, counted from its address. They must exist.
  struct Reach {
    uint32_t tensor = 0;
    Size begin;
    Size end;
    uint32_t alignment = 1;  ///< Of the address.
    bool isWritten = false;

    bool operator==(const Reach&) const = default;
  };

  std::vector<Condition> conditions;
  std::vector<Reach> reaches;

  bool operator==(const Guard&) const = default;
};

/// A way in which the kernel's floating-point results may differ from its plan's, though the two are equal over the
/// reals.
struct Difference {
  std::string id;  ///< In snake_case; docs/intents.md lists them.
  std::string text;
  ir::Location location;
  /// More than rounding: for some inputs, one of the two gives an infinity or NaN where the other gives a number, or
  /// the two differ in far more than the output's last bits.
  bool changesRange = false;

  bool operator==(const Difference&) const = default;
};

/// A line of the source, and the part that it has in the operator.
struct Evidence {
  std::string text;  ///< Such as "stores y".
  ir::Location location;

  bool operator==(const Evidence&) const = default;
};

enum class Level : uint8_t { AllShapes, ThisShape };

/// Under `guard`, a kernel has no fault and no race that could change a value, writes exactly the elements that `plan`
/// does, and gives them the plan's values.
struct Theorem {
  TilePlan plan;
  Level level = Level::ThisShape;
  Guard guard;
  /// The values are the same ops on the same operands, so they agree in every bit. Otherwise they agree over the reals.
  bool isExact = false;
  double errorProbability = 0;  ///< Bounds the chance that the comparison took different values for the same.
  std::vector<Difference> differences;
  std::vector<Evidence> evidence;

  bool operator==(const Theorem&) const = default;
};

/// Why there is no theorem. It claims nothing of the kernel.
struct Obstacle {
  std::string reason;  ///< Such as "an address depends on the data".
  ir::Location location;
  bool isBudget = false;  ///< More time or memory might do.
};

using Recognition = std::variant<Theorem, Obstacle>;

}  // namespace rewarp::intent
