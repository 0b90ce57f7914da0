#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>

/// How `auto` picks a back end, for the API, the command and the binding alike.
namespace rewarp::runtime {

using Seconds = std::chrono::duration<double>;

inline constexpr std::string_view kInterpreter = "reference";

struct Candidate {
  std::string name;
  std::string device;    ///< A time is kept for this device alone.
  std::string obstacle;  ///< Why it cannot run the call; empty if it can.
  /// Times one warm call, and leaves the caller's data as it was. It may throw an Unsupported Error, which rules the
  /// back end out. Without it, the call cannot be repeated safely.
  std::function<Seconds()> measure;
};

struct Route {
  size_t candidate = 0;
  std::string reason;
};

/// Calls whose arrays have about as many bytes, within a factor of two, share their times.
uint32_t sizeClassOf(uint64_t bytes);

/// The fastest that can run the call, by times from the cache, where those that are missing are measured and kept.
/// Nothing is timed unless there is a choice, and the interpreter is only the last resort. `kernel` is a hash.
/// Throws an Unsupported Error if all have obstacles.
Route chooseRoute(std::span<const Candidate> candidates, std::string_view kernel, uint64_t bytes);

Seconds timeOf(const std::function<void()>& run);
/// The least of a few times, after one that warms up and does not count.
Seconds bestOfRuns(const std::function<Seconds()>& timeOneRun);

/// The message of the Unsupported Error that `attempt` throws, if any. That goes in `first`, if it is still empty.
std::string obstacleTo(std::exception_ptr& first, const std::function<void()>& attempt);

}  // namespace rewarp::runtime
