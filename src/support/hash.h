#pragma once

#include <string>
#include <string_view>

namespace rewarp {

inline constexpr size_t kHashDigits = 32;

/// XXH3's 128 bits as hexadecimal digits. It tells contents apart; it is no defence against a forger.
std::string hashOf(std::string_view bytes);

/// Hashes a sequence of strings. Where one ends and the next starts counts.
class Hasher {
 public:
  Hasher& add(std::string_view part) {
    parts_ += hashOf(part);
    return *this;
  }

  std::string digest() const { return hashOf(parts_); }

 private:
  std::string parts_;
};

}  // namespace rewarp
