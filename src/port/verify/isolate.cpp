#include "port/verify/isolate.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "support/descriptor.h"
#include "support/diagnostic_json.h"

namespace rewarp::port {
namespace {

[[noreturn]] void cannotStart() {
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "process_error",
                         .message = fmt::format("cannot start a process for the kernel: {}", std::strerror(errno))});
}

/// The signal's default action ends the process, whatever its threads are doing.
void setAlarm(std::chrono::duration<double> timeout) {
  const auto microseconds = static_cast<int64_t>(std::clamp(timeout.count() * 1e6, 1.0, 1e15));
  const itimerval timer{.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

/// The exit status is 0 or a Failure, and `reply` gets the body's text or the diagnostics.
[[noreturn]] void runChild(int reply, std::chrono::duration<double> timeout,
                           const std::function<std::string(const Watchdog&)>& body) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  std::signal(SIGALRM, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  int status = 0;
  std::string text;
  try {
    setAlarm(timeout);
    text = body([&] { setAlarm(timeout); });
  } catch (const Error& error) {
    status = static_cast<int>(error.failure());
    text = printDiagnosticsJson(error.diagnostics());
  } catch (const std::exception& error) {
    status = static_cast<int>(Failure::Internal);
    text = error.what();
  }
  std::fflush(nullptr);
  const bool replied = write(reply, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  _exit(replied ? status : static_cast<int>(Failure::Internal));
}

}  // namespace

Ending runIsolated(std::chrono::duration<double> timeout, const std::function<std::string(const Watchdog&)>& body) {
  const Descriptor reply(memfd_create("rewarp-reply", MFD_CLOEXEC));
  if (!reply) cannotStart();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) cannotStart();
  if (child == 0) runChild(reply.get(), timeout, body);

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) cannotStart();
  }
  if (WIFSIGNALED(status)) {
    return {WTERMSIG(status) == SIGALRM ? Ending::Kind::TimedOut : Ending::Kind::Crashed, strsignal(WTERMSIG(status))};
  }

  std::string text(lseek(reply.get(), 0, SEEK_END), '\0');
  if (pread(reply.get(), text.data(), text.size(), 0) < 0) cannotStart();
  if (WEXITSTATUS(status) == 0) return {Ending::Kind::Returned, std::move(text)};
  if (auto diagnostics = parseDiagnosticsJson(text)) {
    throw Error(static_cast<Failure>(WEXITSTATUS(status)), std::move(*diagnostics));
  }
  internalError(fmt::format("the kernel's process exited with status {}: {}", WEXITSTATUS(status), text));
}

}  // namespace rewarp::port
