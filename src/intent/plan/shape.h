#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "intent/plan/plan.h"
#include "support/data_type.h"
#include "support/dim3.h"

namespace rewarp::intent {

/// All that is known of a launch but the contents of its tensors.
struct Shape {
  struct Argument {
    uint64_t bits = 0;  ///< A scalar, or a tensor's address. A proof asks of an address only whether it is null.
    /// How many bytes there are from the address on, where that is known.
    std::optional<uint64_t> bytes;
    /// The type of a tensor's elements, where the caller knows better than the parameter's declaration.
    std::optional<DataType> element;
    /// The extents that a spec gives the tensor, in order of decreasing stride.
    std::optional<std::vector<int64_t>> extents;
    std::vector<int64_t> strides;  ///< Of those extents. Empty where they are not known.
    /// The spec's axes of more than one element, in that order. Empty where it is the spec's own.
    std::vector<int64_t> order;
  };

  Dim3 grid;
  Dim3 block;
  uint32_t dynamicSharedBytes = 0;
  std::vector<Argument> arguments;  ///< One for each parameter.

  /// The variables of a Size: each argument, sign-extended, then the grid, the block and the dynamic shared bytes.
  std::vector<int64_t> values(const ir::Kernel& kernel) const;
  /// The same, for the kernel that a plan describes. `withQuotients` adds the plan's own.
  std::vector<int64_t> values(const TilePlan& plan) const;
};

/// Where those of the geometry start, after the parameters'.
inline constexpr uint32_t kGridVariable = 0;
inline constexpr uint32_t kBlockVariable = 3;
inline constexpr uint32_t kSharedVariable = 6;
inline constexpr uint32_t kQuotientVariable = 7;

/// The name of each variable of a Size, such as "rows", "gridDim.x" and "(n / cols)".
std::vector<std::string> variableNames(const TilePlan& plan);

/// An IR type of the same size and, if there is one, the same meaning.
ir::Type storageType(DataType type);

/// A kernel's parameters as a plan has them. A tensor whose elements have no known type is one of bytes.
std::vector<TilePlan::Parameter> planParameters(const ir::Kernel& kernel, const Shape& shape);

}  // namespace rewarp::intent
