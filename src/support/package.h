#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace rewarp::installation {

/// Files that come from a Python package: share/rewarp/`own`, or else `inPackage` under site-packages, where the prefix
/// is a Python environment.
std::optional<std::filesystem::path> findPackageFolder(std::string_view own, std::string_view inPackage);

}  // namespace rewarp::installation
