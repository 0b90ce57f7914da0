#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "support/process.h"

/// What keeps a mistaken input from taking the whole machine. docs/limits.md lists every limit.
namespace rewarp {

/// Of a source or any other text that a user gives.
inline constexpr size_t kMaxTextBytes = size_t{64} << 20;

/// The first `count` bytes, or all if there are fewer.
std::string readStartOf(const std::filesystem::path& path, size_t count);

/// As `readFile`, but refuses more than `limit` bytes: a file before it is read, and a pipe or a device on the way.
std::string readFileUpTo(const std::filesystem::path& path, size_t limit);

/// As `readTextFile`, with another limit than kMaxTextBytes.
std::string readTextFileUpTo(const std::filesystem::path& path, size_t limit);

/// Throws if a lack of memory or a `ulimit` is what ended `tool`, which is built on LLVM.
void throwIfOutOfResources(const std::string& tool, const ProcessResult& result);

}  // namespace rewarp
