#include "machine/energy/measure.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "machine/energy/sources.h"

namespace rewarp::machine {
namespace {

/// RAPL's counter may wrap around within minutes, and two wraps between readings look like one.
constexpr double kLongestGapOfCounter = 10;

struct Sample {
  double time;
  std::vector<double> values;
};

/// A tool takes a while to answer, and reads the sensor somewhere in between.
Sample takeSample(const Sensor& sensor, Load& load) {
  const double before = load.now();
  std::vector<double> values = sensor.read();
  return {std::midpoint(before, load.now()), std::move(values)};
}

/// The samples lie around [begin, end]. What a slow tool adds on either side is cut off.
double integrate(const std::vector<Sample>& samples, size_t device, double begin, double end) {
  double joules = 0;
  for (size_t i = 1; i < samples.size(); ++i) {
    const Sample& left = samples[i - 1];
    const Sample& right = samples[i];
    const double from = std::max(left.time, begin);
    const double to = std::min(right.time, end);
    if (to <= from) continue;
    const double middle = (std::midpoint(from, to) - left.time) / (right.time - left.time);
    joules += (to - from) * std::lerp(left.values[device], right.values[device], middle);
  }
  return joules;
}

EnergyWindow windowOf(const Sensor& sensor, const std::vector<Sample>& samples, double begin, double end) {
  EnergyWindow window{end - begin, samples.size()};
  for (size_t i = 0; i < sensor.devices.size(); ++i) {
    if (sensor.quantity == Sensor::Quantity::Watts) {
      window.deviceJoules.push_back(integrate(samples, i, begin, end));
      continue;
    }
    if (!std::ranges::is_sorted(samples, {}, [&](const Sample& sample) { return sample.values[i]; }))
      sensorFailed(fmt::format("the energy counter of {} was reset during the measurement", sensor.devices[i]));
    window.deviceJoules.push_back(samples.back().values[i] - samples.front().values[i]);
  }
  return window;
}

}  // namespace

double EnergyWindow::joules() const { return std::accumulate(deviceJoules.begin(), deviceJoules.end(), 0.0); }

EnergyReport measureEnergy(const Sensor& sensor, Load& load, const EnergyOptions& options) {
  const double interval = sensor.quantity == Sensor::Quantity::Joules
                              ? std::min(options.pollInterval, kLongestGapOfCounter)
                              : options.pollInterval;
  EnergyReport report;
  std::vector<Sample> samples{takeSample(sensor, load)};
  const double idleEnd = samples.front().time + options.idleDuration;
  do {
    load.waitUntil(std::min(samples.back().time + interval, idleEnd));
    samples.push_back(takeSample(sensor, load));
  } while (samples.back().time < idleEnd);
  report.idle = windowOf(sensor, samples, samples.front().time, samples.back().time);

  samples.erase(samples.begin(), samples.end() - 1);
  const double begin = load.now();
  load.start(begin + options.duration);
  std::optional<Load::Runs> runs;
  while (!runs) {
    runs = load.waitUntil(samples.back().time + interval);
    samples.push_back(takeSample(sensor, load));
  }
  report.busy = windowOf(sensor, samples, begin, runs->end);
  report.runs = runs->count;
  if (report.busy.joules() <= 0) {
    sensorFailed(fmt::format("{} saw no energy in {:.3g} s", sensor.name, report.busy.seconds),
                 "raise --duration; in a virtual machine, the sensor may never move");
  }
  return report;
}

}  // namespace rewarp::machine
