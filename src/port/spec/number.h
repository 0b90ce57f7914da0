#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "support/data_type.h"

namespace rewarp::port {

/// Holds every value of every DataType exactly, so that one type serves for sizes, seeds and scale factors.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

/// Reads `256`, `0xff`, `1_000`, `1e-5`, `0.5f`, `true`, `-inf` and `.nan`.
std::optional<Number> parseNumber(std::string_view text);

/// The shortest text that reads back as `value`.
std::string formatNumber(Number value);

/// None for a fraction, or outside 64 bits.
std::optional<int64_t> toInteger(Number value);

/// The least and greatest finite values of `type`.
Number lowestOf(DataType type);
Number highestOf(DataType type);

/// Whether `type` holds `value`: an integer exactly, a float without overflow.
bool fits(Number value, DataType type);

/// `value` must fit. Neither address need be aligned.
void storeNumber(Number value, DataType type, std::byte* to);
Number loadNumber(DataType type, const std::byte* from);

}  // namespace rewarp::port
