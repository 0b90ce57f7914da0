#pragma once

#include <memory>
#include <string>

#include "backend/cpu/lower/machine.h"

namespace llvm {
class TargetMachine;
}

namespace rewarp::cpu {

/// A processor that LLVM generates code for.
struct Target {
  std::shared_ptr<llvm::TargetMachine> llvm;
  Machine machine;
};

/// `processor` is an x86-64 or AArch64 name of LLVM's, or empty for this machine's. Throws BadInput for any other.
Target selectTarget(const std::string& processor);

}  // namespace rewarp::cpu
