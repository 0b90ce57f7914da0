#include "backend/opencl/api.h"

#include <fmt/core.h>

#include "backend/device/failures.h"

namespace rewarp::opencl {

const Api& api() {
  static const Api& loaded = *new Api;
  return loaded;
}

void check(cl_int status, std::string_view call) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE) {
    device::outOfMemory(call);
  }
  const std::string cause = fmt::format("OpenCL's error {}", status);
  if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || status == CL_INVALID_COMMAND_QUEUE)
    device::deviceLost(call, cause);
  device::driverFailed(call, cause);
}

}  // namespace rewarp::opencl
