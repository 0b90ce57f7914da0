#pragma once

#include <string_view>

namespace rewarp::ir {

/// The text of the trap that a full stack causes. It is the whole message, where any other text is an assertion's.
inline constexpr std::string_view kStackOverflow =
    "stack overflow: the recursion is too deep, or an `alloca` too large";
inline constexpr const char* kStackOverflowFix =
    "check that the recursion ends, or rewrite it as a loop; cudaLimitStackSize does not change the stack's size";

}  // namespace rewarp::ir
