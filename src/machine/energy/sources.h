#pragma once

#include "machine/energy/sensor.h"

/// Each function opens one kind of sensor with all of its devices, or throws as the last three do.
namespace rewarp::machine {

Sensor openNvml(const SensorOptions& options);
Sensor openNvidiaSmi(const SensorOptions& options);
Sensor openRocmSmi(const SensorOptions& options);
Sensor openRapl(const SensorOptions& options);

[[noreturn]] void sensorAbsent(std::string reason);
[[noreturn]] void sensorFailed(std::string reason, std::string fix = {});
[[noreturn]] void sensorHangs(std::string_view name, const SensorOptions& options);

}  // namespace rewarp::machine
