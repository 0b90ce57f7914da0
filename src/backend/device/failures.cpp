#include "backend/device/failures.h"

#include <fmt/core.h>

namespace rewarp::device {
namespace {

[[noreturn]] void fail(const char* code, std::string message, std::string fix, SourceLocation location = {}) {
  throw Error(Failure::Unsupported, Diagnostic{.code = code,
                                               .message = std::move(message),
                                               .location = std::move(location),
                                               .suggestedFix = std::move(fix)});
}

}  // namespace

void unavailable(std::string message, std::string remedy) {
  fail("backend_unavailable", std::move(message), std::move(remedy));
}

void outOfMemory(std::string_view call) {
  fail("out_of_memory", fmt::format("the device has too little memory for {}", call),
       "use smaller arrays, or the cpu back end");
}

void deviceLost(std::string_view call, std::string_view cause) {
  throw Error(Failure::KernelFault,
              Diagnostic{.code = "device_lost",
                         .message = fmt::format("the device was lost in {}: {}", call, cause),
                         .suggestedFix = "look for a fault in the kernel with the reference back end"});
}

void driverFailed(std::string_view call, std::string_view cause) {
  fail("driver_failed", fmt::format("{} failed: {}", call, cause), "try another device, or the cpu back end");
}

void lacks(std::string_view target, std::string_view feature, const ir::Program& program, ir::Location location) {
  const ir::Kernel& kernel = program.kernels[0];
  fail("unsupported_op", fmt::format("`{}` needs {}, which {} lacks", kernel.name, feature, target),
       "do without it, or use the cpu back end", program.resolve(location.line != 0 ? location : kernel.location));
}

void exceeds(std::string_view target, std::string_view what, uint64_t needed, uint64_t limit,
             const ir::Program& program) {
  const ir::Kernel& kernel = program.kernels[0];
  fail("exceeds_limit", fmt::format("`{}` needs {} {}, and {} allows {}", kernel.name, needed, what, target, limit),
       "use fewer, or the cpu back end", program.resolve(kernel.location));
}

}  // namespace rewarp::device
