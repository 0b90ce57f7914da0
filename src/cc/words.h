#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rewarp::cc {

using Words = std::vector<std::string>;

inline void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

/// Splits at `separators`, and takes quotes and backslashes as a shell does. Nothing is expanded.
Words splitWords(std::string_view text, std::string_view separators = " \t\r\n");

/// Splits an option's value at each comma that is neither escaped nor in double quotes. The quotes stay, since they
/// may be a macro's.
Words splitList(std::string_view text);

/// A line that a shell splits into these words again.
std::string joinWords(const Words& words);

}  // namespace rewarp::cc
