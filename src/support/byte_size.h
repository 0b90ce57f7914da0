#pragma once

#include <cstdint>
#include <string>

namespace rewarp {

/// The size in a variable, such as `500M`, `1.5 GB` or `2GiB`, or `otherwise` if it is not set.
/// Throws a BadInput Error for anything else, and for less than a megabyte.
uint64_t sizeFromEnvironment(const char* variable, uint64_t otherwise);

/// Such as "1.5 MB".
std::string formatSize(uint64_t bytes);

}  // namespace rewarp
