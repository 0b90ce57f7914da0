#include <fmt/core.h>

#include <algorithm>

#include "machine/energy/sources.h"
#include "support/csv.h"
#include "support/files.h"

namespace rewarp::machine {
namespace {

namespace fs = std::filesystem;

/// Without its colon, the prefix would also match intel-rapl-mmio, which shows the packages a second time.
constexpr std::string_view kZonePrefix = "intel-rapl:";

std::string readAttribute(const fs::path& path) {
  try {
    const std::string text = readFile(path);
    return text.substr(0, text.find_first_of("\r\n"));
  } catch (const Error& error) {
    sensorFailed(fmt::format("RAPL is there, but rewarp {}", error.what()),
                 "since Linux 5.10 only root may read RAPL's counters: run as root, or have each energy_uj made "
                 "readable");
  }
}

/// A double holds any of them exactly.
double readMicrojoules(const fs::path& path) {
  const std::string text = readAttribute(path);
  const std::optional<double> value = numberInCell(text);
  if (!(value >= 0)) sensorFailed(fmt::format("'{}' holds '{}', which is no count", path.string(), text));
  return *value;
}

struct Zone {
  /// Since the first reading. The counter starts again from 0 after `range`, which takes minutes at least.
  double joules() {
    const double now = readMicrojoules(folder / "energy_uj");
    total += now >= last ? now - last : range - last + now;
    last = now;
    return total / 1e6;
  }

  fs::path folder;
  std::string name;
  double range = 0;
  double last = 0;
  double total = 0;
};

/// A package includes its sub-zones "core" and "uncore", but not "dram". "psys", the whole platform, includes them all.
std::vector<Zone> findZones(const fs::path& powercap) {
  std::vector<Zone> parts;
  std::vector<Zone> platforms;
  std::error_code ignored;
  for (const fs::path& folder : fs::directory_iterator(powercap, ignored)) {
    if (!folder.filename().string().starts_with(kZonePrefix)) continue;
    const std::string name = readAttribute(folder / "name");
    const Zone zone{folder, fmt::format("{} ({})", name, folder.filename().string())};
    if (name.starts_with("package") || name == "dram") parts.push_back(zone);
    if (name.starts_with("psys")) platforms.push_back(zone);
  }
  std::ranges::sort(parts, {}, &Zone::folder);
  return parts.empty() ? platforms : parts;
}

}  // namespace

Sensor openRapl(const SensorOptions& options) {
  std::vector<Zone> zones = findZones(options.powercap);
  if (zones.empty()) sensorAbsent(fmt::format("'{}' has no RAPL zone", options.powercap.string()));
  Sensor sensor{.quantity = Sensor::Quantity::Joules};
  for (Zone& zone : zones) {
    zone.last = readMicrojoules(zone.folder / "energy_uj");
    zone.range = readMicrojoules(zone.folder / "max_energy_range_uj");
    sensor.devices.push_back(zone.name);
  }
  sensor.read = [zones]() mutable {
    std::vector<double> joules;
    joules.reserve(zones.size());
    for (Zone& zone : zones) joules.push_back(zone.joules());
    return joules;
  };
  return sensor;
}

}  // namespace rewarp::machine
