#pragma once

#include "backend/cpu/codegen/remarks.h"
#include "backend/cpu/lower/machine.h"
#include "backend/cpu/variant.h"
#include "ir/kernel.h"

namespace llvm {
class Module;
}

namespace rewarp::cpu {

struct EntryFacts {
  Remarks remarks;
  bool overflowsRegisters = false;
};

/// Defines the symbols of abi.h for a lowered kernel.
EntryFacts emitEntry(llvm::Module& module, const ir::Kernel& kernel, const Variant& variant, const Machine& machine);

}  // namespace rewarp::cpu
