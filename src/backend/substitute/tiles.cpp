#include "backend/substitute/tiles.h"

#include <algorithm>
#include <atomic>
#include <exception>

#include "backend/cpu/faults.h"
#include "backend/cpu/floating_point.h"
#include "backend/cpu/worker_pool.h"
#include "machine/cpu_parameters.h"

namespace rewarp::substitute {
namespace {

/// About what a thread does while another wakes.
constexpr double kProductsPerThread = 1 << 19;
/// OpenBLAS has buffers for a fixed number of callers, and prints a warning beyond it.
constexpr uint32_t kMostThreads = 64;

constexpr const char* kTileEdge = "tile_edge";
constexpr const char* kPanelDepth = "panel_depth";
constexpr const char* kQueryTile = "query_tile";

runtime::Tunable around(const char* name, int64_t derived) {
  return {name, derived, runtime::multiplesAround(derived)};
}

}  // namespace

Job jobFor(const runtime::Parameters& parameters, std::optional<cpu::Deadline> deadline) {
  const machine::CpuParameters& derived = machine::hostParameters();
  return {deadline, runtime::valueOr(parameters, kTileEdge, derived.tileEdge),
          runtime::valueOr(parameters, kPanelDepth, derived.panelDepth),
          runtime::valueOr(parameters, kQueryTile, derived.queryTile)};
}

runtime::Tunable tileEdgeTunable() { return around(kTileEdge, machine::hostParameters().tileEdge); }
runtime::Tunable panelDepthTunable() { return around(kPanelDepth, machine::hostParameters().panelDepth); }
runtime::Tunable queryTileTunable() { return around(kQueryTile, machine::hostParameters().queryTile); }

uint32_t threadsFor(double products) {
  const double most = std::min(cpu::WorkerPool::shared().threads(), kMostThreads);
  return static_cast<uint32_t>(std::clamp(products / kProductsPerThread, 1.0, most));
}

void forEachTile(int64_t tiles, uint32_t threads, const Job& job, const std::function<void(Worker&, int64_t)>& work) {
  std::atomic<int64_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  cpu::WorkerPool::shared().share(std::clamp<int64_t>(tiles, 1, threads) - 1, [&] {
    const cpu::DefaultFloatingPoint floatingPoint;
    Worker worker(job);
    const auto takeTiles = [&] {
      for (int64_t tile = next++; tile < tiles && !failed && !worker.isLate(); tile = next++) work(worker, tile);
    };
    try {
      if (const auto access = cpu::catchWildAccess(std::ref(takeTiles))) {
        throw Error(Failure::KernelFault, cpu::describe(*access));
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace rewarp::substitute
