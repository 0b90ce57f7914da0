#include "cudart/output.h"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <set>
#include <span>

#include "cudart/framework.h"
#include "cudart/settings.h"
#include "cudart/state.h"
#include "support/diagnostic_text.h"

namespace rewarp::cudart {
namespace {

constexpr size_t kBufferBytes = size_t{1} << 20;

std::string buffered;
std::set<std::string> printed;
std::atomic<int> firstFailure = 0;

/// The text is the parent's to write.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { buffered.clear(); });

void writeBuffered() {
  if (buffered.empty()) return;
  std::fwrite(buffered.data(), 1, buffered.size(), stdout);
  std::fflush(stdout);
  buffered.clear();
}

void printOnce(std::span<const Diagnostic> diagnostics, bool oneLine) {
  const Diagnostic& first = diagnostics.front();
  const auto& [file, line, column] = first.location;
  const auto lock = lockState();
  if (!printed.insert(fmt::format("{}:{}:{}:{}", file, line, column, line == 0 ? first.message : first.code)).second) {
    return;
  }
  std::string text = renderDiagnostics(diagnostics, isatty(STDERR_FILENO) != 0);
  if (oneLine) text.resize(text.find('\n') + 1);
  std::fputs(text.c_str(), stderr);
}

}  // namespace

void bufferOutput(std::string_view text) {
  const auto lock = lockState();
  buffered += text;
  if (buffered.size() >= kBufferBytes) writeBuffered();
}

void flushOutput() {
  const auto lock = lockState();
  writeBuffered();
}

void report(const Error& error) {
  keepForFramework(error);
  int none = 0;
  firstFailure.compare_exchange_strong(none, static_cast<int>(error.failure()));
  printOnce(error.diagnostics(), error.failure() == Failure::KernelFault && !isChecking());
}

void warn(const Diagnostic& warning) { printOnce({&warning, 1}, !isChecking()); }

int failureStatus() { return firstFailure; }

}  // namespace rewarp::cudart
