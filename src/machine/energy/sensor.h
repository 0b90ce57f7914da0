#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostic.h"

/// Measures the energy that a command takes; see docs/energy.md.
namespace rewarp::machine {

struct Sensor {
  enum class Quantity : uint8_t {
    Watts,
    Joules,  ///< Since some fixed time.
  };

  std::string name;
  Quantity quantity = Quantity::Watts;
  /// None is a part of another, so their readings add up.
  std::vector<std::string> devices;
  /// A value for each device. Throws an Unsupported Error.
  std::function<std::vector<double>()> read;
};

struct SensorOptions {
  std::string name = "auto";  ///< Or one of kSensorNames.
  std::optional<size_t> device;
  std::chrono::duration<double> timeout{10};  ///< For one reading.
  std::filesystem::path powercap = "/sys/class/powercap";
};

/// In the order in which "auto" tries them.
inline constexpr std::string_view kSensorNames[] = {"nvml", "nvidia-smi", "rocm-smi", "rapl"};

/// The first sensor that gives a reading. `warnings` gets those before it that are installed and do not work.
/// Throws an Unsupported Error, with each one's reason, if there is none.
Sensor openSensor(const SensorOptions& options, std::vector<Diagnostic>& warnings);

}  // namespace rewarp::machine
