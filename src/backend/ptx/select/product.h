#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/type.h"

namespace rewarp::nvptx {

/// A batch of matrix products of one shape, for the tensor cores. Each sum goes to an epilogue: a kernel that takes the
/// original's parameters, then the row, the column and the index in the batch as i64, then the sum as f32.
struct Product {
  /// Offsets and strides count elements.
  struct Factor {
    int64_t parameter = 0;
    int64_t offset = 0;
    int64_t extent = 0;  ///< The result's rows for the left factor, and its columns for the right.
    int64_t stride = 0;  ///< Along that extent.
    int64_t depthStride = 0;
    std::vector<int64_t> batchStrides;
  };

  /// A block computes a square of the result with this edge.
  static constexpr int64_t kTile = 64;
  static constexpr uint32_t kThreads = 128;
  static constexpr const char* kEntrySuffix = "_mma";

  ir::Type element = ir::Type::F16;  ///< f32 is rounded to tf32.
  int64_t depth = 0;
  std::vector<int64_t> batch;  ///< The extents of its axes; the first varies fastest.
  Factor left, right;

  static int64_t tilesOf(const Factor& factor) { return (factor.extent + kTile - 1) / kTile; }
  int64_t blocks() const;

  /// Whether a factor's tile keeps lines of equal depth together, which `ldmatrix` can transpose for 16-bit elements.
  bool isTransposed(const Factor& factor) const;
  /// Whether its lines can be copied 16 bytes at a time, if the tensor's address is a multiple of `multiple`.
  bool isChunked(const Factor& factor, uint32_t multiple, bool canCopyParts) const;

  /// As numbers, for a command line or a key.
  std::vector<int64_t> pack() const;
  static Product unpack(std::span<const int64_t> numbers);
};

}  // namespace rewarp::nvptx
