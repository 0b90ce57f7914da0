#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "intent/plan/shape.h"
#include "intent/plan/theorem.h"

/// Proofs of what a kernel computes; see docs/intents.md. Each takes a kernel as it was imported.
namespace rewarp::intent {

struct Budget {
  std::chrono::duration<double> time{1.0};
  uint64_t bytes = uint64_t{1} << 30;
};

/// An input on which two computations differ.
struct Counterexample {
  struct Element {
    uint32_t tensor = 0;  ///< A parameter of the first kernel.
    int64_t index = 0;
    uint64_t bits = 0;
  };

  std::vector<Element> inputs;  ///< The elements that matter. Any others may be zero.
  Element first;                ///< The output that differs, as each side leaves it.
  Element second;
};

/// Proposes plans for a kernel, and returns the strongest theorem that holds of this launch.
Recognition recognize(const ir::Kernel& kernel, const Shape& shape, const Budget& budget = {});

/// Checks a well-formed plan from any source against one launch.
std::variant<Theorem, Counterexample, Obstacle> prove(const ir::Kernel& kernel, const Shape& shape,
                                                      const TilePlan& plan, const Budget& budget = {});

/// Two launches have no fault and no race, write the same elements and give them the same values.
struct Equivalence {
  bool isExact = false;  ///< See Theorem.
  double errorProbability = 0;
  std::vector<Difference> first;  ///< How each kernel computes, at its own lines.
  std::vector<Difference> second;
};

struct Side {
  const ir::Kernel& kernel;
  const Shape& shape;
};

/// Why two kernels could not be compared. The location is in the files of the side that is named.
struct SideObstacle {
  Obstacle obstacle;
  bool inSecond = false;
};

/// `partners` gives, for each parameter of the second kernel, the first's that gets the same tensor or scalar, if any.
std::variant<Equivalence, Counterexample, SideObstacle> proveEquivalent(
    Side first, Side second, std::span<const std::optional<uint32_t>> partners, const Budget& budget = {});

}  // namespace rewarp::intent
