#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/backend.h"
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
  uint64_t substituted = 0;  ///< Of the launches.
  /// That of the latest launch that was replaced, or else of the latest. It is empty where substitution is off.
  Substitution substitution;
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
  void add(std::chrono::nanoseconds time, const std::optional<Substitution>& substitution = std::nullopt);

  /// The sums of all the processes that have counted there, the longest time first.
  static std::vector<KernelUse> read(const std::filesystem::path& folder);

 private:
  struct Counts;

  Counts* counts_;
  std::mutex noting_;
};

}  // namespace rewarp::runtime
