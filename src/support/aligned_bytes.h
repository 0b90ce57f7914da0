#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace rewarp {

/// Owns memory that starts at a multiple of a power of two, and is not initialised.
class AlignedBytes {
 public:
  AlignedBytes() = default;
  AlignedBytes(size_t size, size_t alignment)
      : data_(static_cast<std::byte*>(operator new(size, std::align_val_t{alignment})),
              Release{std::align_val_t{alignment}}),
        size_(size) {}

  std::byte* data() const { return data_.get(); }
  size_t size() const { return data_ ? size_ : 0; }

 private:
  struct Release {
    std::align_val_t alignment;
    void operator()(std::byte* data) const { operator delete(data, alignment); }
  };

  std::unique_ptr<std::byte, Release> data_{nullptr, Release{}};
  size_t size_ = 0;
};

}  // namespace rewarp
