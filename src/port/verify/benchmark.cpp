#include "port/verify/benchmark.h"

#include <algorithm>
#include <cstring>

#include "port/verify/execute.h"
#include "port/verify/remote_backend.h"

namespace rewarp::port {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kDuration{1};
constexpr size_t kLeastLaunches = 3;
constexpr size_t kMostLaunches = 10'000;

/// Undoes what a launch both reads and changes, so that the next does the same work.
void restore(const Workload& workload, const Workload& input) {
  for (size_t i = 0; i < input.tensors.size(); ++i) {
    const Tensor& tensor = input.tensors[i];
    if (input.binding.spec().tensors[i].isOutput() && tensor.initialized) {
      std::copy_n(tensor.data, tensor.type.bytes(), workload.tensors[i].data);
    }
  }
  const std::span<const runtime::Buffer> globals = input.globals.buffers();
  for (size_t i = 0; i < globals.size(); ++i) {
    std::copy_n(globals[i].data, globals[i].size, workload.globals.buffers()[i].data);
  }
}

/// Leaves the last launch's results in `shared`.
std::vector<double> timeLaunches(runtime::Pipeline& pipeline, Workload& shared, const BenchmarkOptions& options,
                                 const Watchdog& watchdog) {
  // Memory that is shared with the parent process gets no huge pages, so the launches run on a private copy.
  const std::unique_ptr<Workload> copy = shared.clone();
  const Workload& workload = *copy;
  watchdog();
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
    seconds.push_back(timeLaunch(pipeline, workload, shared));
  }
  watchdog();
  shared.tensors.copyFrom(workload.tensors);
  return seconds;
}

}  // namespace

double timeLaunch(runtime::Pipeline& pipeline, const Workload& workload, const Workload& input) {
  restore(workload, input);
  const Clock::time_point start = Clock::now();
  pipeline.run(workload.launch);
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Benchmark benchmark(const Binding& binding, const runtime::Backend& backend, const BenchmarkOptions& options) {
  binding.requireComplete();
  const auto makeWorkload = [&] { return Workload::ofSpec(binding, options.data); };
  options.progress("making the data");
  std::unique_ptr<Workload> workload = makeWorkload();

  options.progress("compiling");
  const auto pipeline = backend.createPipeline(binding.sharedProgram(), binding.kernelIndex(), options.compile);
  PerformanceReport report{std::string(backend.name()), backend.status().description,
                           pipeline->prepare(workload->launch)};
  report.floats = countFloatOperations(*workload, options);

  std::string reply = execute(backend, options, makeWorkload, [&](const Watchdog& watchdog) {
    const std::vector<double> seconds = timeLaunches(*pipeline, *workload, options, watchdog);
    return packSubstitution(*pipeline) +
           std::string(reinterpret_cast<const char*>(seconds.data()), seconds.size() * sizeof(double));
  });
  unpackSubstitution(reply, report.artifact);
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
