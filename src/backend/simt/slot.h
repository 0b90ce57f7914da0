#pragma once

#include "ir/builder.h"

namespace rewarp::simt {

/// A new variable that holds one value, for lowering to keep what cannot stay in SSA form.
class Slot {
 public:
  /// One value for the block, or with `space` Local, one for each thread.
  Slot(ir::Kernel& kernel, ir::Type type, ir::Variable::Space space = ir::Variable::Space::Shared);
  /// One for each of `threads` threads, side by side.
  Slot(ir::Kernel& kernel, ir::Type type, uint32_t threads);

  ir::Value load(ir::Builder& b) const;
  void store(ir::Builder& b, ir::Value value) const;
  /// Adds atomically.
  void add(ir::Builder& b, ir::Value value) const;

  bool operator==(const Slot&) const = default;

 private:
  /// An i1 takes a word, like a lane of a vector mask.
  ir::Type storedType() const { return type_ == ir::Type::I1 ? ir::Type::I32 : type_; }
  ir::Access access() const { return {.alignment = ir::sizeOf(storedType())}; }
  ir::Value address(ir::Builder& b) const;

  ir::Type type_;
  uint32_t variable_;
};

}  // namespace rewarp::simt
