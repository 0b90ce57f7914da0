#pragma once

#include <string>
#include <vector>

#include "backend/cpu/variant.h"
#include "ir/program.h"

namespace rewarp::cpu {

/// $REWARP_CPU: an LLVM processor to compile for in place of this machine's. Empty when unset.
std::string requestedProcessor();

/// One call of `rewarp-compile cpu`.
class Compilation {
 public:
  Compilation(const ir::Program& program, size_t kernel, const CodeOptions& options);

  /// Covers everything that the output depends on. The program's other kernels are not among that.
  std::string key() const;
  /// Returns the output.
  std::string run() const;
  /// Returns an object file, whose symbols end in `suffix`, in place of a shared object.
  std::string runForObject(const std::string& suffix) const;

 private:
  std::string input_;
  std::vector<std::string> flags_;
};

}  // namespace rewarp::cpu
