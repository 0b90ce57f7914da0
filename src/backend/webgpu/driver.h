#pragma once

#include "backend/device/driver.h"

namespace rewarp::webgpu {

device::Driver driver();

}  // namespace rewarp::webgpu
