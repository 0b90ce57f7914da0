#pragma once

#include <cstddef>
#include <cstdint>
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
};

/// Memory that kernels may use. Its device address is its host address.
struct Allocation {
  std::byte* data = nullptr;
  size_t size = 0;
  MemoryKind kind = MemoryKind::Device;
  std::string_view origin;  ///< For diagnostics: the call that made it, as a literal.
  unsigned flags = 0;       ///< Those of that call.
  uint64_t number = 0;      ///< Counts the process's allocations from 1.

  bool holds(const std::byte* start, size_t bytes) const {
    return start >= data && bytes <= size && static_cast<size_t>(start - data) <= size - bytes;
  }
};

inline constexpr size_t kAllocationAlignment = 512;

/// Zeroed memory with room on both sides for the small overruns that a GPU forgives. It lasts until `release` or a
/// reset of the device. Fails with cudaErrorMemoryAllocation.
std::byte* allocate(size_t size, MemoryKind kind, std::string_view origin, unsigned flags = 0);
/// Makes known memory that belongs to someone else. False if it overlaps an allocation.
bool adopt(Allocation allocation);
/// Undoes either. False if no allocation starts there. The caller sees to it that no work still uses it.
bool release(const void* start);

/// The allocation that `pointer` points into, else one that it points just past.
std::optional<Allocation> findAllocation(const void* pointer);
/// Those of `minimumSize` or more, in order of address.
std::vector<Allocation> allocations(size_t minimumSize = 0);

size_t totalMemory();
size_t freeMemory();

}  // namespace rewarp::cudart
