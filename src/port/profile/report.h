#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// What Huawei's `msprof op` has measured; see docs/ascend-tuning.md.
namespace rewarp::port {

/// One column of a table that has a row for each core, over the cores that have a value.
struct Metric {
  double mean = 0;
  double most = 0;
  uint64_t cores = 0;
};

struct ProfiledLaunch {
  std::string kernel;
  std::string type;  ///< "vector", "cube" or "mix".
  double microseconds = 0;
  std::optional<int64_t> blocks;
  std::optional<int64_t> mixBlocks;
  std::optional<int64_t> device;
  std::optional<int64_t> megahertz;
  std::optional<int64_t> ratedMegahertz;
  std::filesystem::path file;  ///< Which says so.
  /// By table, such as "PipeUtilization", and by column.
  std::map<std::string, std::map<std::string, Metric>> metrics;
};

/// One run of the profiler.
struct Profile {
  std::vector<std::string> command;
  std::filesystem::path folder;  ///< Has its logs and its own files.
  std::vector<ProfiledLaunch> launches;
  std::vector<std::string> advice;
  std::vector<std::string> warnings;
  /// Of a tuning report. None where the command was not given a candidate to run.
  std::optional<size_t> candidate;

  /// The seconds of each call of an operator, which launches each kernel once.
  std::vector<double> secondsPerCall() const;
};

struct ProfilerOptions {
  std::string program = "msprof";
  std::string kernelName;
  unsigned warmUp = 10;
  unsigned launchCount = 5;
  double timeout = 300;

  bool operator==(const ProfilerOptions&) const = default;
};

struct ProfileReport {
  enum class Subject : uint8_t { Nothing, Generated, Command };

  Subject subject = Subject::Nothing;
  ProfilerOptions options;
  unsigned rounds = 0;
  std::vector<Profile> profiles;
};

}  // namespace rewarp::port
