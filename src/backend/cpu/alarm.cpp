#include "backend/cpu/alarm.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include "support/diagnostic.h"

namespace rewarp::cpu {
namespace {

using namespace std::chrono;

/// Few programs use it, and by default it is ignored.
constexpr int kSignal = SIGURG;
/// The clock can count to this, and no launch lasts as long.
constexpr duration<double> kLongest = years(100);

struct sigaction replaced;
/// The innermost that is set: a `print` function may launch too.
thread_local Alarm* current = nullptr;

}  // namespace

std::optional<Deadline> deadlineAfter(std::optional<duration<double>> timeout) {
  if (!timeout) return std::nullopt;
  return steady_clock::now() + duration_cast<nanoseconds>(std::min(*timeout, kLongest));
}

void Alarm::set(Deadline deadline) {
  [[maybe_unused]] static const int kInstalled = [] {
    struct sigaction action{};
    action.sa_sigaction = onSignal;
    // As the handler blocks no signal, a jump out of it need not restore the mask.
    action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
    return sigaction(kSignal, &action, &replaced);
  }();

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kSignal;
  event.sigev_value.sival_ptr = this;
  event._sigev_un._tid = gettid();
  timer_t timer{};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "process_error",
                           .message = std::string("cannot make a timer for the timeout: ") + std::strerror(errno),
                           .suggestedFix = "raise the limit on pending signals, or set no timeout"});
  }
  timer_ = timer;
  outer_ = std::exchange(current, this);

  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, kSignal);
  pthread_sigmask(SIG_UNBLOCK, &wanted, &savedMask_);
  const int64_t time = nanoseconds(deadline.time_since_epoch()).count();
  const itimerspec when{.it_value = {time / std::nano::den, time % std::nano::den}};
  timer_settime(timer, TIMER_ABSTIME, &when, nullptr);
}

Alarm::~Alarm() {
  if (!timer_) return;
  timer_delete(*timer_);
  current = outer_;
  pthread_sigmask(SIG_SETMASK, &savedMask_, nullptr);
}

bool Alarm::run(const std::function<void()>& code) {
  if (timer_) {
    if (sigsetjmp(place_, 0) != 0) return false;
  }
  expose();
  code();
  isExposed_ = false;
  return true;
}

void Alarm::leave() {
  if (current != nullptr) current->isExposed_ = false;
}

void Alarm::expose() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  isExposed_ = true;
  if (!hasRung_) return;
  isExposed_ = false;
  siglongjmp(place_, 1);
}

void Alarm::onSignal(int signal, siginfo_t* info, void* context) {
  for (Alarm* alarm = info->si_code == SI_TIMER ? current : nullptr; alarm != nullptr; alarm = alarm->outer_) {
    if (alarm != info->si_value.sival_ptr) continue;
    alarm->hasRung_ = true;
    if (alarm->isExposed_) alarm->expose();
    return;
  }
  if (replaced.sa_handler == SIG_DFL || replaced.sa_handler == SIG_IGN) return;
  (replaced.sa_flags & SA_SIGINFO) != 0 ? replaced.sa_sigaction(signal, info, context) : replaced.sa_handler(signal);
}

}  // namespace rewarp::cpu
