#pragma once

#include <optional>
#include <string>

#include "cli/commands.h"
#include "port/profile/report.h"

namespace rewarp::cli {

/// For Ascend's profiler.
struct ProfileFlags {
  port::ProfilerOptions options;
  std::optional<std::string> command;
  bool generated = false;
  std::string output;

  bool operator==(const ProfileFlags&) const = default;
};

struct TuneFlags : RunFlags {
  std::string searchSpace = "small";
  ProfileFlags profile;
};

int tune(const TuneFlags& flags, Console& console);

int tuneCpu(const TuneFlags& flags, Console& console);

/// For the back ends ascendc and tilelang, and whenever the profiler has flags.
int tuneAscend(const TuneFlags& flags, Console& console);

/// The verdict and the noise, in a line.
std::string describeOutcome(const port::TuningReport& report);

}  // namespace rewarp::cli
