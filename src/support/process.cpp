#include "support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "support/descriptor.h"
#include "support/diagnostic.h"

namespace rewarp {
namespace {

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

pid_t spawn(const std::vector<std::string>& arguments, const Descriptor& output, const Descriptor& errors) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("run", arguments[0], error);
  return child;
}

}  // namespace

std::string ProcessResult::ending() const {
  if (signal != 0) return fmt::format("was ended by signal {} ({})", signal, strsignal(signal));
  return fmt::format("exited with status {}", exitCode);
}

ProcessResult runProcess(const std::vector<std::string>& arguments) {
  // Unlike pipes, files in memory never fill, so nobody has to drain them while the child runs.
  const Descriptor output(memfd_create("stdout", MFD_CLOEXEC));
  const Descriptor errors(memfd_create("stderr", MFD_CLOEXEC));
  if (!output || !errors) fail("run", arguments[0], errno);

  const pid_t child = spawn(arguments, output, errors);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail("wait for", arguments[0], errno);
  }
  return {.exitCode = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .output = contentsOf(output),
          .errors = contentsOf(errors)};
}

}  // namespace rewarp
