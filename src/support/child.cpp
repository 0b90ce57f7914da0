#include "support/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "support/diagnostic.h"

namespace rewarp {
namespace {

using Seconds = std::chrono::duration<double>;

/// A process that is stuck in a driver outlives even SIGKILL.
constexpr Seconds kTimeToDie{1};

[[noreturn]] void fail(std::string_view action, const std::string& program, int error) {
  throw Error(Failure::Unsupported, Diagnostic{.code = "process_error",
                                               .message = fmt::format("cannot {} '{}': {}", action, program,
                                                                      std::generic_category().message(error)),
                                               .suggestedFix = "`rewarp doctor` shows which tools are found"});
}

std::string contentsOf(const Descriptor& file) {
  struct stat status{};
  fstat(file.get(), &status);
  std::string contents(status.st_size, '\0');
  contents.resize(std::max<ssize_t>(pread(file.get(), contents.data(), contents.size(), 0), 0));
  return contents;
}

std::vector<char*> pointersTo(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<char*> environmentWith(const std::vector<std::string>& variables) {
  std::vector<char*> all = pointersTo(variables);
  for (char** own = environ; own != nullptr && *own != nullptr; ++own) {
    const std::string_view name(*own, std::string_view(*own).find('=') + 1);
    const auto replaces = [&](const std::string& variable) { return variable.starts_with(name); };
    if (std::ranges::none_of(variables, replaces)) all.insert(all.end() - 1, *own);
  }
  return all;
}

pid_t spawn(const std::vector<std::string>& arguments, const std::vector<std::string>& variables, int output,
            int errors) {
  const std::vector<char*> argv = pointersTo(arguments);
  const std::vector<char*> environment = environmentWith(variables);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("run", arguments[0], error);
  return child;
}

std::vector<pid_t> childrenOf(pid_t process) {
  namespace fs = std::filesystem;
  std::vector<pid_t> found;
  std::error_code error;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", process), error); task != fs::directory_iterator();
       task.increment(error)) {
    std::ifstream children(task->path() / "children");
    for (pid_t child = 0; children >> child;) found.push_back(child);
  }
  return found;
}

/// A process group would be simpler, but the terminal's Ctrl-C would then miss the child.
void killTree(pid_t process) {
  kill(process, SIGSTOP);
  for (const pid_t child : childrenOf(process)) killTree(child);
  kill(process, SIGKILL);
}

uint64_t privatePagesOfTree(pid_t process) {
  uint64_t mapped = 0;
  uint64_t resident = 0;
  uint64_t ofFiles = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> mapped >> resident >> ofFiles;
  uint64_t pages = resident - ofFiles;
  for (const pid_t child : childrenOf(process)) pages += privatePagesOfTree(child);
  return pages;
}

}  // namespace

Child::Child(const std::vector<std::string>& arguments, Output output, const std::vector<std::string>& variables)
    : program_(arguments[0]),
      output_(memfd_create("stdout", MFD_CLOEXEC)),
      errors_(memfd_create("stderr", MFD_CLOEXEC)) {
  if (!output_ || !errors_) fail("run", program_, errno);
  process_ = output == Output::Captured ? spawn(arguments, variables, output_.get(), errors_.get())
                                        : spawn(arguments, variables, STDERR_FILENO, STDERR_FILENO);
}

Child::~Child() {
  try {
    if (process_ != 0) stop();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it cannot be waited for, so it has gone.
  }
}

std::optional<ProcessResult> Child::reap(int flags) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(process_, &status, flags)) < 0 && errno == EINTR) continue;
  if (ended == 0) return std::nullopt;
  process_ = 0;
  if (ended < 0) fail("wait for", program_, errno);
  return ProcessResult{.exitCode = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                       .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                       .output = contentsOf(output_),
                       .errors = contentsOf(errors_)};
}

ProcessResult Child::wait() { return *reap(0); }

std::optional<ProcessResult> Child::waitFor(Seconds timeout) {
  const auto start = std::chrono::steady_clock::now();
  const Descriptor ending(static_cast<int>(syscall(SYS_pidfd_open, process_, 0)));
  for (;;) {
    if (std::optional<ProcessResult> result = reap(WNOHANG)) return result;
    const Seconds left = timeout - (std::chrono::steady_clock::now() - start);
    if (left.count() <= 0) return std::nullopt;
    // Where the kernel has no descriptors of processes, this only sleeps.
    pollfd watched{.fd = ending.get(), .events = POLLIN};
    poll(&watched, 1, ending ? static_cast<int>(std::clamp(left.count() * 1e3, 1.0, 1e6)) : 1);
  }
}

std::optional<ProcessResult> Child::waitWhile(const std::function<bool(Seconds)>& mayGoOn) {
  constexpr Seconds kBetweenLooks{0.05};
  for (Seconds watched = kBetweenLooks;; watched += kBetweenLooks) {
    if (std::optional<ProcessResult> result = waitFor(kBetweenLooks)) return result;
    if (!mayGoOn(watched)) return std::nullopt;
  }
}

ProcessResult Child::stop() {
  if (process_ == 0) internalError(program_ + " has already ended");
  killTree(process_);
  if (std::optional<ProcessResult> result = waitFor(kTimeToDie)) return *result;
  process_ = 0;
  return {.exitCode = -1, .signal = SIGKILL, .output = contentsOf(output_), .errors = contentsOf(errors_)};
}

uint64_t Child::privateBytes() const { return privatePagesOfTree(process_) * sysconf(_SC_PAGESIZE); }

void killChildren() {
  for (const pid_t child : childrenOf(getpid())) killTree(child);
}

}  // namespace rewarp
