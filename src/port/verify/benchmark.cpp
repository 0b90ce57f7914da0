#include "port/verify/benchmark.h"

#include <algorithm>
#include <cstring>

#include "port/verify/execute.h"

namespace rewarp::port {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kDuration{1};
constexpr size_t kLeastLaunches = 3;
constexpr size_t kMostLaunches = 10'000;

/// Saves what a launch both reads and changes, so that the next does the same work.
class Snapshot {
 public:
  explicit Snapshot(const Workload& workload) {
    const auto save = [&](std::byte* data, uint64_t size) {
      parts_.emplace_back(data, std::vector(data, data + size));
    };
    for (size_t i = 0; i < workload.tensors.size(); ++i) {
      const Tensor& tensor = workload.tensors[i];
      if (workload.binding.spec().tensors[i].isOutput() && tensor.initialized) save(tensor.data, tensor.type.bytes());
    }
    for (const runtime::Buffer& global : workload.globals.buffers()) save(global.data, global.size);
  }

  void restore() const {
    for (const auto& [data, bytes] : parts_) std::ranges::copy(bytes, data);
  }

 private:
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> parts_;
};

std::vector<double> timeLaunches(runtime::Pipeline& pipeline, const Workload& workload, const BenchmarkOptions& options,
                                 const Watchdog& watchdog) {
  const Snapshot snapshot(workload);
  runtime::Launch warmUp = workload.launch;
  warmUp.print = options.print;
  pipeline.run(warmUp);

  std::vector<double> seconds;
  const Clock::time_point deadline = Clock::now() + kDuration;
  const auto wantsMore = [&] {
    if (options.repeat != 0) return seconds.size() < options.repeat;
    return seconds.size() < kLeastLaunches || (seconds.size() < kMostLaunches && Clock::now() < deadline);
  };
  while (wantsMore()) {
    watchdog();
    snapshot.restore();
    const Clock::time_point start = Clock::now();
    pipeline.run(workload.launch);
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  return seconds;
}

}  // namespace

Benchmark benchmark(const Binding& binding, const runtime::Backend& backend, const BenchmarkOptions& options) {
  binding.requireComplete();
  const auto makeWorkload = [&] { return Workload::ofSpec(binding, options.data); };
  options.progress("making the data");
  std::unique_ptr<Workload> workload = makeWorkload();

  options.progress("compiling");
  const auto pipeline = backend.createPipeline(binding.sharedProgram(), binding.kernelIndex(), options.compile);
  PerformanceReport report{std::string(backend.name()), backend.status().description,
                           pipeline->prepare(workload->launch)};

  const std::string reply = execute(backend, options, makeWorkload, [&](const Watchdog& watchdog) {
    const std::vector<double> seconds = timeLaunches(*pipeline, *workload, options, watchdog);
    return std::string(reinterpret_cast<const char*>(seconds.data()), seconds.size() * sizeof(double));
  });
  std::vector<double> seconds(reply.size() / sizeof(double));
  std::memcpy(seconds.data(), reply.data(), reply.size());
  std::ranges::sort(seconds);
  report.launches = seconds.size();
  report.bestSeconds = seconds.front();
  report.medianSeconds = seconds[seconds.size() / 2];
  for (size_t i = 0; i < workload->tensors.size(); ++i) {
    const TensorType& type = workload->tensors[i].type;
    const uint64_t passes = binding.spec().tensors[i].access == Access::ReadWrite ? 2 : 1;
    report.bytes += passes * std::min(type.bytes(), type.count() * sizeOf(type.dtype));
  }
  return {std::move(report), std::move(workload)};
}

}  // namespace rewarp::port
