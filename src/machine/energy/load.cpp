#include "machine/energy/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "support/child.h"
#include "support/diagnostic.h"

namespace rewarp::machine {
namespace {

using Seconds = std::chrono::duration<double>;

/// How soon a run notices that nobody waits for it any more.
constexpr Seconds kGlance{0.05};

/// A thread starts the runs, so that a slow sensor leaves no gap between them.
class RepeatedCommand final : public Load {
 public:
  RepeatedCommand(std::vector<std::string> command, double timeout) : command_(std::move(command)), timeout_(timeout) {}
  ~RepeatedCommand() override { isAbandoned_ = true; }

  double now() override { return Seconds(std::chrono::steady_clock::now() - origin_).count(); }

  void start(double until) override {
    runs_ = std::async(std::launch::async, [this, until] {
      Runs runs;
      do {
        runOnce(++runs.count);
        runs.end = now();
      } while (runs.end < until && !isAbandoned_);
      return runs;
    });
  }

  std::optional<Runs> waitUntil(double time) override {
    const Seconds left(std::max(time - now(), 0.0));
    if (!runs_.valid()) {
      std::this_thread::sleep_for(left);
    } else if (runs_.wait_for(left) == std::future_status::ready) {
      return runs_.get();
    }
    return std::nullopt;
  }

 private:
  void runOnce(uint64_t number) {
    const double deadline = now() + timeout_;
    std::optional<Child> child;
    try {
      child.emplace(command_, Child::Output::ToOurErrors);
    } catch (const Error& error) {
      throw Error(Failure::BadInput, Diagnostic{.code = "bad_usage",
                                                .message = error.what(),
                                                .suggestedFix = "no shell reads the command: for one, use sh -c"});
    }
    while (!isAbandoned_) {
      if (const std::optional<ProcessResult> result = child->waitFor(kGlance)) {
        if (result->succeeded()) return;
        throw Error(Failure::KernelFault,
                    Diagnostic{.code = "command_failed",
                               .message = fmt::format("'{}' {} in run {}, so there is no measurement", command_[0],
                                                      result->ending(), number)});
      }
      if (now() < deadline) continue;
      throw Error(Failure::KernelFault, Diagnostic{.code = "timeout",
                                                   .message = fmt::format("run {} of '{}' did not end within {:g} s",
                                                                          number, command_[0], timeout_),
                                                   .suggestedFix = "raise --timeout"});
    }
  }

  const std::vector<std::string> command_;
  const double timeout_;
  const std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
  std::atomic<bool> isAbandoned_ = false;
  std::future<Runs> runs_;  ///< Last, because destroying it waits for the thread that uses the others.
};

}  // namespace

std::unique_ptr<Load> repeatCommand(std::vector<std::string> command, double timeout) {
  return std::make_unique<RepeatedCommand>(std::move(command), timeout);
}

}  // namespace rewarp::machine
