#pragma once

#include <concepts>

namespace rewarp {

/// How many pieces of `unit` cover `value`, which is not negative. Their sum must fit the type.
constexpr auto divideUp(std::integral auto value, std::integral auto unit) { return (value + unit - 1) / unit; }

/// The least multiple of `unit` that is not below `value`.
constexpr auto roundUp(std::integral auto value, std::integral auto unit) { return divideUp(value, unit) * unit; }

}  // namespace rewarp
