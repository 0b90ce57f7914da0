#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace rewarp::cudart {

enum class MemoryKind : uint8_t {
  Device,
  Managed,
  Pinned,
  Registered,  ///< The program's own, after cudaHostRegister.
  Variable,    ///< A `__device__`, `__constant__` or `__managed__` variable.
  Internal,    ///< Kernels read it, and no cudaFree takes it: an array's elements, or a texture's description.
  Tensor,      ///< A framework's, which may be meant as the host's or the device's.
};

/// Memory that kernels may use. Its device address is its host address.
struct Allocation {
  std::byte* data = nullptr;
  size_t size = 0;
  MemoryKind kind = MemoryKind::Device;
  std::string_view origin;  ///< For diagnostics: the call that made it, as a literal.
  unsigned flags = 0;       ///< Those of that call.
  uint64_t number = 0;      ///< Counts the process's allocations from 1.

  /// Whether CUDA counts it as the host's.
  bool isOnHost() const { return kind == MemoryKind::Pinned || kind == MemoryKind::Registered; }
  bool holds(const std::byte* start, size_t bytes) const {
    return start >= data && bytes <= size && static_cast<size_t>(start - data) <= size - bytes;
  }
};

/// The bytes that a pool has out, and the most that it has had.
struct Usage {
  std::atomic<uint64_t> current = 0;
  std::atomic<uint64_t> high = 0;
};

inline constexpr size_t kAllocationAlignment = 512;

/// Zeroed memory with room on both sides for the small overruns that a GPU forgives. It lasts until `release` or,
/// unless it is a pool's, a reset of the device. Fails with cudaErrorMemoryAllocation.
std::byte* allocate(size_t size, MemoryKind kind, std::string_view origin, unsigned flags = 0,
                    std::shared_ptr<Usage> usage = nullptr);
/// Makes known memory that belongs to someone else. False if it overlaps an allocation.
bool adopt(Allocation allocation);
/// Undoes either. False if no allocation starts there. The caller sees to it that no work still uses it.
bool release(const void* start);
/// Grows what `allocate` made into its padding, to the end of a 32-bit word, since texture fetches read whole words.
void padToWord(const void* start);

/// The allocation that `pointer` points into, else one that it points just past.
std::optional<Allocation> findAllocation(const void* pointer);
/// Those of `minimumSize` or more. The others cost nothing.
std::vector<Allocation> allocations(size_t minimumSize = 0);

/// Whether it still has the pattern of Settings::marksUnwritten throughout.
bool isUnwritten(const Allocation& allocation);

size_t totalMemory();
size_t freeMemory();

}  // namespace rewarp::cudart
