#include "port/harness/child.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "support/diagnostic.h"

namespace rewarp::port {
namespace {

constexpr int kSignalledStatus = 128;

/// Holds back signals while it lives, so that they can be waited for.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&held, signal);
    std::signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &held, &before);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { sigprocmask(SIG_SETMASK, &before, nullptr); }

  sigset_t held;
  sigset_t before;
};

pid_t spawn(const std::vector<std::string>& command, const sigset_t& mask, bool outputToErrors) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (outputToErrors) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, &attributes, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) return child;
  throw Error(Failure::BadInput,
              Diagnostic{.code = "bad_usage",
                         .message = fmt::format("cannot run '{}': {}", command[0], std::strerror(error)),
                         .suggestedFix = "give a whole command, as in `rewarp patch python train.py`"});
}

}  // namespace

int runChild(const std::vector<std::string>& command, const std::map<std::string, std::string>& environment,
             bool outputToErrors) {
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  const HeldSignals signals;
  const pid_t child = spawn(command, signals.before, outputToErrors);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t received{};
    const int signal = sigwaitinfo(&signals.held, &received);
    // What the terminal sends, the child has had too.
    if (signal > 0 && signal != SIGCHLD && received.si_code != SI_KERNEL) kill(child, signal);
  }
  return WIFSIGNALED(status) ? kSignalledStatus + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace rewarp::port
