#include "backend/cpu/wild_access.h"

#include <csetjmp>
#include <csignal>
#include <utility>

#include "backend/cpu/alarm.h"

namespace rewarp::cpu {
namespace {

/// Makes itself this thread's place to go on after a fault.
class Landing {
 public:
  Landing() : outer_(std::exchange(current, this)) {}
  Landing(const Landing&) = delete;
  Landing& operator=(const Landing&) = delete;
  ~Landing() { current = outer_; }

  static inline thread_local Landing* current = nullptr;
  sigjmp_buf place;
  volatile uintptr_t address = 0;
  volatile bool hasAddress = false;

 private:
  Landing* const outer_;
};

struct sigaction replaced[2];

struct sigaction& replacedFor(int signal) { return replaced[signal == SIGBUS ? 1 : 0]; }

/// Does what the system would have done with the replaced action.
void passOn(int signal, siginfo_t* info, void* context) {
  struct sigaction action = replacedFor(signal);
  const bool wasSent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && wasSent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // A faulting instruction runs again on return.
    std::signal(signal, SIG_DFL);
    if (wasSent) std::raise(signal);
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) replacedFor(signal).sa_handler = SIG_DFL;
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&action.sa_mask, signal);
  pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context) : action.sa_handler(signal);
}

void onSignal(int signal, siginfo_t* info, void* context) {
  Landing* landing = Landing::current;
  if (landing == nullptr || info->si_code <= 0) return passOn(signal, info, context);
  landing->address = reinterpret_cast<uintptr_t>(info->si_addr);
  landing->hasAddress = info->si_code != SI_KERNEL;
  Alarm::leave();
  siglongjmp(landing->place, 1);
}

bool installHandlers() {
  struct sigaction action{};
  action.sa_sigaction = onSignal;
  // As the handler blocks no signal, a landing need not save the mask, which would take a system call.
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS}) sigaction(signal, &action, &replacedFor(signal));
  return true;
}

}  // namespace

void surviveWildAccesses() { [[maybe_unused]] static const bool kInstalled = installHandlers(); }

std::optional<WildAccess> catchWildAccess(const std::function<void()>& code) {
  Landing landing;
  if (sigsetjmp(landing.place, 0) != 0) {
    return landing.hasAddress ? WildAccess{uintptr_t{landing.address}} : WildAccess{};
  }
  code();
  return std::nullopt;
}

}  // namespace rewarp::cpu
