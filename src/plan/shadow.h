#pragma once

#include "api/snapshot.h"
#include "plan/chain.h"

namespace rewarp::plan {

/// What the interpreter makes of a chain, step by step, on copies of its arrays and variables as they are now.
class Shadow {
 public:
  /// Throws for a fault.
  explicit Shadow(const Chain& chain);

  /// Where a result now differs, such as "element 3 is 1, and should be 2"; empty if it does not.
  std::string compare(const Array& result, Tolerance tolerance) const;

 private:
  api::Snapshot copies_;
};

}  // namespace rewarp::plan
