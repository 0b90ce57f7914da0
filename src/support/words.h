#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rewarp {

struct ShellWords {
  std::vector<std::string> words;
  bool hasOpenQuote = false;
};

/// Splits at `separators`, and takes quotes and backslashes as a shell does. Nothing is expanded.
ShellWords splitAsShell(std::string_view text, std::string_view separators = " \t\r\n");

/// In double quotes, a backslash escapes only these.
inline constexpr std::string_view kSpecialInQuotes = "\"\\$`";

}  // namespace rewarp
