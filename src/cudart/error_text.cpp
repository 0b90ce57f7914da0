#include "cudart/api.h"

namespace {

struct Description {
  cudaError_t status;
  const char* name;
  const char* text;
};

constexpr Description kDescriptions[] = {
#define __REWARP_STATUS(name, value, text) {name, #name, text},
#include <detail/host_errors.def>
#undef __REWARP_STATUS
};

Description describe(cudaError_t status) {
  for (const Description& description : kDescriptions) {
    if (description.status == status) return description;
  }
  return {status, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return describe(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return describe(error).text; }
