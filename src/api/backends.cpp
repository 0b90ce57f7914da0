#include "api/backends.h"

#include <fmt/core.h>

#include "api/problems.h"

namespace rewarp {

using namespace api;

void api::requireAvailable(const Backend* backend) {
  if (backend == nullptr)
    refuse(Failure::BadInput, "unknown_backend", "the back end is null", "take one from findBackend");
  const Result<std::string> device = backend->device();
  if (device) return;
  refuse(Failure::Unsupported, "backend_unavailable",
         fmt::format("the {} back end cannot run: {}", backend->name(), device.error().message),
         device.error().suggestedFix);
}

Result<std::unique_ptr<DeviceMemory>> Backend::allocate(uint64_t /*size*/) {
  return Problem{Problem::Kind::Unsupported, "backend_unavailable",
                 fmt::format("the {} back end cannot allocate memory", name()),
                 "override Backend::allocate, or set Capabilities::usesHostMemory"};
}

Result<std::shared_ptr<Backend>> Backend::configure(const BackendOptions& /*options*/) const {
  return Problem{Problem::Kind::BadInput, "bad_usage", fmt::format("the {} back end has no options", name()),
                 "leave them out"};
}

}  // namespace rewarp
