#pragma once

#include "cli/commands.h"

namespace rewarp::cli {

struct ExportFlags {
  SourceFlags source;
  std::string output;
  std::string header;  ///< Empty for the one beside the library.
  std::string name;
  std::string processor;
  std::vector<std::string> blocks;
};

int exportLibrary(const ExportFlags& flags, Console& console);

}  // namespace rewarp::cli
