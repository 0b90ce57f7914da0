#pragma once

#include <string_view>
#include <vector>

#include "runtime/backend.h"

/// The back ends of rewarp/backend.h, as the command, the binding and the CUDA runtime use them. They last as long as
/// the process.
namespace rewarp::catalog {

/// The default is first.
std::vector<const runtime::Backend*> all();
/// Those that "auto" chooses among: each on a GPU, unless $REWARP_DEVICE names a device.
std::vector<const runtime::Backend*> candidates();

/// Whether it is the cpu or the reference back end. Any other may load a driver.
bool isNative(const runtime::Backend& backend);

/// "auto" is the default. Throws an Unsupported Error for a back end that this build lacks, and a BadInput one for a
/// name that is none.
const runtime::Backend& find(std::string_view name);

}  // namespace rewarp::catalog
