#pragma once

#include <string>
#include <vector>

#include "cli/console.h"
#include "machine/energy/measure.h"

namespace rewarp::cli {

struct EnergyFlags {
  std::vector<std::string> command;
  machine::EnergyOptions measurement;
  std::string sensor = "auto";
  std::optional<size_t> device;
  double sensorTimeout = 10;
  double timeout = 600;
};

int measureEnergy(const EnergyFlags& flags, Console& console);

}  // namespace rewarp::cli
