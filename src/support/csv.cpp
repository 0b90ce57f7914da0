#include "support/csv.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/strings.h"

namespace rewarp {
namespace {

std::vector<std::string> cellsOf(std::string_view line) {
  std::vector<std::string> cells(1);
  bool isQuoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line.substr(i).starts_with("\x1b[")) {
      i = std::min(line.find_first_not_of("0123456789;", i + 2), line.size());
    } else if (isQuoted && line.substr(i).starts_with("\"\"")) {
      cells.back() += line[++i];
    } else if (line[i] == '"') {
      isQuoted = !isQuoted;
    } else if (line[i] == ',' && !isQuoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace

std::optional<size_t> CsvRow::column(std::string_view name) const {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (lowerCase(cells[i]) == lowerCase(name)) return i;
  }
  return std::nullopt;
}

std::vector<CsvRow> parseCsv(std::string_view text) {
  std::vector<CsvRow> rows;
  for (uint32_t line = 1; !text.empty(); ++line) {
    const size_t end = std::min(text.find('\n'), text.size());
    if (auto cells = cellsOf(text.substr(0, end)); !cells.empty()) rows.push_back({line, std::move(cells)});
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return rows;
}

std::optional<double> numberInCell(std::string_view cell) {
  double value = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
  if (error != std::errc() || end != cell.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace rewarp
