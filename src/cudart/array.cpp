#include "cudart/array.h"

#include <algorithm>
#include <bit>

#include "cudart/allocator.h"
#include "cudart/capture.h"
#include "cudart/state.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

Handles<cudaArray_const_t, const Array> arrays;
Handles<cudaMipmappedArray_const_t, const std::vector<cudaArray_t>> mipmaps;

constexpr unsigned kSliced = cudaArrayLayered | cudaArrayCubemap;

/// Those of compute capability 8.0.
cudaExtent greatestExtent(const cudaExtent& extent, unsigned flags) {
  if ((flags & kSliced) != 0) return {32768, 32768, 2048};
  if (extent.depth != 0) return {16384, 16384, 16384};
  return (flags & cudaArrayTextureGather) != 0 ? cudaExtent{32768, 32768, 0} : cudaExtent{131072, 65536, 0};
}

void checkShape(const cudaExtent& extent, unsigned flags) {
  const auto [width, height, depth] = extent;
  const bool isLayered = (flags & cudaArrayLayered) != 0;
  require((flags & ~(kSliced | cudaArraySurfaceLoadStore | cudaArrayTextureGather)) == 0);
  require(width != 0 && (isLayered ? depth != 0 : height != 0 || depth == 0));
  if ((flags & cudaArrayCubemap) != 0) require(width == height && (isLayered ? depth % 6 == 0 : depth == 6));
  if ((flags & cudaArrayTextureGather) != 0) require(height != 0 && depth == 0);
  const cudaExtent greatest = greatestExtent(extent, flags);
  require(width <= greatest.width && height <= greatest.height && depth <= greatest.depth);
}

cudaArray_t create(const TexelFormat& format, const cudaExtent& extent, unsigned flags, bool isLevel) {
  const Box box{extent.width * format.size(), std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
  const size_t slice = box.width * box.height;
  // A fetch reads whole words.
  const std::byte* data = allocate((slice * box.depth + 3) / 4 * 4, MemoryKind::Internal, "cudaMallocArray");
  const Array array{format, extent, flags, box, {data, box.width, slice}, isLevel};
  return const_cast<cudaArray_t>(arrays.add(std::make_shared<const Array>(array)));
}

void destroy(cudaArray_const_t handle) { release(arrays.remove(handle)->elements.data); }

/// Where a box lies that starts in row `y` of the first slice, at byte `x`.
Pitched rectangle(cudaArray_const_t handle, size_t x, size_t y, size_t width, size_t height) {
  const auto array = arrayOf(handle);
  const Box& box = array->box;
  require(x <= box.width && width <= box.width - x && y <= box.height && height <= box.height - y);
  return {array->elements.data + y * box.width + x, box.width};
}

/// Likewise for bytes that run on from row to row.
std::byte* stretch(cudaArray_const_t handle, size_t x, size_t y, size_t bytes) {
  const Pitched start = rectangle(handle, x, y, 0, 0);
  const Box box = arrayOf(handle)->box;
  require(bytes <= box.width * box.height * box.depth &&
          y * box.width + x + bytes <= box.width * box.height * box.depth);
  return start.data;
}

}  // namespace

TexelFormat::TexelFormat(const cudaChannelFormatDesc& description)
    : description(description),
      channels(description.z != 0   ? 4
               : description.y != 0 ? 2
                                    : 1),
      channelBytes(description.x / 8) {
  const auto [x, y, z, w, kind] = description;
  const bool isInteger = kind == cudaChannelFormatKindSigned || kind == cudaChannelFormatKindUnsigned;
  const bool hasWidth = x == 16 || x == 32 || (x == 8 && isInteger);
  const bool areAlike = y == (channels > 1 ? x : 0) && z == (channels > 2 ? x : 0) && w == z;
  require((isInteger || kind == cudaChannelFormatKindFloat) && hasWidth && areAlike, cudaErrorInvalidChannelDescriptor);
}

std::shared_ptr<const Array> arrayOf(cudaArray_const_t handle) { return arrays.at(handle); }

