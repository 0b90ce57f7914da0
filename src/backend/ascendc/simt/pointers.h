#pragma once

#include <map>

#include "analysis/provenance.h"
#include "ir/kernel.h"

namespace rewarp::ascendc::simt {

/// The type that each object and each pointer is declared with: I8, I16, I32, I64 or F32.
class Elements {
 public:
  explicit Elements(const ir::Kernel& kernel);

  /// The smallest type that it is accessed as.
  ir::Type of(analysis::Object object) const;
  /// That of its objects, or bytes if they differ.
  ir::Type of(ir::Value pointer) const;

 private:
  analysis::Provenance provenance_;
  std::map<analysis::Object, ir::Type> types_;
};

/// As memory holds it: a 16-bit float is its bits, and a pointer a number.
ir::Type storedType(ir::Type type);

/// Makes each `ptradd` count elements, as C does, where its offset is plainly a multiple of their size. Such an op has
/// an immediate of 1, and no longer the meaning that a pass would expect.
void indexByElements(ir::Kernel& kernel);

/// Each core has a data cache that is not kept coherent, and only a volatile load is sure to pass it. So in a kernel
/// with a fence for the device, the loads from global memory that it may also write become volatile.
void bypassDataCache(ir::Kernel& kernel);

/// The 950 has no atomics on the stack, where no other thread can look.
void expandLocalAtomics(ir::Kernel& kernel);

}  // namespace rewarp::ascendc::simt
