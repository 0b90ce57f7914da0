#include "backend/tilelang/worker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <system_error>

#include "backend/tilelang/texts.h"
#include "support/descriptor.h"
#include "support/diagnostic.h"
#include "support/environment.h"
#include "support/installation.h"
#include "support/process.h"

namespace rewarp::tilelang {
namespace {

/// `python -c` would otherwise import whatever the working directory has.
constexpr std::string_view kPreface = "import sys; sys.path[:] = filter(None, sys.path)\n";
constexpr std::string_view kProbe = "import importlib.metadata as m; print(m.version('tilelang'), end='')";

[[noreturn]] void fail(std::string message) {
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "backend_unavailable",
                         .message = std::move(message),
                         .suggestedFix = "run `make tilelang` in rewarp's sources, or `pip install tilelang==0.1.16` "
                                         "and set REWARP_TILELANG_PYTHON to that Python"});
}

std::string chooseProgram() {
  if (const auto named = environmentVariable("REWARP_TILELANG_PYTHON")) return *named;
  const std::filesystem::path made = installation::prefix().parent_path() / ".venv/tilelang";
  std::error_code ignored;
  return exists(made / ".installed", ignored) ? (made / "bin/python").string() : "python3";
}

Python probe() {
  const std::string program = chooseProgram();
  ProcessResult result;
  try {
    result = runProcess({program, "-c", fmt::format("{}{}", kPreface, kProbe)});
  } catch (const Error& error) {
    fail(error.what());
  }
  if (!result.succeeded() || result.output.empty()) fail(fmt::format("'{}' has no package tilelang", program));
  return {program, result.output};
}

/// Returns this end of a socket that is the worker's standard input.
int spawnWorker() {
  std::string program = Python::find().program;
  std::string option = "-c";
  std::string script = fmt::format("{}{}", kPreface, texts::kRunner);
  std::string mode = "--serve";
  const std::array<char*, 5> arguments{program.data(), option.data(), script.data(), mode.data(), nullptr};

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail("cannot make a socket: " + std::generic_category().message(errno));
  }
  const Descriptor theirs(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    close(ends[0]);
    fail(fmt::format("cannot run '{}': {}", program, std::generic_category().message(error)));
  }
  return ends[0];
}

int channel() {
  static const Descriptor end(spawnWorker());
  return end.get();
}

}  // namespace

const Python& Python::find() {
  static const Python python = probe();
  return python;
}

void startWorker() { channel(); }

std::string askWorker(const std::vector<std::string>& arguments) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::string request = fmt::format("{}", fmt::join(arguments, std::string_view("\0", 1)));
  std::string reply(size_t{1} << 16, '\0');
  bool isAlive = send(channel(), request.data(), request.size(), MSG_NOSIGNAL) >= 0;
  while (isAlive) {
    const ssize_t size = recv(channel(), reply.data(), reply.size(), 0);
    isAlive = size > 0 || (size < 0 && errno == EINTR);
    // Any other reply is to a child that ran out of time.
    const std::string_view text(reply.data(), std::max<ssize_t>(size, 0));
    if (text.starts_with(request + '\0')) return std::string(text.substr(request.size() + 1));
  }
  return fmt::format("'{}' ended before it answered", Python::find().program);
}

}  // namespace rewarp::tilelang
