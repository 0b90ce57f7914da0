#pragma once

#include <filesystem>

#include "runtime/backend.h"

namespace rewarp::cudart {

/// What the environment asks of the runtime.
struct Settings {
  const runtime::Backend* backend = nullptr;
  runtime::CompileOptions options;
  /// Fresh device memory holds a pattern, by which a launch knows that nothing has written it.
  bool marksUnwritten = false;
  /// $CUDA_LAUNCH_BLOCKING: a launch waits for its kernel, and returns its error.
  bool launchesBlock = false;
  /// Where `rewarp patch` wants launches counted. Empty without it.
  std::filesystem::path notes;
  /// Where its --verify wants first launches saved.
  std::filesystem::path savedLaunches;
};

/// Whether $REWARP_CHECK is set, and not to 0.
bool isChecking();

/// Read once. Throws an Error for a value that means nothing.
const Settings& settings();

}  // namespace rewarp::cudart
