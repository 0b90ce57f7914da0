#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "runtime/launch.h"
#include "runtime/parameters.h"

namespace rewarp::runtime {

/// When a back end may run something that is proved equal to a kernel in its place; see docs/substitution.md.
enum class Substitute : uint8_t {
  Never,
  WhenItPays,  ///< The launches so far, or the size of this one, must repay the proof.
  WhenFaster,  ///< Decides at the first launch, whatever that costs.
  Always,      ///< Even where it is slower.
};

struct CompileOptions {
  bool optimize = true;
  /// The codes of faults that are only warnings, for a back end that looks for them.
  std::vector<std::string> allowedFaults;
  Substitute substitute = Substitute::Never;
  /// Without them, a back end uses those that `rewarp tune` has kept, if any.
  std::optional<Parameters> parameters;
};

/// What runs in a kernel's place, or why nothing does.
struct Substitution {
  std::string replacement;  ///< Empty where the kernel's own code runs.
  std::string reason;
  /// What the kernel is proved to compute, and at which level. Both are empty without a proof.
  std::string expression;
  std::string proof;
};

/// What a pipeline ran last.
struct Artifact {
  std::string hash;
  std::string path;  ///< Empty where nothing is compiled.
  bool cacheHit = false;
  bool isSpeculative = false;                ///< See Launch::speculate.
  std::optional<Substitution> substitution;  ///< None where it is off.
  Parameters parameters;                     ///< Those that took the place of derived ones.
};

/// A kernel that is ready for any number of launches, from any thread.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// Compiles whatever `launch` needs, without running it. `run` does so too.
  virtual Artifact prepare(const Launch& launch) = 0;

  /// Returns when the launch has finished. Throws a KernelFault Error for a fault that this back end notices.
  virtual void run(const Launch& launch) = 0;

  /// What CompileOptions::parameters can change for `launch`.
  virtual std::vector<Tunable> tunables(const Launch& /*launch*/) { return {}; }

  /// That of the latest launch; none where substitution is off.
  virtual std::optional<Substitution> substitution() const { return std::nullopt; }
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
