#pragma once

#include <chrono>
#include <csetjmp>
#include <csignal>
#include <ctime>
#include <functional>
#include <optional>

namespace rewarp::cpu {

using Deadline = std::chrono::steady_clock::time_point;

std::optional<Deadline> deadlineAfter(std::optional<std::chrono::duration<double>> timeout);

/// Stops this thread's compiled code at a deadline, at no cost to that code: a timer signals the thread, and the
/// handler jumps out. The first one that is set installs a handler of SIGURG, which passes on every signal but its own.
class Alarm {
 public:
  Alarm() = default;
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  void set(Deadline deadline);

  /// False if the deadline has passed. `code` is then abandoned, and no destructor within it runs.
  bool run(const std::function<void()>& code);
  /// For a signal handler that is about to abandon this thread's `code` for another reason.
  static void leave();

  /// For what `code` calls that may hold a lock, and so must finish first.
  template <typename Call>
  void shield(const Call& call) {
    isExposed_ = false;
    call();
    expose();
  }

 private:
  static void onSignal(int signal, siginfo_t* info, void* context);
  void expose();

  std::optional<timer_t> timer_;
  Alarm* outer_ = nullptr;
  sigset_t savedMask_;
  sigjmp_buf place_;
  volatile bool isExposed_ = false;
  volatile bool hasRung_ = false;
};

}  // namespace rewarp::cpu
