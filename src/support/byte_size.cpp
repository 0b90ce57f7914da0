#include "support/byte_size.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "support/environment.h"
#include "support/variables.h"

namespace rewarp {
namespace {

constexpr double kLeastBytes = 1e6;
constexpr double kMostBytes = 1e18;

std::optional<double> bytesIn(std::string unit) {
  std::erase(unit, ' ');
  for (char& letter : unit) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (unit.ends_with('b')) unit.pop_back();
  if (unit.empty()) return 1;
  const size_t prefix = std::string_view("kmgt").find(unit[0]);
  const bool isBinary = unit.substr(1) == "i";
  if (prefix == std::string_view::npos || (unit.size() > 1 && !isBinary)) return std::nullopt;
  return std::pow(isBinary ? 1024 : 1000, prefix + 1);
}

}  // namespace

uint64_t sizeFromEnvironment(const char* variable, uint64_t otherwise) {
  const std::optional<std::string> text = environmentVariable(variable);
  if (!text) return otherwise;
  double number = 0;
  const char* unit = std::from_chars(text->data(), text->data() + text->size(), number).ptr;
  const double bytes = number * bytesIn(unit).value_or(0);
  if (bytes >= kLeastBytes && bytes <= kMostBytes) return static_cast<uint64_t>(bytes);
  refuseVariable(variable, "a size of at least 1 MB", "give a number and a unit, such as 500M or 2G");
}

std::string formatSize(uint64_t bytes) {
  if (bytes >= 1'000'000'000) return fmt::format("{:.1f} GB", bytes / 1e9);
  return bytes >= 1'000'000 ? fmt::format("{:.1f} MB", bytes / 1e6) : fmt::format("{:.0f} kB", bytes / 1e3);
}

}  // namespace rewarp
