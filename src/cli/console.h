#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "port/session/json.h"
#include "support/diagnostic.h"
#include "support/strings.h"

namespace rewarp::cli {

/// All that a command prints. With --json, standard output gets one object and nothing else.
class Console {
 public:
  /// `judges` is for a command whose JSON says `passed`, even when it fails early.
  Console(bool json, bool judges);

  bool isJson() const { return json_; }

  /// They are printed when the command ends.
  void add(Diagnostic diagnostic) { diagnostics_.push_back(std::move(diagnostic)); }
  void add(const std::vector<Diagnostic>& diagnostics);
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

  /// On a terminal, shows what is going on in a line that the next output replaces.
  void progress(std::string_view activity);
  /// What a kernel prints goes to standard output, or with --json to standard error.
  void printFromKernel(std::string_view text);
  /// To standard error, for a command whose standard output is another program's. Nothing with --json.
  void printAside(std::string_view text);

  /// End the command, with `text` or `body`, and return its exit status.
  int finish(std::string_view text, const port::Json& body, int status = 0);
  int fail(const Error& error);

 private:
  void clearProgress();

  const bool json_;
  const bool judges_;
  const bool isTerminal_;
  bool showsProgress_ = false;
  std::vector<Diagnostic> diagnostics_;
};

/// A line of a short report: a label, and text in a second column. Nothing if the text is empty.
std::string row(std::string_view label, std::string_view text);

std::string quoteForShell(std::string_view word);

/// Such as "1.50 ms".
std::string formatSeconds(double seconds);

}  // namespace rewarp::cli
