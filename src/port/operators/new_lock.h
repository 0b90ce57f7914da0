#pragma once

#include "port/operators/lock.h"

namespace rewarp::port::operators {

struct NewLock {
  std::string text;
  Strings sources;   ///< Their ids.
  Strings licenses;  ///< Of the sources, and of any of their operators' files.
  Strings hotset;
  std::vector<Diagnostic> warnings;
};

/// A lock to be saved at `path`, for these clean checkouts as they are. It has each built-in entry whose operator is
/// there, with the arguments that the entry names.
NewLock makeLock(const Strings& folders, const std::filesystem::path& path);

}  // namespace rewarp::port::operators
