#pragma once

#include <llvm/Support/CommandLine.h>

namespace rewarp::compiler {

/// A subcommand of rewarp-compile. Its file declares its options with `llvm::cl::sub`.
struct Command : llvm::cl::SubCommand {
  Command(llvm::StringRef name, llvm::StringRef description, void (*run)()) : SubCommand(name, description), run(run) {}

  /// Throws an Error on failure.
  void (*run)();
};

extern Command cpuCommand;
extern Command cudaCommand;
extern Command describeCommand;

}  // namespace rewarp::compiler
