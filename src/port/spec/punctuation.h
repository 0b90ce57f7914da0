#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rewarp::port {

/// The fix for the first mark in `text` that a Chinese keyboard or a word processor types in place of an ASCII one.
std::optional<std::string> fixForPunctuation(std::string_view text);

}  // namespace rewarp::port
