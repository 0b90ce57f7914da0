#pragma once

#include <span>
#include <string>
#include <vector>

#include "port/exported/description.h"

namespace rewarp::port {

struct ExportOptions {
  std::string name;       ///< In place of the kernel's.
  std::string processor;  ///< Empty for $REWARP_CPU, else this machine's.
  /// To compile for, beside the one that the spec's own values give.
  std::vector<Dim3> blocks;
};

struct Library {
  std::string contents;
  std::string header;
  std::string packedName;
  std::string function;
  std::vector<Diagnostic> warnings;
};

/// Compiles the kernel that `description` has, whose variants are still to be chosen.
Library exportLibrary(Description description, const ExportOptions& options);

}  // namespace rewarp::port
