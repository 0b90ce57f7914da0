#include <algorithm>
#include <atomic>

#include "backend/cpu/schedule.h"
#include "machine/cpu_parameters.h"

namespace rewarp::cpu {
namespace {

/// In the units of KernelInfo::blockCost: the work that repays waking a thread, and that which repays taking a run.
constexpr uint64_t kCostOfThread = 20'000;
constexpr uint64_t kCostOfRun = 2'000;

uint64_t blocksWorth(uint64_t cost, const abi::KernelInfo& info) {
  return info.blockCost == 0 ? 1 : std::max<uint64_t>(cost / info.blockCost, 1);
}

/// Guided self-scheduling. It has a cache line to itself, as every thread writes it.
class alignas(64) ShrinkingRuns final : public Execution::Source {
 public:
  ShrinkingRuns(uint64_t blocks, uint64_t divisor, uint64_t shortest)
      : end_(blocks), divisor_(divisor), shortest_(shortest) {}

  Execution::Blocks next() override {
    Execution::Blocks run{next_.load(std::memory_order_relaxed)};
    do {
      const uint64_t left = end_ - run.first;
      run.count = std::min(left, std::max(left / divisor_, shortest_));
    } while (run.count != 0 &&
             !next_.compare_exchange_weak(run.first, run.first + run.count, std::memory_order_relaxed));
    return run;
  }

 private:
  std::atomic<uint64_t> next_ = 0;
  const uint64_t end_;
  const uint64_t divisor_;
  const uint64_t shortest_;
};

}  // namespace

void runIndependentBlocks(Execution& execution, WorkerPool& pool) {
  const uint64_t blocks = execution.blockCount();
  const uint64_t threads =
      std::clamp<uint64_t>(blocks / blocksWorth(kCostOfThread, execution.info()), 1, pool.threads());
  const uint64_t divisor =
      execution.chunkDivisor() != 0 ? execution.chunkDivisor() : threads * machine::hostParameters().chunksPerWorker;
  ShrinkingRuns runs(blocks, divisor, threads == 1 ? blocks : blocksWorth(kCostOfRun, execution.info()));
  pool.share(threads - 1, [&] { execution.work(runs); });
}

}  // namespace rewarp::cpu
