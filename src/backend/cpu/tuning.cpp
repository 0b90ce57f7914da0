#include "backend/cpu/tuning.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/cpu/compilation.h"
#include "backend/cpu/host.h"
#include "backend/cpu/worker_pool.h"
#include "machine/cpu_parameters.h"
#include "machine/host_shape.h"

namespace rewarp::cpu {
namespace {

constexpr const char* kLanes = "lanes";
constexpr const char* kThreadsPerPass = "threads_per_pass";
constexpr const char* kChunkDivisor = "chunk_divisor";
constexpr const char* kMergedBlocks = "merged_blocks";

uint32_t derivedChunkDivisor() { return machine::hostParameters().chunksPerWorker * WorkerPool::shared().threads(); }

}  // namespace

runtime::Tuned tunedFor(const ir::Program& program, size_t kernel) {
  return {fmt::format("cpu {} {} {}", processorIdentity(), requestedProcessor(), WorkerPool::shared().threads()),
          program, kernel};
}

std::vector<runtime::Tunable> tunablesOf(bool merges) {
  const machine::MachineShape& shape = machine::hostShape();
  const machine::VectorParameters vectors =
      machine::vectorParameters(shape.vectorBits.value, shape.vectorRegisters.value);
  std::vector<int64_t> widths{1};
  for (int64_t lanes = 4; lanes <= vectors.lanes; lanes *= 2) widths.push_back(lanes);

  std::vector<runtime::Tunable> tunables{
      {kLanes, vectors.lanes, widths, true},
      {kThreadsPerPass, vectors.threadsPerPass, {16, 32, 64, 128, machine::kMostThreadsPerPass}, true}};
  if (const uint32_t merged = machine::hostParameters().mergedBlocks; merges) {
    tunables.push_back({kMergedBlocks, merged, runtime::multiplesAround(merged)});
  }
  // A lone worker takes the whole grid at once.
  if (WorkerPool::shared().threads() > 1) {
    tunables.push_back({kChunkDivisor, derivedChunkDivisor(), runtime::multiplesAround(derivedChunkDivisor())});
  }
  return tunables;
}

Settings settingsFrom(const runtime::Parameters& parameters) {
  runtime::Parameters given = parameters.empty() ? parameters : runtime::select(parameters, tunablesOf(true));
  const auto get = [&](const char* name, uint32_t derived) {
    return static_cast<uint32_t>(runtime::valueOr(given, name, derived));
  };
  return {.gang = {get(kLanes, 0), get(kThreadsPerPass, 0)},
          .mergedBlocks = get(kMergedBlocks, machine::hostParameters().mergedBlocks),
          .chunkDivisor = get(kChunkDivisor, 0),
          .given = std::move(given)};
}

}  // namespace rewarp::cpu
