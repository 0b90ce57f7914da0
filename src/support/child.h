#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/descriptor.h"
#include "support/process.h"

namespace rewarp {

/// A program that runs beside this one, started as `runProcess` starts it. If it has not ended, destroying this kills
/// it and all that it has started.
class Child {
 public:
  enum class Output : uint8_t { Captured, ToOurErrors };

  /// Each of `variables` is NAME=VALUE, and takes the place of this process's own.
  explicit Child(const std::vector<std::string>& arguments, Output output = Output::Captured,
                 const std::vector<std::string>& variables = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  ProcessResult wait();
  /// None if it is still running after that long.
  std::optional<ProcessResult> waitFor(std::chrono::duration<double> timeout);
  /// None as soon as `mayGoOn` says no. That is asked often, and is told for how long the child has been watched, less
  /// any time for which this process was suspended.
  std::optional<ProcessResult> waitWhile(const std::function<bool(std::chrono::duration<double>)>& mayGoOn);
  /// Kills it, and returns what it has printed.
  ProcessResult stop();
  /// The memory that it and all that it has started hold now, apart from mapped files.
  uint64_t privateBytes() const;

 private:
  std::optional<ProcessResult> reap(int flags);

  const std::string program_;
  // Unlike pipes, files in memory never fill, so nobody has to drain them while the child runs.
  const Descriptor output_;
  const Descriptor errors_;
  pid_t process_ = 0;  ///< 0 once it has ended.
};

/// Kills the processes that this one has started, and all of theirs.
void killChildren();

}  // namespace rewarp
