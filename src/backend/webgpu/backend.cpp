#include "backend/webgpu/backend.h"

#include "backend/device/failures.h"
#include "backend/portable/device.h"
#include "backend/webgpu/dialect.h"
#include "backend/webgpu/driver.h"

namespace rewarp::webgpu {

#ifndef REWARP_HAS_WGPU
device::Driver driver() {
  return {.backend = "webgpu", .list = [](const BackendOptions&) -> std::vector<device::Listing> {
            device::unavailable("this rewarp was built without wgpu", "configure it with -DREWARP_WGPU=FOLDER");
          }};
}
#endif

std::shared_ptr<Backend> createBackend() { return device::createBackend(driver()); }

std::string emit(const ir::Program& program, const EmitOptions& options, const machine::MachineShape* shape) {
  portable::Shader shader =
      portable::lower(program, portable::limitedTo(standardTarget(), shape), portable::variantOf(options));
  return print(shader);
}

}  // namespace rewarp::webgpu
