#include "runtime/launch.h"

#include <fmt/core.h>

namespace rewarp::runtime {
namespace {

constexpr Dim3 kMaxGrid{2147483647, 65535, 65535};
constexpr Dim3 kMaxBlock{1024, 1024, 64};
constexpr uint64_t kMaxThreads = 1024;
constexpr uint64_t kMaxStaticSharedBytes = 48 * 1024;
constexpr uint64_t kMaxSharedBytes = 163 * 1024;
constexpr uint64_t kMaxLocalBytes = 512 * 1024;

}  // namespace

void validateLaunch(const ir::Program& program, const ir::Kernel& kernel, const Launch& launch) {
  const auto refuse = [&](const std::string& reason, const char* fix) {
    throw Error(Failure::BadInput, Diagnostic{.code = "invalid_launch",
                                              .message = fmt::format("cannot launch `{}`: {}", kernel.name, reason),
                                              .location = program.resolve(kernel.location),
                                              .suggestedFix = fix});
  };
  const auto checkExtents = [&](std::string_view what, const Dim3& extents, const Dim3& limits) {
    for (int axis = 0; axis < 3; ++axis) {
      if (extents[axis] != 0 && extents[axis] <= limits[axis]) continue;
      refuse(fmt::format("{}.{} is {}, and must be from 1 to {}", what, "xyz"[axis], extents[axis], limits[axis]),
             "change the launch: a GPU refuses it too");
    }
  };

  checkExtents("grid", launch.grid, kMaxGrid);
  checkExtents("block", launch.block, kMaxBlock);
  if (launch.block.count() > kMaxThreads) {
    refuse(fmt::format("a block has {} threads, and the limit is {}", launch.block.count(), kMaxThreads),
           "use smaller blocks, and more of them");
  }
  if (kernel.maxThreads != 0 && launch.block.count() > kernel.maxThreads) {
    refuse(fmt::format("a block has {} threads, and its __launch_bounds__ allow {}", launch.block.count(),
                       kernel.maxThreads),
           "use smaller blocks, or raise the bound");
  }

  uint64_t staticBytes = 0;
  for (const ir::Variable& variable : kernel.variables) {
    if (variable.space == ir::Variable::Space::Shared) staticBytes += variable.size;
    // A GPU limits their sum, but there the locals of different calls share their memory, and here they do not.
    if (variable.space == ir::Variable::Space::Local && variable.size > kMaxLocalBytes) {
      refuse(fmt::format("`{}` takes {} bytes in each thread, and the limit is {}", variable.name, variable.size,
                         kMaxLocalBytes),
             "pass the kernel a buffer for it");
    }
  }
  if (staticBytes > kMaxStaticSharedBytes) {
    refuse(
        fmt::format("it declares {} bytes of shared memory, and the limit is {}", staticBytes, kMaxStaticSharedBytes),
        "use dynamic shared memory, which may be larger");
  }
  if (staticBytes + launch.dynamicSharedBytes > kMaxSharedBytes) {
    refuse(fmt::format("a block needs {} bytes of shared memory, and the limit is {}",
                       staticBytes + launch.dynamicSharedBytes, kMaxSharedBytes),
           "use smaller tiles");
  }

  if (launch.arguments.size() != kernel.parameters.size()) {
    refuse(fmt::format("it takes {} arguments, not {}", kernel.parameters.size(), launch.arguments.size()), "");
  }
  if (launch.globals.size() != program.globals.size()) {
    refuse(fmt::format("its program has {} globals, not {}", program.globals.size(), launch.globals.size()), "");
  }
}

}  // namespace rewarp::runtime
