#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rewarp {

struct CsvRow {
  uint32_t line = 0;  ///< From 1.
  std::vector<std::string> cells;

  /// Where this header has `name`, in any case.
  std::optional<size_t> column(std::string_view name) const;
};

/// Comma-separated text as programs print it: a row to a line, with cells in double quotes or not. Blanks around a
/// cell, a terminal's colours, empty cells at the end of a row, and rows with nothing else are dropped.
std::vector<CsvRow> parseCsv(std::string_view text);

/// None unless the whole cell is a finite number.
std::optional<double> numberInCell(std::string_view cell);

}  // namespace rewarp
