#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "runtime/launch.h"

namespace rewarp::runtime {

struct CompileOptions {
  bool optimize = true;
  /// The codes of faults that are only warnings, for a back end that looks for them.
  std::vector<std::string> allowedFaults;
};

/// What a pipeline ran last.
struct Artifact {
  std::string hash;
  std::string path;  ///< Empty where nothing is compiled.
  bool cacheHit = false;
  bool isSpeculative = false;  ///< See Launch::speculate.
};

/// A kernel that is ready for any number of launches, from any thread.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// Compiles whatever `launch` needs, without running it. `run` does so too.
  virtual Artifact prepare(const Launch& launch) = 0;

  /// Returns when the launch has finished. Throws a KernelFault Error for a fault that this back end notices.
  virtual void run(const Launch& launch) = 0;
};

struct DeviceStatus {
  bool available = false;
  std::string description;  ///< What kernels really run on, or why they cannot.
  std::string remedy;       ///< How to make it available.
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  virtual DeviceStatus status() const = 0;

  /// Throws an Unsupported Error for a kernel that this back end cannot run.
  virtual std::unique_ptr<Pipeline> createPipeline(std::shared_ptr<const ir::Program> program, size_t kernel,
                                                   const CompileOptions& options) const = 0;
};

}  // namespace rewarp::runtime
