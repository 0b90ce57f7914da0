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
  /// To the end of its allocation.
  uint64_t bytes = 0;
  /// That of a tensor that starts there.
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

/// A tensor for each pointer. It has the program's own shape where the kernel's type agrees and no other pointer
/// divides it. Otherwise it is flat, and ends at the next pointer or with its allocation.
std::vector<Tensor> tensorsAt(std::span<const SeenPointer> pointers);

}  // namespace rewarp::port
