#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/substitute/arguments.h"
#include "backend/substitute/routine.h"
#include "runtime/backend.h"

namespace rewarp::substitute {

/// A kernel, and the back end that compiles it.
struct Subject {
  const ir::Program& program;
  const ir::Kernel& kernel;
  const runtime::Backend& backend;
  runtime::Parameters parameters;  ///< Those of the code from a plan have names that start with "plan_".
};

/// Runs a kernel's plan for one shape: through BLAS straight into the output where it can, and otherwise as a Program
/// that finds its contractions in temporaries. It takes the kernel's launches, and checks no guard.
class Replacement final : public runtime::Pipeline {
 public:
  /// Throws an Unsupported Error that says why there can be none.
  Replacement(const Subject& subject, const intent::TilePlan& plan, const intent::Shape& shape);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  std::string describe() const;
  /// Whether BLAS does nearly all the work, on matrices so large that no compiled kernel keeps up.
  bool isSurelyFaster() const { return isSurelyFaster_; }
  bool needsCompiler() const { return rest_ != nullptr; }

  runtime::Artifact prepare(const runtime::Launch& launch) override;
  void run(const runtime::Launch& launch) override;
  std::vector<runtime::Tunable> tunables(const runtime::Launch& launch) override;

 private:
  bool matchWhole();
  /// Returns the plan that is left.
  intent::TilePlan extractContractions();
  std::unique_ptr<Relaunch> relaunch(const runtime::Launch& launch) const;

  Subject subject_;
  intent::TilePlan plan_;  ///< Its parameters end with the temporaries.
  std::vector<uint64_t> temporaryBytes_;
  std::vector<std::unique_ptr<Routine>> routines_;
  std::unique_ptr<runtime::Pipeline> rest_;
  Dim3 grid_, block_;
  bool isSurelyFaster_ = true;
};

}  // namespace rewarp::substitute
