#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "port/spec/tensor.h"

namespace rewarp::port {

/// What a running program knows of the memory at an address.
struct Pointee {
  std::span<std::byte> allocation;
  /// That of a tensor that starts at the address.
  std::optional<TensorType> type;
};

using FindPointee = std::function<std::optional<Pointee>(const std::byte*)>;

/// A pointer that a launch was given.
struct SeenPointer {
  std::string name;
  std::byte* address = nullptr;
  std::optional<DataType> element;  ///< What the kernel declares it to point to.
  Pointee pointee;
};

/// The tensors that stand for a launch's memory.
struct SavedMemory {
  struct Place {
    size_t tensor = 0;
    uint64_t element = 0;
  };

  std::vector<Tensor> tensors;
  std::vector<Place> places;  ///< Of each pointer.
  /// The first tensor of each allocation that had to be cut up.
  std::vector<size_t> cut;
};

/// An allocation becomes one tensor, named for its first pointer. That has the program's own shape if a tensor fills
/// the allocation, and is flat otherwise. With `wholeWords` it is padded to a multiple of four bytes.
/// Results are compared by type, so an allocation whose pointers differ in type is cut at each of them instead.
SavedMemory describeMemory(std::span<const SeenPointer> pointers, bool wholeWords);

}  // namespace rewarp::port
