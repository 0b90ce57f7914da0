#pragma once

#include "machine/energy/load.h"
#include "machine/energy/sensor.h"

namespace rewarp::machine {

/// In seconds.
struct EnergyOptions {
  double duration = 5;
  double pollInterval = 0.1;
  double idleDuration = 1;
};

/// A stretch of time, and the energy that a sensor saw in it.
struct EnergyWindow {
  double seconds = 0;
  size_t samples = 0;
  std::vector<double> deviceJoules;

  double joules() const;
  double watts() const { return joules() / seconds; }
};

struct EnergyReport {
  EnergyWindow idle;  ///< Before the first run.
  EnergyWindow busy;  ///< From the start of the first run to the end of the last.
  uint64_t runs = 0;

  double joulesPerRun() const { return busy.joules() / static_cast<double>(runs); }
  /// Noise can make it negative.
  double joulesPerRunAboveIdle() const {
    return (busy.joules() - idle.watts() * busy.seconds) / static_cast<double>(runs);
  }
};

/// Power is integrated by the trapezoid rule, and a counter of energy is subtracted. Throws what the sensor or the load
/// throws, and an Unsupported Error if the readings show no energy.
EnergyReport measureEnergy(const Sensor& sensor, Load& load, const EnergyOptions& options);

}  // namespace rewarp::machine
