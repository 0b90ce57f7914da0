#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <optional>

namespace llvm {
class DataLayout;
class Function;
class Type;
}  // namespace llvm

namespace rewarp::frontend {

struct Scalar {
  llvm::Type* type;
  uint64_t offset;
  /// Clang spells a struct's padding as an array of bytes, which nothing tells from a member.
  bool mayBePadding = false;
};

/// The scalars that make up an object. None if there are more than `limit`, or a union hides what they are.
std::optional<llvm::SmallVector<Scalar>> scalarsOf(llvm::Type* type, const llvm::DataLayout& layout, size_t limit);

/// Reads a local that is only ever a copy of a constant table, or of a kernel's struct parameter, from the original.
void forwardReadOnlyCopies(llvm::Function& function);

/// Turns memcpy, memmove and memset into accesses of the fields that they move, or a loop if they are long.
void expandMemoryIntrinsics(llvm::Function& function);

}  // namespace rewarp::frontend
