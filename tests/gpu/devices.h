#pragma once

#include <fmt/core.h>

#include "fixtures.h"
#include "support/environment.h"

namespace rewarp::testing {

struct Configuration {
  std::string name;  ///< Starts with the back end's.
  std::string backend;
  BackendOptions options;
};

inline void PrintTo(const Configuration& configuration, std::ostream* out) { *out << configuration.name; }

/// On the model, but for `make test-gpu`.
inline Configuration ptxFor(const std::string& arch) {
  Configuration configuration{"ptx_" + arch, "ptx", {{"arch", arch}}};
  if (!environmentVariable("REWARP_TEST_GPU")) configuration.options["ptx-device"] = "model";
  return configuration;
}

/// Each has memory of its own.
inline const Configuration kOpenCl{"opencl", "opencl", {{"opencl-memory", "device"}}};
inline const Configuration kVulkan{"vulkan", "vulkan"};
inline const Configuration kWebGpu{"webgpu", "webgpu"};
/// The oldest architecture, which takes every fallback, and the newest.
inline const Configuration kOldPtx = ptxFor("sm_60");
inline const Configuration kNewPtx = ptxFor("sm_90");
inline const Configuration kOpenClOnHost{"opencl_on_host", "opencl"};

/// A driver that is missing fails the test, since `make test` installs them all.
class OnDevice : public ::testing::TestWithParam<Configuration> {
 public:
  static std::string nameOf(const ::testing::TestParamInfo<Configuration>& info) { return info.param.name; }

 protected:
  void SetUp() override {
    const Result<std::shared_ptr<Backend>> found = findBackend(GetParam().backend, GetParam().options);
    ASSERT_EQ(errorOf(found), "");
    backend = *found;
  }

  Result<Report> run(std::string_view text, const std::vector<Argument>& arguments, const Policy& policy = {}) const {
    const Result<Pipeline> pipeline = compile(*Program::parse(text), backend);
    return pipeline ? pipeline->dispatch(arguments, policy) : pipeline.problems();
  }

  std::shared_ptr<Backend> backend;
};

}  // namespace rewarp::testing
