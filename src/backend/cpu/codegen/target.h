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

/// What becomes of the code on this machine.
enum class Use : uint8_t {
  Print,
  Link,  ///< With this machine's libraries, so it must be of the same family.
  Run,   ///< This processor must also have its instructions.
};

/// `processor` is an x86-64 or AArch64 name of LLVM's, or empty for this machine's. Throws BadInput for any other, and
/// Unsupported for one whose code cannot have that use.
Target selectTarget(const std::string& processor, Use use = Use::Print);

/// LLVM's names, each between spaces.
std::string featuresOf(const llvm::TargetMachine& machine);

}  // namespace rewarp::cpu
