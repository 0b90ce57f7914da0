#pragma once

#include <string>
#include <string_view>

namespace rewarp::port::planner {

/// Returns a variable's value and erases it from the process, so that no child inherits it. Empty if it is unset.
std::string takeKey(const char* variable);

/// Text from a server, fit for a terminal, a report or a comment: one short line of ASCII with no part of `key` in it.
std::string quoteReply(std::string_view text, std::string_view key);

}  // namespace rewarp::port::planner
