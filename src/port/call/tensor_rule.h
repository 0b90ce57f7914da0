#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "port/call/values.h"
#include "port/spec/spec.h"

namespace rewarp::port {

inline std::span<const int64_t> shapeOf(const DLTensor& tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.ndim)};
}

inline bool isEmpty(const DLTensor& tensor) { return std::ranges::count(shapeOf(tensor), 0) != 0; }

/// The product of the extents from `axis` on.
inline uint64_t countFrom(const DLTensor& tensor, size_t axis) {
  uint64_t count = 1;
  for (const int64_t extent : shapeOf(tensor).subspan(axis)) count *= extent;
  return count;
}

/// Before version 1.2, DLPack let a row-major tensor leave its strides out.
inline int64_t strideOf(const DLTensor& tensor, size_t axis) {
  return tensor.strides != nullptr ? tensor.strides[axis] : static_cast<int64_t>(countFrom(tensor, axis + 1));
}

inline uint64_t bitsOf(const DLTensor& tensor) { return uint64_t{tensor.dtype.bits} * tensor.dtype.lanes; }

/// What the spec asks of one tensor of a call.
struct TensorRule {
  /// An extent or a stride. Nearly all are a number or a lone symbol, which a call need not evaluate.
  struct Extent {
    const Expression* expression;
    std::optional<int64_t> constant;
    std::optional<size_t> symbol;  ///< One that no other symbols define.
  };

  static constexpr uint64_t kPackedBits = 4;

  const DLTensor* tensorIn(const CheckedCall& call) const { return call.given[slot]->tensor; }

  /// In the elements that the spec declares.
  int64_t extentOf(const DLTensor& tensor, size_t axis) const {
    if (!isPacked || std::cmp_not_equal(axis + 1, tensor.ndim)) return tensor.shape[axis];
    return static_cast<int64_t>(tensor.shape[axis] * (bitsOf(tensor) / kPackedBits));
  }

  const TensorSpec* spec;
  size_t slot;
  size_t index;  ///< Into Spec::tensors.
  DLDataType dtype;
  uint32_t elementSize;
  bool isPacked;        ///< Whether its elements are less than a byte. Its shape then counts those.
  bool isUsed = false;  ///< Whether the kernel may reach it.
  std::vector<Extent> shape;
  std::vector<Extent> strides;  ///< None for a row-major tensor.
};

}  // namespace rewarp::port
