#pragma once

#include <memory>
#include <vector>

#include "cudart/work.h"

namespace rewarp::cudart {

/// A valid cudaChannelFormatDesc: one, two or four channels that are alike.
struct TexelFormat {
  /// Fails with cudaErrorInvalidChannelDescriptor.
  explicit TexelFormat(const cudaChannelFormatDesc& description);

  size_t size() const { return static_cast<size_t>(channels) * channelBytes; }

  cudaChannelFormatDesc description;
  int channels;
  int channelBytes;
};

/// A CUDA array. Its rows follow each other with no gap, and its layers and faces are slices.
struct Array {
  TexelFormat format;
  cudaExtent extent;  ///< As it was asked for, with 0 for a missing dimension.
  unsigned flags = 0;
  Box box;
  Pitched elements;
  bool isLevel = false;  ///< Of a mipmap, which frees it.
};

/// These fail for a handle that is not live.
std::shared_ptr<const Array> arrayOf(cudaArray_const_t handle);
std::vector<std::shared_ptr<const Array>> levelsOf(cudaMipmappedArray_const_t handle);

}  // namespace rewarp::cudart
