#include "port/profile/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <sstream>

#include "support/csv.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace rewarp::port {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBasicTable = "OpBasicInfo";
constexpr std::string_view kDuration = "Task Duration(us)";
/// The profiler prints six decimals.
constexpr double kLeastMicroseconds = 1e-6;

[[noreturn]] void refuse(const fs::path& file, uint32_t line, std::string message) {
  throw Error(Failure::Unsupported, Diagnostic{.code = "bad_profile",
                                               .message = std::move(message),
                                               .location = {file.string(), line},
                                               .suggestedFix = "profile again; the profiler's logs may say why"});
}

/// A header, and rows that are as long.
std::vector<CsvRow> readTable(const fs::path& file) {
  std::vector<CsvRow> rows = parseCsv(readTextFile(file));
  if (rows.empty()) refuse(file, 0, fmt::format("the profiler's table {} is empty", file.filename().string()));
  if (rows[0].cells.size() == 1 && rows[0].cells[0].find_first_of(";\t") != std::string::npos)
    refuse(file, rows[0].line, "semicolons or tabs part this table's cells, as a spreadsheet may save it, not commas");
  for (const CsvRow& row : rows) {
    if (row.cells.size() == rows[0].cells.size()) continue;
    refuse(
        file, row.line,
        fmt::format("this row has {} cells between commas, and the header {}", row.cells.size(), rows[0].cells.size()));
  }
  return rows;
}

/// With several launches, a time stamp follows the name.
std::string tableOf(const fs::path& file) {
  const std::string stem = file.stem().string();
  return stem.substr(0, stem.find('_'));
}

/// Each launch would repeat it.
void addOnce(std::vector<std::string>& lines, std::string line) {
  if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
}

bool isBlank(std::string_view cell) { return cell.empty() || cell == "NA" || cell == "N/A"; }

/// Only a launch's duration decides a verdict, so any other value that cannot be read is no reason to stop.
void leaveOut(Profile& profile, const fs::path& file, std::string_view column, std::string_view cell,
              std::string_view what) {
  addOnce(profile.warnings,
          fmt::format("in the profiler's {}, `{}` is '{}', so {} is left out", tableOf(file), column, cell, what));
}

std::optional<int64_t> countInCell(std::string_view cell) {
  const double value = numberInCell(cell).value_or(-1);
  if (value < 0 || value > 1e15 || value != std::floor(value)) return std::nullopt;
  return static_cast<int64_t>(value);
}

void addLaunch(Profile& profile, const fs::path& file, const CsvRow& header, const CsvRow& row) {
  const auto cell = [&](std::string_view name, bool isRequired = false) {
    const std::optional<size_t> column = header.column(name);
    if (!column && isRequired) refuse(file, header.line, fmt::format("the profiler gives no `{}`", name));
    return column ? row.cells[*column] : std::string();
  };
  const auto count = [&](std::string_view name) {
    const std::optional<int64_t> value = countInCell(cell(name));
    if (!value && !isBlank(cell(name))) leaveOut(profile, file, name, cell(name), "that value");
    return value;
  };
  const std::optional<double> microseconds = numberInCell(cell(kDuration, true));
  const std::string kernel = cell("Op Name", true);
  if (kernel.empty()) refuse(file, row.line, "this row has no `Op Name`, so it is no launch");
  if (header.column("Op Type") && cell("Op Type").empty())
    refuse(file, row.line, fmt::format("the row '{}' has no `Op Type`, so it is no launch", kernel));
  if (!(microseconds >= kLeastMicroseconds))
    refuse(file, row.line, fmt::format("`{}` is '{}', which is no duration", kDuration, cell(kDuration)));
  profile.launches.push_back({.kernel = kernel,
                              .type = cell("Op Type"),
                              .microseconds = *microseconds,
                              .blocks = count("Block Dim"),
                              .mixBlocks = count("Mix Block Dim"),
                              .device = count("Device Id"),
                              .megahertz = count("Current Freq"),
                              .ratedMegahertz = count("Rated Freq"),
                              .file = file});
}

