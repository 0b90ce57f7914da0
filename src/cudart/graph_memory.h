#pragma once

#include <cstddef>
#include <memory>

#include "cudart/work.h"

namespace rewarp::cudart {

/// Memory that a graph allocates, at the same address in every launch. The storage lasts while any node can use it,
/// and also from the run of its allocating node until something frees it.
class GraphMemory : public std::enable_shared_from_this<GraphMemory> {
 public:
  /// Use `create`.
  explicit GraphMemory(size_t size);
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;
  ~GraphMemory();

  static std::shared_ptr<GraphMemory> create(size_t size);
  /// Null unless such memory starts there.
  static std::shared_ptr<GraphMemory> find(const void* start);

  /// Work that allocates it, or frees it.
  HostCall marking(bool isAllocated);

  const size_t size;
  std::byte* const data;
};

}  // namespace rewarp::cudart
