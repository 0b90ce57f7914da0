#pragma once

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string>

namespace rewarp {

/// In lower case, since Windows and macOS let it be typed in any.
inline std::string extensionOf(const std::filesystem::path& path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return extension;
}

}  // namespace rewarp
