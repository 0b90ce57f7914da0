#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace rewarp::runtime {

struct KernelUse {
  std::string name;
  std::string symbol;
  SourceLocation location;
  std::string backend;
  uint64_t launches = 0;
  /// Without the time to compile.
  std::chrono::nanoseconds time{};
};

/// Counts one kernel's launches in a file of its own. The file is mapped, so it is right however the process ends, and
/// a forked child adds to the same counts.
class Tally {
 public:
  Tally(const std::filesystem::path& folder, const KernelUse& kernel);
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally();

  /// From any thread.
  void add(std::chrono::nanoseconds time);

  /// The sums of all the processes that have counted there, the longest time first.
  static std::vector<KernelUse> read(const std::filesystem::path& folder);

 private:
  struct Counts;

  Counts* counts_;
};

}  // namespace rewarp::runtime
