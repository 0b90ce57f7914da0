#include <fmt/format.h>

#include <algorithm>

#include "machine/energy/sources.h"
#include "support/child.h"
#include "support/csv.h"

namespace rewarp::machine {
namespace {

struct Reading {
  std::string device;
  double watts;
};

/// A program that prints the power of each GPU. `parse` leaves out those that report none.
struct Tool {
  std::vector<std::string> command;
  std::vector<Reading> (*parse)(const std::vector<CsvRow>& rows);
};

std::optional<double> wattsIn(const CsvRow& row, size_t column) {
  const std::optional<double> watts = column < row.cells.size() ? numberInCell(row.cells[column]) : std::nullopt;
  return watts >= 0 ? watts : std::nullopt;
}

/// A line for each GPU, with a number or a remark such as "[N/A]".
std::vector<Reading> parseNvidiaSmi(const std::vector<CsvRow>& rows) {
  std::vector<Reading> readings;
  size_t gpu = 0;
  for (const CsvRow& row : rows) {
    const std::optional<double> watts = row.cells.size() == 1 ? wattsIn(row, 0) : std::nullopt;
    if (watts) readings.push_back({fmt::format("GPU {}", gpu), *watts});
    if (watts || row.cells[0].starts_with('[') || row.cells[0] == "N/A") ++gpu;
  }
  return readings;
}

/// Which of the two columns a card has depends on the card, and on the version of ROCm.
std::vector<Reading> parseRocmSmi(const std::vector<CsvRow>& rows) {
  std::vector<Reading> readings;
  const auto header = std::ranges::find_if(rows, [](const CsvRow& row) { return row.column("device").has_value(); });
  for (auto row = header; row != rows.end(); ++row) {
    const size_t device = *header->column("device");
    if (row->cells.size() != header->cells.size()) continue;
    for (const char* name : {"Average Graphics Package Power (W)", "Current Socket Graphics Package Power (W)"}) {
      const std::optional<double> watts = wattsIn(*row, header->column(name).value_or(row->cells.size()));
      if (!watts) continue;
      readings.push_back({row->cells[device], *watts});
      break;
    }
  }
  return readings;
}

std::string excerptOf(const ProcessResult& result) {
  constexpr size_t kLongest = 200;
  std::string text = (result.output + result.errors).substr(0, kLongest);
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  return text.empty() ? "it printed nothing" : "it printed '" + text + "'";
}

std::vector<Reading> ask(const Tool& tool, const SensorOptions& options) {
  const std::string& name = tool.command[0];
  std::optional<Child> child;
  try {
    child.emplace(tool.command);
  } catch (const Error& error) {
    sensorAbsent(error.what());
  }
  const std::optional<ProcessResult> result = child->waitFor(options.timeout);
  if (!result) sensorHangs(name, options);
  if (!result->succeeded()) sensorFailed(fmt::format("{} {}, and {}", name, result->ending(), excerptOf(*result)));
  std::vector<Reading> readings = tool.parse(parseCsv(result->output));
  if (readings.empty()) sensorFailed(fmt::format("{} gives the power of no GPU, as {}", name, excerptOf(*result)));
  return readings;
}

Sensor open(const Tool& tool, const SensorOptions& options) {
  Sensor sensor;
  for (const Reading& reading : ask(tool, options)) sensor.devices.push_back(reading.device);
  sensor.read = [tool, options, devices = sensor.devices] {
    const std::vector<Reading> readings = ask(tool, options);
    std::vector<double> watts;
    for (const std::string& device : devices) {
      const auto found = std::ranges::find(readings, device, &Reading::device);
      if (found == readings.end()) sensorFailed(fmt::format("{} has lost the power of {}", tool.command[0], device));
      watts.push_back(found->watts);
    }
    return watts;
  };
  return sensor;
}

}  // namespace

Sensor openNvidiaSmi(const SensorOptions& options) {
  return open({{"nvidia-smi", "--query-gpu=power.draw", "--format=csv,noheader,nounits"}, parseNvidiaSmi}, options);
}

Sensor openRocmSmi(const SensorOptions& options) {
  return open({{"rocm-smi", "--showpower", "--csv"}, parseRocmSmi}, options);
}

}  // namespace rewarp::machine
