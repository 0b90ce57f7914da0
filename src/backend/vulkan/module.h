#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <string_view>
#include <vector>

namespace rewarp::vulkan {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

/// The sections of a SPIR-V module with one function.
class Module {
 public:
  enum class Section : uint8_t { Preamble, Entry, Decorations, Globals, Locals, Code, Count };

  Id newId() { return bound_++; }
  void require(spv::Capability capability) { capabilities_.insert(capability); }

  void add(Section section, spv::Op op, const Words& operands);
  /// An instruction of the function that has a type and a result.
  Id compute(spv::Op op, Id type, Words operands);
  /// Each type and constant is declared once.
  Id type(spv::Op op, const Words& operands = {});
  Id constant(spv::Op op, Id type, const Words& operands = {});
  Id variable(Id pointee, spv::StorageClass storage);
  Id pointerTo(Id pointee, spv::StorageClass storage) {
    return type(spv::OpTypePointer, {static_cast<uint32_t>(storage), pointee});
  }

  /// Those that are not the function's own.
  const Words& variables() const { return variables_; }
  /// `function` opens the function and its first block.
  Words finish(const Words& function) const;

  static Words withText(Words words, std::string_view text);
  static void append(Words& words, spv::Op op, const Words& operands);

 private:
  Id bound_ = 1;
  std::set<spv::Capability> capabilities_;
  Words sections_[static_cast<size_t>(Section::Count)];
  std::map<std::pair<spv::Op, Words>, Id> declared_;
  Words variables_;
};

}  // namespace rewarp::vulkan
