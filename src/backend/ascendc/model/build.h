#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/process.h"

namespace rewarp::ascendc {

/// Compiles .asc and C++ files against the model of Ascend C in headers/ascend, and links them into a program that the
/// cache holds. `npuArch` is dav-2201 or dav-3510. The folder that the files are in is no part of the cache's key.
/// Another process may evict that program, so a `copy` of it, if one is named, is made and returned.
/// Throws a BadInput Error with Clang's messages if they do not compile, and an Unsupported one if a tool is missing.
std::filesystem::path buildWithModel(std::span<const std::filesystem::path> sources, std::string_view npuArch,
                                     const std::filesystem::path& copy = {});

/// The exit status of a program that the model has stopped.
inline constexpr int kTrapStatus = 86;

/// The line `ascend model: CODE: message` of such a program.
struct Trap {
  std::string code;
  std::string message;
};

/// None if the program ended in any other way.
std::optional<Trap> trapOf(const ProcessResult& result);

}  // namespace rewarp::ascendc
