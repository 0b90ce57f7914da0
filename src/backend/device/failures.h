#pragma once

#include <string>
#include <string_view>

#include "ir/program.h"

/// The errors of every driver, under the same codes.
namespace rewarp::device {

/// `backend_unavailable`: there is no driver, or no device that will do.
[[noreturn]] void unavailable(std::string message, std::string remedy);

/// `out_of_memory`, of the device or for its driver.
[[noreturn]] void outOfMemory(std::string_view call);

/// `device_lost`: a kernel crashed or hung it, or it went away. The launch has no result.
[[noreturn]] void deviceLost(std::string_view call, std::string_view cause);

/// `driver_failed`: any other refusal.
[[noreturn]] void driverFailed(std::string_view call, std::string_view cause);

/// `unsupported_op`, at the op's line or else the kernel's: it needs `feature`, which `target` lacks.
[[noreturn]] void lacks(std::string_view target, std::string_view feature, const ir::Program& program,
                        ir::Location location);

/// `exceeds_limit`, at the kernel's line.
[[noreturn]] void exceeds(std::string_view target, std::string_view what, uint64_t needed, uint64_t limit,
                          const ir::Program& program);

}  // namespace rewarp::device
