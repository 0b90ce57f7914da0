#pragma once

#include <llvm/Support/CommandLine.h>

#include "support/files.h"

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
extern Command libraryCommand;
extern Command linkCommand;
extern Command objectCommand;
extern Command ptxCommand;
extern Command vectorsCommand;

inline void writePathList(const std::string& destination, const std::vector<std::filesystem::path>& paths) {
  std::string text;
  for (const std::filesystem::path& path : paths) text += path.string() + '\n';
  writeFile(destination, text);
}

}  // namespace rewarp::compiler
