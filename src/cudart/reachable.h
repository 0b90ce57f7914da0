#pragma once

#include <forward_list>
#include <memory_resource>
#include <span>
#include <string>
#include <vector>

#include "cudart/allocator.h"
#include "runtime/launch.h"

namespace rewarp::cudart {

/// The allocations that the back end must know of for one launch. One that a parameter starts at has that parameter's
/// name and element type.
class Reachable {
 public:
  Reachable(const ir::Kernel& kernel, std::span<const void* const> arguments, std::pmr::memory_resource& arena);

  std::span<const runtime::Buffer> buffers() const { return buffers_; }

 private:
  void addPointee(const void* argument, const ir::Parameter& parameter, const ir::Field& field);
  /// Null if one of the first `searched` buffers is that allocation.
  runtime::Buffer* add(const Allocation& allocation, size_t searched);

  const bool complete_;
  std::pmr::vector<runtime::Buffer> buffers_;
  std::forward_list<std::string> names_;
};

}  // namespace rewarp::cudart
