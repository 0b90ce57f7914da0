#include "backend/cpu/schedule.h"

#include <algorithm>
#include <array>
#include <memory_resource>

namespace rewarp::cpu {

void runGrid(const Code& code, const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch) {
  std::array<std::byte, 512> stack;
  std::pmr::monotonic_buffer_resource arena(stack.data(), stack.size());
  std::pmr::vector<std::byte*> globals(launch.globals.size(), &arena);
  std::ranges::transform(launch.globals, globals.begin(), &runtime::Buffer::data);

  Execution execution(code, program, kernel, launch, globals);
  do {
    if (code.info.waits != 0) {
      runWaitingBlocks(execution, WorkerPool::shared());
    } else {
      runIndependentBlocks(execution, WorkerPool::shared());
    }
  } while (execution.startNextPhase());
  execution.throwIfFailed();
}

}  // namespace rewarp::cpu
