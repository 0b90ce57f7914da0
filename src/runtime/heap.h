#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/launch.h"
#include "support/aligned_bytes.h"

namespace rewarp::runtime {

/// The memory that kernels allocate. Any number of threads may share it.
class Heap {
 public:
  /// CUDA's default for cudaLimitMallocHeapSize.
  static constexpr uint64_t kDefaultCapacity = uint64_t{8} << 20;

  explicit Heap(uint64_t capacity = kDefaultCapacity) : room_(capacity) {}

  /// Null if there is no room.
  std::byte* allocate(uint64_t size);
  /// False, and nothing changes, unless `allocate` gave that address and it has not been freed since.
  bool free(std::byte* address);
  /// Each allocation that has not been freed.
  std::vector<Buffer> buffers() const;

 private:
  mutable std::mutex mutex_;
  uint64_t room_;
  std::map<std::byte*, AlignedBytes> live_;
};

}  // namespace rewarp::runtime
