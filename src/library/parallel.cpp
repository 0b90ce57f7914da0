#include "library/parallel.h"

#include <detail/framework.h>

#include <atomic>

#include "backend/cpu/worker_pool.h"

namespace rewarp::library {
namespace {

/// About what a thread does while another wakes.
constexpr double kCostPerHelper = 1 << 18;

/// OpenBLAS has buffers for a fixed number of callers, and prints a warning beyond it.
constexpr double kMaxHelpers = 63;

}  // namespace

void forEach(int64_t count, double cost, const std::function<void(int64_t)>& work) {
  if (count <= 0) return;
  if (const __rewarpFramework* framework = __rewarpJoinedFramework()) {
    cpu::WorkerPool::yieldTo({framework->threads, framework->parallel});
  }
  std::atomic<int64_t> next = 0;
  const double helpers = std::min({count - 1.0, count * cost / kCostPerHelper, kMaxHelpers});
  cpu::WorkerPool::shared().share(static_cast<uint64_t>(helpers), [&] {
    for (int64_t i = next++; i < count; i = next++) work(i);
  });
}

}  // namespace rewarp::library
