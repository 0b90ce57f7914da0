#include "port/spec/number.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>

#include "port/spec/element.h"

namespace rewarp::port {
namespace {

template <typename T, typename... Base>
std::optional<Number> parseAs(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<Number> parseMagnitude(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  if (text == "inf" || text == ".inf") return std::numeric_limits<Number>::infinity();
  if (text == "nan" || text == ".nan") return std::numeric_limits<Number>::quiet_NaN();
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  if (text.find_first_of("0123456789.") != 0) return std::nullopt;
  std::erase(text, '_');
  if (text.starts_with("0x")) return parseAs<uint64_t>(std::string_view(text).substr(2), 16);
  // A leading zero is octal in C and in older YAML, or the rest of a number that a comma has split.
  if (const auto integer = parseAs<uint64_t>(text)) return text.size() > 1 && text[0] == '0' ? std::nullopt : integer;
  if (text.ends_with('f')) text.pop_back();
  return parseAs<double>(text);
}

}  // namespace

std::optional<Number> parseNumber(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::optional<Number> magnitude = parseMagnitude(std::string(text));
  if (!magnitude) return std::nullopt;
  return negative ? -*magnitude : *magnitude;
}

std::string formatNumber(Number value) {
  if (const auto integer = toInteger(value)) return std::to_string(*integer);
  if (fits(value, DataType::UInt64)) return std::to_string(static_cast<uint64_t>(value));
  if (fits(-value, DataType::UInt64)) return '-' + formatNumber(-value);
  return fmt::format("{}", static_cast<double>(value));
}

std::optional<int64_t> toInteger(Number value) {
  if (!(value >= INT64_MIN && value <= INT64_MAX)) return std::nullopt;
  const auto integer = static_cast<int64_t>(value);
  if (integer != value) return std::nullopt;
  return integer;
}

Number highestOf(DataType type) {
  return visitElement(type, []<typename E>(E) -> Number { return E::decode(E::kHighest); });
}

Number lowestOf(DataType type) {
  if (isFloat(type)) return -highestOf(type);
  return isSignedInteger(type) ? -highestOf(type) - 1 : 0;
}

bool fits(Number value, DataType type) {
  if (!isFloat(type)) {
    // Fractions come from doubles, which have none past 2^53.
    return value >= lowestOf(type) && value <= highestOf(type) && (value > INT64_MAX || toInteger(value));
  }
  // Rounding decides, since 3.4028235e38, the usual spelling of the greatest float, lies just above it.
  const Number rounded = visitElement(type, [&]<typename E>(E) -> Number { return E::decode(E::encode(value)); });
  return std::isfinite(rounded) || rounded == value || std::isnan(value);
}

void storeNumber(Number value, DataType type, std::byte* to) {
  visitElement(type, [&]<typename E>(E) {
    const typename E::Stored stored = E::encode(value);
    std::memcpy(to, &stored, sizeof stored);
  });
}

Number loadNumber(DataType type, const std::byte* from) {
  return visitElement(type, [&]<typename E>(E) -> Number {
    typename E::Stored stored{};
    std::memcpy(&stored, from, sizeof stored);
    return E::decode(stored);
  });
}

}  // namespace rewarp::port
