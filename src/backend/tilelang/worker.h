#pragma once

#include <string>
#include <vector>

namespace rewarp::tilelang {

/// A Python that has TileLang.
struct Python {
  /// $REWARP_TILELANG_PYTHON, else the one that `make tilelang` installs, else python3. It does not import the package,
  /// which is slow. Throws an Unsupported Error that says how to get one.
  static const Python& find();

  std::string program;
  std::string version;  ///< TileLang's.
};

/// Starts the one Python that serves this process, unless it has been started. Children that are forked afterwards
/// share it, and must take turns. It ends after the last of them.
void startWorker();

/// Has the worker do what run_case.py does with these arguments. Returns Python's error, or nothing.
std::string askWorker(const std::vector<std::string>& arguments);

}  // namespace rewarp::tilelang
