#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <memory>
#include <thread>

#include "machine/energy/sources.h"

namespace rewarp::machine {
namespace {

constexpr const char* kLibrary = "libnvidia-ml.so.1";
constexpr unsigned kLongestName = 96;

/// The library stays loaded and initialised, as a call that hangs may still be in it.
class Nvml {
 public:
  Nvml() : library_(dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) sensorAbsent(fmt::format("NVML is not installed ({})", kLibrary));
    require("nvmlInit_v2");
    unsigned count = 0;
    require("nvmlDeviceGetCount_v2", &count);
    for (unsigned i = 0; i < count; ++i) {
      void* device = nullptr;
      char name[kLongestName + 1] = {};
      unsigned milliwatts = 0;
      unsigned long long millijoules = 0;
      if (call("nvmlDeviceGetHandleByIndex_v2", i, &device) != 0) continue;
      const bool counts = call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules) == 0;
      if (!counts && call("nvmlDeviceGetPowerUsage", device, &milliwatts) != 0) continue;
      require("nvmlDeviceGetName", device, &name[0], kLongestName);
      countsEnergy &= counts;
      devices_.push_back(device);
      names.push_back(fmt::format("GPU {} ({})", i, &name[0]));
    }
    if (devices_.empty()) sensorFailed("NVML has no GPU that reports its power");
  }

  std::vector<double> read() const {
    std::vector<double> values;
    for (void* device : devices_) {
      unsigned milliwatts = 0;
      unsigned long long millijoules = 0;
      if (countsEnergy) {
        require("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules);
      } else {
        require("nvmlDeviceGetPowerUsage", device, &milliwatts);
      }
      values.push_back((countsEnergy ? static_cast<double>(millijoules) : milliwatts) / 1e3);
    }
    return values;
  }

  std::vector<std::string> names;
  bool countsEnergy = true;  ///< Volta and later do, and miss nothing between two readings.

 private:
  /// NVML's status, which is 0 for success.
  template <typename... Arguments>
  int call(const char* function, Arguments... arguments) const {
    constexpr int kFunctionNotFound = 13;
    auto* address = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, function));
    return address == nullptr ? kFunctionNotFound : address(arguments...);
  }

  template <typename... Arguments>
  void require(const char* function, Arguments... arguments) const {
    const int status = call(function, arguments...);
    if (status == 0) return;
    auto* describe = reinterpret_cast<const char* (*)(int)>(dlsym(library_, "nvmlErrorString"));
    sensorFailed(fmt::format("{} failed: {}", function, describe != nullptr ? describe(status) : "an unknown error"));
  }

  void* library_;
  std::vector<void*> devices_;
};

/// A call into a driver cannot be interrupted, so a thread makes it, and is left behind if it hangs.
template <typename Function>
auto withinTimeout(const SensorOptions& options, Function function) {
  std::packaged_task<decltype(function())()> task(std::move(function));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  // A longer wait overflows the clock.
  const std::chrono::duration<double> longest = std::chrono::hours(24);
  if (result.wait_for(std::min(options.timeout, longest)) != std::future_status::ready) sensorHangs("NVML", options);
  return result.get();
}

}  // namespace

Sensor openNvml(const SensorOptions& options) {
  const auto nvml = withinTimeout(options, [] { return std::make_shared<const Nvml>(); });
  return {.quantity = nvml->countsEnergy ? Sensor::Quantity::Joules : Sensor::Quantity::Watts,
          .devices = nvml->names,
          .read = [nvml, options] { return withinTimeout(options, [nvml] { return nvml->read(); }); }};
}

}  // namespace rewarp::machine
