#include "backend/cpu/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "backend/cpu/compilation.h"
#include "backend/cpu/host.h"
#include "backend/cpu/worker_pool.h"
#include "machine/cpu_parameters.h"
#include "machine/host_shape.h"
#include "runtime/compiler.h"

namespace rewarp::cpu {
namespace {

constexpr const char* kLanes = "lanes";
constexpr const char* kThreadsPerPass = "threads_per_pass";
constexpr const char* kChunkDivisor = "chunk_divisor";
constexpr const char* kMergedBlocks = "merged_blocks";

uint32_t derivedChunkDivisor() { return machine::hostParameters().chunksPerWorker * WorkerPool::shared().threads(); }

machine::VectorParameters vectorsOfHost() {
  return machine::vectorParameters(machine::hostShape().vectorBits.value, machine::hostShape().vectorRegisters.value);
}

/// Only LLVM knows the registers of another processor.
machine::VectorParameters vectorsOf(const std::string& processor) {
  uint32_t bits = 0;
  uint32_t registers = 0;
  std::istringstream(runtime::runCompiler({"vectors", "--processor=" + processor})) >> bits >> registers;
  return machine::vectorParameters(bits, registers);
}

std::vector<runtime::Tunable> tunablesWith(const machine::VectorParameters& vectors, bool merges) {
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

}  // namespace

runtime::Tuned tunedFor(const ir::Program& program, size_t kernel) {
  return {fmt::format("cpu {} {} {}", processorIdentity(), requestedProcessor(), WorkerPool::shared().threads()),
          program, kernel};
}

std::vector<runtime::Tunable> tunablesOf(bool merges) {
  const std::string processor = requestedProcessor();
  return tunablesWith(processor.empty() ? vectorsOfHost() : vectorsOf(processor), merges);
}

Settings settingsFrom(const runtime::Parameters& parameters) {
  // No code that runs here is wider than the host, and a launch from the cache starts no compiler to ask.
  runtime::Parameters given =
      parameters.empty() ? parameters : runtime::select(parameters, tunablesWith(vectorsOfHost(), true));
  const auto get = [&](const char* name, uint32_t derived) {
    return static_cast<uint32_t>(runtime::valueOr(given, name, derived));
  };
  return {.gang = {get(kLanes, 0), get(kThreadsPerPass, 0)},
          .mergedBlocks = get(kMergedBlocks, machine::hostParameters().mergedBlocks),
          .chunkDivisor = get(kChunkDivisor, 0),
          .given = std::move(given)};
}

}  // namespace rewarp::cpu
