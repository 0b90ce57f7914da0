#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Letters and digits are those of ASCII. Unlike in <cctype>, that holds whatever locale the host program has set.
namespace rewarp {

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
/// As in an identifier of C.
constexpr bool isInIdentifier(char c) { return isLetter(c) || isDigit(c) || c == '_'; }

std::string lowerCase(std::string_view text);
std::string upperCase(std::string_view text);

/// The part of `text` between its leading and its trailing white space.
std::string_view trim(std::string_view text);

/// Without their newlines. The last one may lack its own.
std::vector<std::string> linesOf(std::string_view text);

/// Such as "1 block" and "2 blocks".
std::string counted(uint64_t count, std::string_view noun);

}  // namespace rewarp
