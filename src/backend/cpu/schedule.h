#pragma once

#include <chrono>
#include <cstdint>

#include "backend/cpu/execution.h"
#include "backend/cpu/worker_pool.h"

/// The two ways to spread a grid over threads. Both start blocks in increasing order, and return when all have stopped.
namespace rewarp::cpu {

/// For blocks that never wait. Threads take long runs of neighbours, which stream through memory, and shorter ones
/// towards the end, so that they finish together. A grid that is too small to repay a wake-up stays on this thread.
void runIndependentBlocks(Execution& execution, WorkerPool& pool);

struct ResidencyLimits {
  /// About as many blocks as the largest GPUs hold at once.
  uint32_t blocks = 4096;
  /// How long all running blocks must wait before more start.
  std::chrono::milliseconds patience{10};
  /// How long they must wait, when no more can start, before that is a deadlock.
  std::chrono::milliseconds deadlock{10'000};
};

/// For blocks that may wait for each other. They start one at a time. When all that run are waiting, extra threads
/// start more, as a hand-made grid barrier needs every block to be resident.
void runWaitingBlocks(Execution& execution, WorkerPool& pool, const ResidencyLimits& limits = {});

/// Runs a whole launch on the process's pool, in the way that `code` needs. Throws its first failure.
void runGrid(const Code& code, const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch);

}  // namespace rewarp::cpu
