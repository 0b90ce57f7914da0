#include "support/strings.h"

#include <fmt/core.h>

#include <algorithm>
#include <locale>
#include <sstream>

namespace rewarp {
namespace {

const std::ctype<char>& ascii() { return std::use_facet<std::ctype<char>>(std::locale::classic()); }

}  // namespace

std::string lowerCase(std::string_view text) {
  std::string result(text);
  ascii().tolower(result.data(), result.data() + result.size());
  return result;
}

std::string upperCase(std::string_view text) {
  std::string result(text);
  ascii().toupper(result.data(), result.data() + result.size());
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string> linesOf(std::string_view text) {
  std::vector<std::string> lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace rewarp
