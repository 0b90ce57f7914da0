#pragma once

#include "backend/device/log_writer.h"

/// Ways around the faults of llvmpipe, Mesa's software driver. Each has a test in tests/gpu.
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

/// It forgets that a float's bits have become an integer, and aborts on an atomic that is given them. So an atomic's
/// operands pass through an op on integers. The same holds of simplifying.
void hideAtomicOperands(ir::Kernel& kernel);

/// Without AVX-512, its `trunc` and `rint` of a double lose the sign of zero, and leave what is above 2^24 as it is.
/// Its `floor` and `ceil` are right, so each becomes a choice between those.
void roundDoublesByFloor(ir::Kernel& kernel);

}  // namespace rewarp::portable
