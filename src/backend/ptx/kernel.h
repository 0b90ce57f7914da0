#pragma once

#include <filesystem>

#include "backend/ptx/gpu.h"

namespace rewarp::nvptx {

/// The back end's options.
struct Settings {
  const Architecture* architecture = nullptr;
  bool allowsTf32 = false;
  std::filesystem::path store;  ///< See Compilation::run.
};

/// It compiles at a launch, for the block and for what that launch shows of its arguments. With `substitutes`, a
/// proved matrix product runs on the tensor cores.
std::unique_ptr<device::Kernel> createKernel(Gpu& gpu, const Settings& settings,
                                             std::shared_ptr<const ir::Program> program, bool optimize,
                                             bool substitutes);

}  // namespace rewarp::nvptx
