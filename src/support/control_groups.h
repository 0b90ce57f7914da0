#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace rewarp {

/// The folders of the control groups that limit this process, of either version. `root` stands for "/".
std::vector<std::filesystem::path> controlGroups(const std::filesystem::path& root = "/");

/// The bytes that this machine has, or fewer if a control group allows no more.
uint64_t usableMemory(const std::filesystem::path& root = "/");

}  // namespace rewarp
