#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "interpreter/interpreter.h"
#include "interpreter/storage.h"
#include "runtime/heap.h"

namespace rewarp::interpreter {

/// Something that a pointer may point into.
struct Object {
  enum class Kind : uint8_t { Tensor, Device, Constant, Literal, Parameter, Shared, Local, Heap };

  Kind kind = Kind::Tensor;
  std::string_view name;
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t elementSize = 1;
  bool initialized = true;
  std::byte* data = nullptr;  ///< Null for a variable, of which each block or thread has its own.
  uint32_t storage = 0;       ///< The index of the variable, the allocation, or the extent that holds the object.
  bool isFreed = false;

  bool isVariable() const { return kind == Kind::Shared || kind == Kind::Local; }
  bool isGlobal() const { return kind == Kind::Tensor || kind == Kind::Device || kind == Kind::Heap; }
  bool isWritable() const { return isVariable() || isGlobal(); }
  bool holds(uint64_t at, uint64_t bytes) const {
    return !isFreed && at - address <= size && size - (at - address) >= bytes;
  }
};

/// One block's copy of a shared variable, or its threads' copies of a local one.
struct VariableInstance {
  struct Release {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  /// From calloc, which takes no time over the pages of a stack that no thread reaches.
  std::unique_ptr<std::byte, Release> data;
  Storage storage;
};

/// Where the bytes at some address really are, and their shadow.
struct Place {
  const Object* object = nullptr;
  uint64_t address = 0;
  std::byte* data = nullptr;
  Storage* storage = nullptr;
  uint64_t offset = 0;  ///< Within `storage`.

  explicit operator bool() const { return object != nullptr; }
};

/// The address space of a launch. Buffers, globals and the heap are at their host addresses. Variables and structs
/// passed by value are far apart in a window that no host address reaches; as on a GPU, each thread sees its own there.
class Memory {
 public:
  Memory(const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch);

  const Object& variable(uint64_t index) const { return objects_[firstVariable_ + index]; }
  const Object& global(uint64_t index) const { return objects_[firstGlobal_ + index]; }
  const Object& aggregate(uint64_t parameter) const { return objects_[firstParameter_ + parameter]; }

  /// The object that a pointer was derived from, or else the one that it points into or just past. May be null.
  const Object* objectOf(uint64_t address, uint16_t provenance = 0) const {
    if (provenance == 0) return find(address);
    return provenance <= objects_.size() ? &objects_[provenance - 1]
                                         : &allocations_[provenance - 1 - objects_.size()].object;
  }

  /// Provenance lives in registers. A pointer that comes from anywhere else belongs to the object that it points into.
  uint16_t provenanceOf(uint64_t address) const;
  /// Notes a pointer that goes into memory or an integer. Once one has done so from outside its object, the rule above
  /// is unsound, and such pointers have no provenance.
  void escape(uint64_t address, uint16_t provenance);

  /// Between addresses and the 32-bit ones of shared memory. What is in no shared variable becomes 0.
  uint32_t sharedOffset(uint64_t address) const;
  uint64_t sharedAddress(uint32_t offset) const;

  /// 0 if there is no room.
  uint64_t allocate(uint64_t size);
  /// False unless `object` is a live allocation that starts at `address`.
  bool free(const Object& object, uint64_t address);

  std::vector<VariableInstance> createVariables() const;
  /// `object` holds `address`.
  Place place(const Object& object, uint64_t address, std::vector<VariableInstance>& variables, uint32_t thread);

  void describeEffects(Result& result, Taint taint) const;

 private:
  /// Buffers that overlap share one shadow.
  struct Extent {
    uint64_t address;
    std::vector<uint32_t> objects;
    Storage storage;
  };

  /// It stays after it is freed, for the pointers that still refer to it.
  struct Allocation {
    Object object;
    Storage storage;
  };

  void addAllocation(const runtime::Buffer& buffer);
  const Object* findAllocation(uint64_t address) const;
  void addToWindow(Object object);
  void mergeOverlappingBuffers();
  const Object* find(uint64_t address) const;

  std::vector<Object> objects_;
  std::vector<Extent> extents_;   ///< In order of address.
  std::vector<uint32_t> shared_;  ///< Indices of objects.
  runtime::Heap ownHeap_;
  runtime::Heap& heap_;
  std::deque<Allocation> allocations_;
  std::map<uint64_t, uint32_t> allocationAt_;  ///< A freed one is listed until its bytes are allocated again.
  uint32_t firstGlobal_ = 0;
  uint32_t firstVariable_ = 0;
  uint32_t firstParameter_ = 0;
  uint64_t threadsPerBlock_ = 0;
  bool strayEscaped_ = false;
};

}  // namespace rewarp::interpreter
