#include "support/cccl.h"

#include "support/package.h"

namespace rewarp::installation {

std::optional<std::filesystem::path> ccclHeaders() { return findPackageFolder("cccl", "nvidia/cuda_cccl/include"); }

}  // namespace rewarp::installation
