#pragma once

#include <cstdint>
#include <vector>

#include "ir/kernel.h"

namespace rewarp::analysis {

/// Something that a pointer can point into.
struct Object {
  enum class Kind : uint8_t {
    Parameter,  ///< What a pointer parameter points to, or the bytes of a struct passed by value.
    Variable,
    Global,
    Unknown,  ///< For a pointer from memory, an integer or the heap: any global memory, or any variable that escapes.
  };

  Kind kind = Kind::Unknown;
  uint32_t index = 0;

  auto operator<=>(const Object&) const = default;
};

/// Whether it is in the memory that the threads of a block share.
bool isShared(const ir::Variable& variable);

/// Which objects each pointer may point into. It over-approximates, for a kernel that stays in bounds.
class Provenance {
 public:
  explicit Provenance(const ir::Kernel& kernel);

  /// Sorted; empty for null.
  const std::vector<Object>& of(ir::Value pointer) const { return objects_[pointer.index]; }

  /// Whether a pointer into `object` is stored, printed, shuffled or turned into an integer.
  bool escapes(Object object) const;

  /// Whether `pointer` can only point into the kernel's own shared and local variables.
  bool staysInBlock(ir::Value pointer) const;

  /// Two parameters may overlap, unless one is marked disjoint.
  bool mayAlias(ir::Value a, ir::Value b) const;

 private:
  bool flow(ir::Value from, ir::Value to);
  bool isStriped(Object object) const;
  bool flowIntoMemory(const ir::Op& write);
  bool flowFromMemory(const ir::Op& load);
  bool propagate(const ir::Op& op);
  bool mayAlias(Object a, Object b) const;

  const ir::Kernel& kernel_;
  std::vector<std::vector<Object>> objects_;
  /// What the pointers that are stored in each striped variable point into. Lowering spills them there.
  std::vector<std::vector<Object>> contents_;
  std::vector<Object> escaped_;
};

}  // namespace rewarp::analysis
