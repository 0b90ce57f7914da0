#pragma once

#include "cli/commands.h"

namespace rewarp::cli {

struct LibraryFlags {
  std::vector<std::string> paths;
  std::string lock;  ///< Empty for the default. So are the next two.
  std::string index;
  std::string architecture;
  std::string op;
  bool force = false;
  SourceFlags source;
  double proofSeconds = InfoFlags().proofSeconds;
};

int lockLibrary(const LibraryFlags& flags, Console& console);
int indexLibrary(const LibraryFlags& flags, Console& console);
int searchLibrary(const LibraryFlags& flags, Console& console);
int recallFromLibrary(const LibraryFlags& flags, Console& console);

/// If there is an index, notes each operator that could take the kernel's place. A faulty index is only a warning.
void mentionLibraryMatches(const port::Binding& binding, Console& console);

}  // namespace rewarp::cli
