#pragma once

#include "backend/device/log_writer.h"

namespace rewarp::portable {

/// Mesa's software driver gives each thread 65,535 iterations for all its loops. After those it leaves every loop at
/// the end of its first, and the results are wrong. So each thread ends with a loop of five, and fails the launch if it
/// gets fewer.
void detectCutLoops(ir::Kernel& kernel, device::LogWriter& log);

}  // namespace rewarp::portable
