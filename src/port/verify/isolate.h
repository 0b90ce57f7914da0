#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace rewarp::port {

/// Ends the child, unless it finishes or calls this again within the timeout.
using Watchdog = std::function<void()>;

struct Ending {
  enum class Kind : uint8_t { Returned, TimedOut, Crashed };

  Kind kind = Kind::Returned;
  std::string text;  ///< What the body returned, or the name of the signal.
};

/// Runs `body` in a forked child, so that nothing it does can crash or hang this process. An Error that it throws is
/// thrown here. No other thread may be running, and only shared mappings show what the child wrote.
Ending runIsolated(std::chrono::duration<double> timeout, const std::function<std::string(const Watchdog&)>& body);

}  // namespace rewarp::port
