#pragma once

#include <string>
#include <string_view>

namespace rewarp::port::operators {

/// In hexadecimal digits, as `sha256sum` prints it.
std::string sha256Of(std::string_view bytes);

/// The name that git gives a file with these contents, in a repository whose names have this many digits.
std::string blobNameOf(std::string_view bytes, size_t digits);

inline constexpr size_t kSha1Digits = 40;
inline constexpr size_t kSha256Digits = 64;

}  // namespace rewarp::port::operators
