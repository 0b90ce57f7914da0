#pragma once

#include "backend/device/log_writer.h"

/// Ways around the faults of software drivers: llvmpipe, Mesa's, unless PoCL is named. Each has a test in tests/gpu.
namespace rewarp::portable {

/// It gives each thread 65,535 iterations for all its loops. After those it leaves every loop at the end of
/// its first, and the results are wrong. So each thread ends with a loop of five, and fails the launch if it gets
/// fewer.
void detectCutLoops(ir::Kernel& kernel, device::LogWriter& log);

/// Where a loop has one way out, llvmpipe lets the lanes that stay overwrite what the others have loaded for after it.
/// So each loop gets a second, which no thread takes. It must not be simplified until `grid_dim` is a parameter.
void addIdleBreaks(ir::Kernel& kernel);

/// It takes 0 * x, 0 / x and x - x for 0, and x + 0 for x, whatever x is. So it is not shown a zero, nor one operand
/// twice. The same holds of simplifying.
void hideZeros(ir::Kernel& kernel);

/// Without AVX-512, its `trunc` and `rint` of a double lose the sign of zero, and leave what is above 2^24 as it is.
/// Its `floor` and `ceil` are right, so each becomes a choice between those.
void roundDoublesByFloor(ir::Kernel& kernel);

/// Whether an access lies between two loads, or two stores, of one array that it may overlap. PoCL's vectoriser would
/// join those across it, volatile or not, so such a kernel is built without its optimiser.
bool accessesInterleave(ir::Kernel& kernel);

/// Whether the barriers are at the top level, or some directly in one loop there that has one way out. Only without
/// that loop may the kernel exit before one, and no arm that jumps past one branches or stores. PoCL's optimiser breaks
/// other shapes in many ways, so those are built without it.
bool barriersArePlain(const ir::Kernel& kernel);

/// PoCL's optimiser turns a select into a branch where its result leaves a region and is then compared with a constant.
/// That branch follows the barrier of `fenceBranches`. So whatever may differ between threads is hidden as a jump
/// hands it to a construct with barriers. Simplifying would take that out again.
void hideCarriedValues(ir::Kernel& kernel);

/// In a kernel with barriers, PoCL puts its own into each loop that is the same for all threads, and `fenceBranches`
/// cannot know of those. So a loop with no barrier starts from values that seem to differ between threads.
void hideInnerCounters(ir::Kernel& kernel);

/// What follows an early exit is such an arm as `fenceBranches` means. If it ends in a branch, it gets a last barrier.
void fenceEnd(ir::Kernel& kernel);

/// Where a loop or an arm with barriers ends in a branch, PoCL may send all threads the way of the first, or abort. So
/// a barrier goes between the branch and the way out, which all threads take together since `keepInStep`.
/// Tidying would take it out again.
void fenceBranches(ir::Kernel& kernel);

}  // namespace rewarp::portable
