#include "runtime/cache_warning.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <new>
#include <string>

#include "support/diagnostic_text.h"

namespace rewarp::runtime {
namespace {

constexpr std::string_view kCode = "cache_not_writable";

struct Notice {
  std::atomic<bool> isGiven;
  bool isDeferred;
  std::array<char, size_t{3} * PATH_MAX> message;
};

/// In memory that forks share, since the command compiles and launches in them.
Notice& notice() {
  static Notice* const shared = [] {
    void* memory = mmap(nullptr, sizeof(Notice), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return new (memory) Notice();
  }();
  return *shared;
}

Diagnostic warningOf(std::string_view message) {
  return {.severity = Severity::Warning,
          .code = std::string(kCode),
          .message = std::string(message),
          .suggestedFix = "make room there, or set REWARP_CACHE_DIR to a directory of your own"};
}

}  // namespace

void warnOfCache(std::string_view message) {
  Notice& shared = notice();
  if (shared.isGiven.exchange(true)) return;
  message.copy(shared.message.data(), shared.message.size() - 1);
  if (shared.isDeferred) return;
  const Diagnostic warning = warningOf(message);
  std::fputs(renderDiagnostics({&warning, 1}).c_str(), stderr);
}

void relayCacheWarning(std::string_view errors) {
  constexpr std::string_view kStart = "warning: ";
  const size_t end = errors.find(" [" + std::string(kCode) + "]\n");
  if (end == std::string_view::npos) return;
  const size_t start = errors.rfind(kStart, end);
  if (start != std::string_view::npos) warnOfCache(errors.substr(0, end).substr(start + kStart.size()));
}

void deferCacheWarning() { notice().isDeferred = true; }

std::optional<Diagnostic> deferredCacheWarning() {
  if (!notice().isGiven) return std::nullopt;
  return warningOf(notice().message.data());
}

}  // namespace rewarp::runtime
