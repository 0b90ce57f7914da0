#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/kernel.h"
#include "runtime/launch.h"

namespace rewarp::catalog {

/// Stores in `original` only the bytes that differ, as another stream may be writing the rest.
void storeChanges(std::span<const std::byte> before, std::span<const std::byte> after, std::byte* original);

/// All of a launch's memory in one array, and a map from the host's addresses to it, for a kernel from `useImage`.
class Image {
 public:
  /// The map is made of these. First comes one whose `size` counts the ranges, then one for each parameter and each
  /// global, whose `start` is its value, and then the ranges in order.
  struct Entry {
    uint64_t start = 0;
    uint64_t size = 0;
    uint64_t shift = 0;  ///< Added to an address, it gives an offset in the image.
  };

  /// An access that is in no range sets the image's first word, and goes here.
  static constexpr uint64_t kSink = 128;

  Image(const ir::Kernel& kernel, const runtime::Launch& launch);

  std::span<std::byte> bytes() { return bytes_; }
  std::span<std::byte> map() { return std::as_writable_bytes(std::span(map_)); }

  bool wasMissed() const { return bytes_[0] != std::byte{}; }
  void storeChanges() const;

 private:
  std::vector<std::span<std::byte>> ranges_;
  std::vector<Entry> map_;
  std::vector<std::byte> bytes_;
  std::vector<std::byte> before_;
};

}  // namespace rewarp::catalog