std::vector<std::shared_ptr<const Array>> levelsOf(cudaMipmappedArray_const_t handle) {
  const auto mipmap = mipmaps.at(handle);
  std::vector<std::shared_ptr<const Array>> levels(mipmap->size());
  std::ranges::transform(*mipmap, levels.begin(), arrayOf);
  return levels;
}

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return guard([&] {
    forbidInCapture();
    require(array != nullptr);
    checkShape(extent, flags);
    *array = create(TexelFormat(deref(format)), extent, flags, false);
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return guard([&] {
    if (array == nullptr) return;
    forbidInCapture();
    require(!arrayOf(array)->isLevel);
    synchronizeDevice();
    destroy(array);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return guard([&] { deref(format) = arrayOf(array)->format.description; });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t array) {
  return guard([&] {
    const auto found = arrayOf(array);
    if (format != nullptr) *format = found->format.description;
    if (extent != nullptr) *extent = found->extent;
    if (flags != nullptr) *flags = found->flags;
  });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* mipmap, const cudaChannelFormatDesc* format,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  return guard([&] {
    forbidInCapture();
    require(mipmap != nullptr);
    checkShape(extent, flags);
    const bool depthShrinks = (flags & kSliced) == 0;
    const size_t longest = std::max({extent.width, extent.height, depthShrinks ? extent.depth : 0});
    const auto halve = [](size_t length) { return length > 1 ? length / 2 : length; };
    std::vector<cudaArray_t> handles(std::clamp<size_t>(levels, 1, std::bit_width(longest)));
    for (cudaArray_t& handle : handles) {
      handle = create(TexelFormat(deref(format)), extent, flags, true);
      extent = {halve(extent.width), halve(extent.height), depthShrinks ? halve(extent.depth) : extent.depth};
    }
    *mipmap = const_cast<cudaMipmappedArray_t>(mipmaps.add(std::make_shared<const std::vector<cudaArray_t>>(handles)));
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t mipmap, unsigned level) {
  return guard([&] {
    const auto levels = mipmaps.at(mipmap);
    require(level < levels->size());
    deref(array) = (*levels)[level];
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap) {
  return guard([&] {
    if (mipmap == nullptr) return;
    forbidInCapture();
    synchronizeDevice();
    std::ranges::for_each(*mipmaps.remove(mipmap), destroy);
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return guard([&] { return cudaMemcpy(stretch(to, x, y, bytes), from, bytes, kind); });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return guard([&] { return cudaMemcpyAsync(stretch(to, x, y, bytes), from, bytes, kind, stream); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return guard([&] { return cudaMemcpy(to, stretch(from, x, y, bytes), bytes, kind); });
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return guard([&] { return cudaMemcpyAsync(to, stretch(from, x, y, bytes), bytes, kind, stream); });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from, size_t fromX,
                                   size_t fromY, size_t bytes, cudaMemcpyKind kind) {
  return guard([&] { return cudaMemcpyToArray(to, toX, toY, stretch(from, fromX, fromY, bytes), bytes, kind); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t fromPitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return guard([&] {
    const Pitched rows = rectangle(to, x, y, width, height);
    return cudaMemcpy2D(rows.data, rows.rowPitch, from, fromPitch, width, height, kind);
  });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t fromPitch,
                                     size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return guard([&] {
    const Pitched rows = rectangle(to, x, y, width, height);
    return cudaMemcpy2DAsync(rows.data, rows.rowPitch, from, fromPitch, width, height, kind, stream);
  });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t toPitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return guard([&] {
    const Pitched rows = rectangle(from, x, y, width, height);
    return cudaMemcpy2D(to, toPitch, rows.data, rows.rowPitch, width, height, kind);
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t toPitch, cudaArray_const_t from, size_t x, size_t y,
                                       size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return guard([&] {
    const Pitched rows = rectangle(from, x, y, width, height);
    return cudaMemcpy2DAsync(to, toPitch, rows.data, rows.rowPitch, width, height, kind, stream);
  });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from, size_t fromX,
                                     size_t fromY, size_t width, size_t height, cudaMemcpyKind kind) {
  return guard([&] {
    const Pitched rows = rectangle(from, fromX, fromY, width, height);
    return cudaMemcpy2DToArray(to, toX, toY, rows.data, rows.rowPitch, width, height, kind);
  });
}
