#include "cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "runtime/cache_warning.h"
#include "support/diagnostic_text.h"
#include "support/environment.h"

namespace rewarp::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
/// A line that wraps cannot be erased.
constexpr size_t kProgressWidth = 70;

bool write(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

}  // namespace

Console::Console(bool json, bool judges)
    : json_(json), judges_(judges), isTerminal_(isatty(STDERR_FILENO) != 0 && environmentVariable("TERM") != "dumb") {
  runtime::deferCacheWarning();
}

void Console::add(const std::vector<Diagnostic>& diagnostics) {
  diagnostics_.insert(diagnostics_.end(), diagnostics.begin(), diagnostics.end());
}

void Console::progress(std::string_view activity) {
  if (!isTerminal_) return;
  write(stderr, fmt::format("{}{}...", kEraseLine, activity.substr(0, kProgressWidth)));
  showsProgress_ = true;
}

void Console::clearProgress() {
  if (std::exchange(showsProgress_, false)) write(stderr, kEraseLine);
}

void Console::printFromKernel(std::string_view text) {
  clearProgress();
  write(json_ ? stderr : stdout, text);
}

void Console::printAside(std::string_view text) {
  clearProgress();
  if (!json_) write(stderr, text);
}

int Console::finish(std::string_view text, const port::Json& body, int status) {
  clearProgress();
  if (std::optional<Diagnostic> warning = runtime::deferredCacheWarning()) add(std::move(*warning));
  const bool color = isTerminal_ && !environmentVariable("NO_COLOR");
  for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
    for (const Diagnostic& diagnostic : diagnostics_) {
      if (!json_ && diagnostic.severity == severity) write(stderr, renderDiagnostics({&diagnostic, 1}, color));
    }
  }
  if (write(stdout, json_ ? port::printDocument(body, diagnostics_) : std::string(text))) return status;
  write(stderr, fmt::format("error: cannot write to standard output: {}\n", std::strerror(errno)));
  return static_cast<int>(Failure::BadInput);
}

int Console::fail(const Error& error) {
  add(error.diagnostics());
  port::Json body = port::Json::object();
  if (judges_) body = {{"passed", false}, {"level", "unverified"}};
  return finish("", body, static_cast<int>(error.failure()));
}

std::string row(std::string_view label, std::string_view text) {
  return text.empty() ? "" : fmt::format("  {:<11} {}\n", label, text);
}

std::string quoteForShell(std::string_view word) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./,:@";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string formatSeconds(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.1f} us", seconds * 1e6);
}

}  // namespace rewarp::cli
