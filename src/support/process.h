#pragma once

#include <string>
#include <vector>

namespace rewarp {

struct ProcessResult {
  int exitCode = 0;  ///< -1 when a signal ended the process.
  int signal = 0;
  std::string output;
  std::string errors;

  bool succeeded() const { return exitCode == 0; }
  /// "exited with status 1" or "was ended by signal 11 (Segmentation fault)".
  std::string ending() const;
};

/// Runs a program to its end, with no shell and nothing on its standard input. A name without a slash is looked up in
/// PATH. Throws an Unsupported Error if the program cannot be started.
ProcessResult runProcess(const std::vector<std::string>& arguments);

}  // namespace rewarp