std::map<std::string, Metric> metricsIn(const fs::path& file, Profile& profile) {
  const std::vector<CsvRow> rows = readTable(file);
  const std::vector<std::string>& names = rows[0].cells;
  const std::optional<size_t> block = rows[0].column("block_id");
  const std::optional<size_t> core = rows[0].column("sub_block_id");
  if (rows.size() == 1) addOnce(profile.warnings, fmt::format("the profiler's {} has only a header", tableOf(file)));
  std::map<std::string, Metric> metrics;
  for (const CsvRow& row : std::span(rows).subspan(1)) {
    if (block && !countInCell(row.cells[*block])) {
      leaveOut(profile, file, names[*block], row.cells[*block], "that row");
      continue;
    }
    for (size_t column = 0; column < names.size(); ++column) {
      if (column == block || column == core || isBlank(row.cells[column])) continue;
      const std::optional<double> value = numberInCell(row.cells[column]);
      if (!value) {
        leaveOut(profile, file, names[column], row.cells[column], "that value");
        continue;
      }
      Metric& metric = metrics[names[column]];
      metric.most = ++metric.cores == 1 ? *value : std::max(metric.most, *value);
      // The difference of two finite values may overflow.
      metric.mean = std::lerp(metric.mean, *value, 1 / static_cast<double>(metric.cores));
    }
  }
  return metrics;
}

/// A kernel's launches are in folders with their numbers for names, so shorter paths come first.
std::vector<fs::path> findTables(const fs::path& folder) {
  std::vector<fs::path> files;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::recursive_directory_iterator(); ++entry) {
    if (entry->path().filename() == "dump") entry.disable_recursion_pending();
    if (entry->path().extension() == ".csv") files.push_back(entry->path());
  }
  std::ranges::sort(files, {}, [](const fs::path& file) {
    return std::tuple(file.parent_path().parent_path(), file.parent_path().native().size(), file);
  });
  return files;
}

void readTables(const fs::path& folder, Profile& profile) {
  const std::vector<fs::path> files = findTables(folder);
  std::multimap<fs::path, fs::path> others;
  for (const fs::path& file : files) {
    if (tableOf(file) != kBasicTable) others.emplace(file.parent_path(), file);
  }
  for (const fs::path& file : files) {
    if (tableOf(file) != kBasicTable) continue;
    const std::vector<CsvRow> rows = readTable(file);
    if (rows.size() == 1) refuse(file, rows[0].line, "the profiler's table has one line, and so no launch");
    for (const CsvRow& row : std::span(rows).subspan(1)) addLaunch(profile, file, rows[0], row);
    for (auto [other, end] = others.equal_range(file.parent_path()); other != end; ++other) {
      const std::string table = tableOf(other->second);
      if (rows.size() == 2) {
        profile.launches.back().metrics[table] = metricsIn(other->second, profile);
      } else {
        addOnce(profile.warnings,
                fmt::format("the profiler's {} is left out, as it does not say which launch a row is of", table));
      }
    }
  }
}

/// A line of the log is a section's heading, and the section's own lines are indented.
void readOutput(const fs::path& file, Profile& profile) {
  std::vector<std::pair<CsvRow, CsvRow>> blocks;
  std::istringstream lines(readTextFile(file));
  std::string heading;
  uint32_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const size_t indent = line.find_first_not_of(" \t");
    if (indent == std::string::npos) continue;
    line = line.substr(indent, line.find_last_not_of(" \t") + 1 - indent);
    if (indent == 0) {
      heading = line;
      if (line.find("Profiling data parse failed") != std::string::npos)
        refuse(file, number, "the profiler could not read its own data");
      if (line.find("May cause") != std::string::npos) profile.warnings.push_back(line);
      if (line.ends_with("Operator Basic Information:")) blocks.emplace_back(CsvRow{number}, CsvRow{number});
    } else if (const size_t colon = line.find(": "); heading.ends_with("Operator Basic Information:")) {
      if (colon == std::string::npos) continue;
      blocks.back().first.cells.push_back(line.substr(0, colon));
      blocks.back().second.cells.push_back(line.substr(colon + 2));
    } else if (heading.ends_with("Summary Report:")) {
      const size_t label = line.find_first_not_of("0123456789");
      if (label != std::string::npos && line.compare(label, 2, ") ") == 0) line.erase(0, label + 2);
      addOnce(profile.advice, line);
    }
  }
  if (!profile.launches.empty()) return;
  for (const auto& [names, values] : blocks) addLaunch(profile, file, names, values);
}

}  // namespace

Profile readProfile(const fs::path& folder) {
  Profile profile{.folder = folder};
  readTables(folder, profile);
  if (fs::exists(folder / kProfilerOutput)) readOutput(folder / kProfilerOutput, profile);
  return profile;
}

}  // namespace rewarp::port
