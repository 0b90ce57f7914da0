#include "machine/energy/sensor.h"

#include <fmt/format.h>

#include "machine/energy/sources.h"

namespace rewarp::machine {
namespace {

constexpr Sensor (*kOpeners[])(const SensorOptions&) = {openNvml, openNvidiaSmi, openRocmSmi, openRapl};
static_assert(std::size(kOpeners) == std::size(kSensorNames));

Sensor narrow(Sensor sensor, size_t device) {
  if (device >= sensor.devices.size()) {
    std::vector<std::string> choices;
    choices.reserve(sensor.devices.size());
    for (const std::string& name : sensor.devices) choices.push_back(fmt::format("{} for {}", choices.size(), name));
    throw Error(Failure::BadInput, Diagnostic{.code = "bad_usage",
                                              .message = fmt::format("{} has no device {}", sensor.name, device),
                                              .suggestedFix = fmt::format("choose {}", fmt::join(choices, ", "))});
  }
  sensor.devices = {sensor.devices[device]};
  sensor.read = [all = std::move(sensor.read), device] { return std::vector{all()[device]}; };
  return sensor;
}

}  // namespace

Sensor openSensor(const SensorOptions& options, std::vector<Diagnostic>& warnings) {
  std::vector<std::string> reasons;
  std::vector<Diagnostic> broken;
  for (size_t i = 0; i < std::size(kOpeners); ++i) {
    if (options.name != "auto" && options.name != kSensorNames[i]) continue;
    Sensor sensor;
    try {
      sensor = kOpeners[i](options);
    } catch (const Error& error) {
      Diagnostic reason = error.diagnostics().front();
      reasons.push_back(reason.message);
      reason.severity = Severity::Warning;
      if (reason.code == "sensor_failed") broken.push_back(std::move(reason));
      continue;
    }
    sensor.name = kSensorNames[i];
    warnings.insert(warnings.end(), broken.begin(), broken.end());
    return options.device ? narrow(std::move(sensor), *options.device) : sensor;
  }
  std::string fix = "energy is never estimated: use a machine with NVIDIA's driver, rocm-smi or RAPL";
  for (const Diagnostic& reason : broken) {
    if (!reason.suggestedFix.empty()) fix = reason.suggestedFix;
  }
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "no_sensor",
                         .message = fmt::format("no power sensor can be read: {}", fmt::join(reasons, "; ")),
                         .suggestedFix = fix});
}

void sensorAbsent(std::string reason) {
  throw Error(Failure::Unsupported, Diagnostic{.code = "no_sensor", .message = std::move(reason)});
}

void sensorFailed(std::string reason, std::string fix) {
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "sensor_failed", .message = std::move(reason), .suggestedFix = std::move(fix)});
}

void sensorHangs(std::string_view name, const SensorOptions& options) {
  sensorFailed(fmt::format("{} did not answer within {:g} s", name, options.timeout.count()),
               "check the driver, or raise --sensor-timeout");
}

}  // namespace rewarp::machine
