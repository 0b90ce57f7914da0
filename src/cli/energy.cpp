#include "cli/energy.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "support/environment.h"

namespace rewarp::cli {
namespace {

using machine::EnergyReport;
using machine::Sensor;

/// A GPU's power is an average that changes about once a second.
constexpr double kShortestSeconds = 2;

std::string describe(const EnergyReport& report, const Sensor& sensor) {
  const auto power = [](const machine::EnergyWindow& window) {
    return fmt::format("{:.2f} W, from {} in {:.2f} s", window.watts(), counted(window.samples, "sample"),
                       window.seconds);
  };
  std::string text = fmt::format("{:.4g} J a run, over {}\n", report.joulesPerRun(), counted(report.runs, "run"));
  text += row("above idle", fmt::format("{:.4g} J a run", report.joulesPerRunAboveIdle()));
  text += row("mean power", power(report.busy));
  text += row("idle power", power(report.idle));
  text += row("sensor", fmt::format("{}, {}; it sees these devices alone, and every program on them", sensor.name,
                                    sensor.quantity == Sensor::Quantity::Watts ? "polled for power" : "a counter"));
  for (size_t i = 0; i < sensor.devices.size(); ++i)
    text += row("device", fmt::format("{}: {:.4g} J", sensor.devices[i], report.busy.deviceJoules[i]));
  return text;
}

port::Json toJson(const EnergyReport& report, const Sensor& sensor, const EnergyFlags& flags) {
  port::Json devices = port::Json::array();
  for (size_t i = 0; i < sensor.devices.size(); ++i) {
    devices.push_back({{"name", sensor.devices[i]},
                       {"joules", report.busy.deviceJoules[i]},
                       {"idle_watts", report.idle.deviceJoules[i] / report.idle.seconds}});
  }
  return {{"command", flags.command},
          {"sensor", sensor.name},
          {"method", sensor.quantity == Sensor::Quantity::Watts ? "trapezoid" : "counter"},
          {"devices", devices},
          {"runs", report.runs},
          {"seconds", report.busy.seconds},
          {"samples", report.busy.samples},
          {"joules", report.busy.joules()},
          {"joules_per_run", report.joulesPerRun()},
          {"joules_per_run_above_idle", report.joulesPerRunAboveIdle()},
          {"mean_watts", report.busy.watts()},
          {"idle_watts", report.idle.watts()},
          {"idle_seconds", report.idle.seconds},
          {"idle_samples", report.idle.samples}};
}

}  // namespace

int measureEnergy(const EnergyFlags& flags, Console& console) {
  if (flags.command.empty()) usageError("no command is given to measure", "as in `rewarp shape energy -- ./program`");
  machine::SensorOptions options{flags.sensor, flags.device, std::chrono::duration<double>(flags.sensorTimeout)};
  if (const auto folder = environmentVariable("REWARP_POWERCAP_DIR")) options.powercap = *folder;
  std::vector<Diagnostic> warnings;
  const Sensor sensor = machine::openSensor(options, warnings);
  console.add(warnings);

  const EnergyReport report =
      machine::measureEnergy(sensor, *machine::repeatCommand(flags.command, flags.timeout), flags.measurement);
  if (sensor.name != "rapl" && report.busy.seconds < kShortestSeconds) {
    console.add({.severity = Severity::Warning,
                 .code = "short_measurement",
                 .message = fmt::format("the runs took {:.2g} s, and a GPU's sensor may change only once a second",
                                        report.busy.seconds),
                 .suggestedFix = "raise --duration"});
  }
  if (sensor.quantity == Sensor::Quantity::Watts && report.busy.samples == 2) {
    console.add({.severity = Severity::Warning,
                 .code = "short_measurement",
                 .message = "the power was read only before and after the runs, so the figure may be the idle one",
                 .suggestedFix = "lower --poll-interval"});
  }
  return console.finish(describe(report, sensor), toJson(report, sensor, flags));
}

}  // namespace rewarp::cli
