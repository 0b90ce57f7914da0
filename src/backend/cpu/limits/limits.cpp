#include "backend/cpu/limits/limits.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <sstream>

#include "backend/cpu/host.h"
#include "backend/cpu/limits/probes.h"
#include "backend/cpu/worker_pool.h"
#include "machine/host_shape.h"
#include "runtime/cache.h"
#include "support/aligned_bytes.h"
#include "support/hash.h"
#include "support/installation.h"

namespace rewarp::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using Task = std::function<void(size_t)>;

constexpr std::chrono::milliseconds kTimeForEachLimit{100};
constexpr uint64_t kRoundsInTask = 20'000;
constexpr size_t kTasksForThread = 64;
/// A huge page, and what one task reads.
constexpr size_t kPieceBytes = 2 << 20;
constexpr size_t kPieceFloats = kPieceBytes / sizeof(float);

void runTasks(WorkerPool& pool, size_t count, const Task& task) {
  std::atomic<size_t> next = 0;
  pool.share(count - 1, [&] {
    for (size_t i = next++; i < count; i = next++) task(i);
  });
}

/// Billions of tasks a second, in the fastest of many passes over them.
double bestRate(WorkerPool& pool, size_t count, const Task& task) {
  Clock::duration best = Clock::duration::max();
  const Clock::time_point deadline = Clock::now() + kTimeForEachLimit;
  do {
    const Clock::time_point start = Clock::now();
    runTasks(pool, count, task);
    best = std::min(best, Clock::now() - start);
  } while (Clock::now() < deadline);
  return count / std::chrono::duration<double, std::nano>(best).count();
}

double measureArithmetic(WorkerPool& pool, const Probes& probes) {
  const auto task = [&](size_t) {
    const AlignedBytes memory(probes.floatsInFlight * sizeof(float), kProbeGranule);
    auto* values = reinterpret_cast<float*>(memory.data());
    std::fill_n(values, probes.floatsInFlight, 1.0F);
    probes.multiplyAdd(values, 1e-6F, kRoundsInTask);
  };
  return 2.0 * probes.floatsInFlight * kRoundsInTask * bestRate(pool, kTasksForThread * pool.threads(), task);
}

/// Several times what the caches hold. A large processor has a last level for every few cores.
size_t piecesBeyondCaches(uint32_t threads) {
  const double bytes = std::max(8.0 * machine::hostShape().lastLevelBytes.value, 0x1p24 * threads);
  return static_cast<size_t>(std::clamp(bytes, 0x1p27, 0x1p30)) / kPieceBytes;
}

void measureMemory(WorkerPool& pool, const Probes& probes, Limits& limits) {
  const size_t pieces = piecesBeyondCaches(pool.threads());
  const AlignedBytes memory(pieces * kPieceBytes, kPieceBytes);
  madvise(memory.data(), memory.size(), MADV_HUGEPAGE);
  const auto piece = [&](size_t i) {
    return std::span(reinterpret_cast<float*>(memory.data()) + i * kPieceFloats, kPieceFloats);
  };
  runTasks(pool, pieces, [&](size_t i) { std::ranges::fill(piece(i), 1.0F); });

  limits.readGigabytes = kPieceBytes * bestRate(pool, pieces, [&](size_t i) { probes.sum(piece(i)); });
  const size_t half = pieces / 2;
  limits.copyGigabytes =
      2 * kPieceBytes * bestRate(pool, half, [&](size_t i) { probes.copy(piece(i), piece(half + i).data()); });
}

std::string entryName(uint32_t threads) {
  Hasher hasher;
  hasher.add(installation::version()).add(processorIdentity()).add(machine::hostShape().deviceName);
  return hasher.add(std::to_string(threads)).digest() + ".limits";
}

}  // namespace

Limits measureLimits() {
  const Probes probes = supportedProbes().front();
  // The shared pool's threads would outlive this call, and the caller may want to fork.
  WorkerPool pool(usableThreads());
  Limits limits{pool.threads(), std::string(probes.instructions), measureArithmetic(pool, probes)};
  measureMemory(pool, probes, limits);
  runtime::Cache().store(entryName(limits.threads), fmt::format("{} {} {} {}", limits.instructions, limits.gigaflops,
                                                                limits.readGigabytes, limits.copyGigabytes));
  return limits;
}

Limits knownLimits() {
  Limits limits{.threads = usableThreads(), .cacheHit = true};
  const auto entry = runtime::Cache().find(entryName(limits.threads));
  if (!entry) return measureLimits();
  std::istringstream(entry->contents) >> limits.instructions >> limits.gigaflops >> limits.readGigabytes >>
      limits.copyGigabytes;
  return limits;
}

}  // namespace rewarp::cpu
