#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/cpu/limits/limits.h"
#include "port/verify/float_count.h"
#include "port/verify/workload.h"

namespace rewarp::port {

struct BenchmarkOptions : RunOptions {
  /// The launches to time; 0 for as many as take about a second, and at least three.
  uint64_t repeat = 0;
};

/// What the compiler made of one place in the source.
struct Remark {
  SourceLocation location;
  std::string text;
};

struct PerformanceReport {
  std::string backend;
  std::string executedOn;
  runtime::Artifact artifact;
  uint64_t launches = 0;
  double bestSeconds = 0;
  double medianSeconds = 0;
  /// Each tensor once, and twice if it is `read_write`: the least traffic of a kernel that touches them all.
  uint64_t bytes = 0;
  FloatCount floats;
  /// `benchmark` leaves these two to a caller that knows the back end.
  std::optional<cpu::Limits> limits;
  std::optional<std::vector<Remark>> remarks;

  double gigabytesPerSecond() const { return bytes / bestSeconds / 1e9; }
  std::optional<double> gigaflops() const {
    return floats.operations ? std::optional(*floats.operations / bestSeconds / 1e9) : std::nullopt;
  }
};

struct Benchmark {
  PerformanceReport report;
  /// As the last launch left it.
  std::unique_ptr<Workload> results;
};

/// Gives `workload` what it reads of `input` again, and returns the seconds of one launch.
double timeLaunch(runtime::Pipeline& pipeline, const Workload& workload, const Workload& input);

/// Times warm launches, each on the same input, and does not check their results. Throws a KernelFault Error if one
/// crashes or does not end. It forks, so no other thread may be running.
Benchmark benchmark(const Binding& binding, const runtime::Backend& backend, const BenchmarkOptions& options);

}  // namespace rewarp::port
