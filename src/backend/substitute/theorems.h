#pragma once

#include <list>
#include <mutex>

#include "intent/plan/theorem.h"
#include "runtime/launch.h"
#include "runtime/routing.h"

namespace rewarp::substitute {

/// What is known of one kernel. Theorems and failures alike go in the cache, so no proof is tried twice.
class Theorems {
 public:
  Theorems(const ir::Program& program, const ir::Kernel& kernel) : program_(program), kernel_(kernel) {}

  /// The launch need not pass the theorem's guard: its tensors may overlap.
  intent::Recognition find(const runtime::Launch& launch, runtime::Seconds budget);

 private:
  intent::Recognition findInCacheOrProve(const runtime::Launch& launch, runtime::Seconds budget) const;

  const ir::Program& program_;
  const ir::Kernel& kernel_;
  std::mutex mutex_;
  std::list<intent::Theorem> latest_;
};

}  // namespace rewarp::substitute
