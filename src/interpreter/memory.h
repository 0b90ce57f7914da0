#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "interpreter/interpreter.h"
#include "interpreter/storage.h"

namespace rewarp::interpreter {

/// Something that a pointer may point into.
struct Object {
  enum class Kind : uint8_t { Tensor, Device, Constant, Literal, Parameter, Shared, Local };

  Kind kind = Kind::Tensor;
  std::string_view name;
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t elementSize = 1;
  bool initialized = true;
  std::byte* data = nullptr;  ///< Null for a variable, of which each block or thread has its own.
  uint32_t storage = 0;       ///< The index of the variable, or else of the extent that holds the object.

  bool isVariable() const { return kind == Kind::Shared || kind == Kind::Local; }
  bool isGlobal() const { return kind == Kind::Tensor || kind == Kind::Device; }
  bool isWritable() const { return isVariable() || isGlobal(); }
  bool holds(uint64_t at, uint64_t bytes) const { return at - address <= size && size - (at - address) >= bytes; }
};

/// One block's copy of a shared variable, or its threads' copies of a local one.
struct VariableInstance {
  std::vector<std::byte> data;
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

/// The address space of a launch. Buffers and globals are at their host addresses. Variables and structs passed by
/// value are far apart in a window that no host address reaches; as on a GPU, each thread sees its own there.
class Memory {
 public:
  Memory(const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch);

  const Object& variable(uint64_t index) const { return objects_[firstVariable_ + index]; }
  const Object& global(uint64_t index) const { return objects_[firstGlobal_ + index]; }
  const Object& aggregate(uint64_t parameter) const { return objects_[firstParameter_ + parameter]; }

  /// The object that a pointer was derived from, or else the one that it points into or just past. May be null.
  const Object* objectOf(uint64_t address, uint16_t provenance = 0) const {
    return provenance != 0 ? &objects_[provenance - 1] : find(address);
  }

  /// Provenance lives in registers. A pointer that comes from anywhere else belongs to the object that it points into.
  uint16_t provenanceOf(uint64_t address) const;
  /// Notes a pointer that goes into memory or an integer. Once one has done so from outside its object, the rule above
  /// is unsound, and such pointers have no provenance.
  void escape(uint64_t address, uint16_t provenance);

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

  void addToWindow(Object object);
  void mergeOverlappingBuffers();
  const Object* find(uint64_t address) const;

  std::vector<Object> objects_;
  std::vector<Extent> extents_;  ///< In order of address.
  uint32_t firstGlobal_ = 0;
  uint32_t firstVariable_ = 0;
  uint32_t firstParameter_ = 0;
  uint64_t threadsPerBlock_ = 0;
  bool strayEscaped_ = false;
};

}  // namespace rewarp::interpreter
