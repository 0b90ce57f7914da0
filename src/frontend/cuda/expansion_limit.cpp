#include "frontend/cuda/expansion_limit.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/child.h"
#include "support/diagnostic.h"
#include "support/environment.h"

namespace rewarp::frontend {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks{50};
constexpr uint64_t kBytesForAnySource = uint64_t{1} << 30;
constexpr uint64_t kBytesPerByteOfText = 500;

uint64_t sizeOf(const std::vector<std::filesystem::path>& files) {
  uint64_t total = 0;
  for (const std::filesystem::path& file : files) {
    std::error_code hasNoSize;
    const uint64_t size = std::filesystem::file_size(file, hasNoSize);
    if (!hasNoSize) total += size;
  }
  return total;
}

[[noreturn]] void refuse(uint64_t allowed, uint64_t text) {
  throw Error(
      Failure::Unsupported,
      Diagnostic{.code = "compile_limit",
                 .message = fmt::format("Clang was stopped at {:.2g} GiB of memory, its limit for {:.1f} MiB "
                                        "of source and headers",
                                        static_cast<double>(allowed) * 0x1p-30, static_cast<double>(text) * 0x1p-20),
                 .suggestedFix = "look for a macro, a template or an #include that expands without end; "
                                 "otherwise set REWARP_COMPILE_GIB to what it may take"});
}

}  // namespace

ProcessResult runWithinExpansionLimit(const Arguments& command, const FilesRead& filesRead) {
  Child clang(command);
  if (environmentVariable("REWARP_COMPILE_GIB")) return clang.wait();
  for (uint64_t allowed = kBytesForAnySource;;) {
    if (std::optional<ProcessResult> result = clang.waitFor(kBetweenLooks)) return std::move(*result);
    const uint64_t used = clang.privateBytes();
    if (used <= allowed) continue;
    const uint64_t text = sizeOf(filesRead());
    allowed = std::max(allowed, text * kBytesPerByteOfText);
    if (used > allowed) refuse(allowed, text);
  }
}

}  // namespace rewarp::frontend
