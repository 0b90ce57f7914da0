#pragma once

#include <filesystem>
#include <optional>

namespace rewarp {

/// Whether it is a file that this user may execute.
bool canRun(const std::filesystem::path& program);

/// The absolute path of the program that a shell would run for this name.
std::optional<std::filesystem::path> findOnPath(const std::filesystem::path& name);

}  // namespace rewarp
