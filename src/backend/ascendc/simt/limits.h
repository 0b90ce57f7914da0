#pragma once

#include "ir/program.h"
#include "machine/ascend_chips.h"
#include "support/dim3.h"

namespace rewarp::ascendc::simt {

inline constexpr uint32_t kMostBlocks = 65535;
inline constexpr uint32_t kMostThreads = machine::kAscend950.mostThreads;
inline constexpr uint32_t kMostSharedBytes = machine::kAscend950.mostSharedBytes;
inline constexpr uint32_t kMostStackBytes = 1152;

/// These throw an Unsupported Error for what the Ascend 950 cannot run. `kernel` is a copy of the program's.
void refuseWhatIsMissing(const ir::Kernel& kernel, const ir::Program& program);
void refuseWaiting(const ir::Kernel& kernel, const ir::Program& program);
void requireRoom(const ir::Kernel& kernel, const ir::Program& program, Dim3 block);

}  // namespace rewarp::ascendc::simt
