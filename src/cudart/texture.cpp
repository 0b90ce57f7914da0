// Texture and surface objects. Each is the address of the Images that kernels read.

#include <detail/image.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "cudart/allocator.h"
#include "cudart/array.h"
#include "cudart/state.h"
#include "cudart/stream.h"
#include "support/diagnostic.h"

namespace rewarp::cudart {
namespace {

using __rewarp::Axis;
using __rewarp::Image;
using Levels = std::vector<std::shared_ptr<const Array>>;

constexpr size_t kPitchAlignment = 32;
constexpr size_t kMaxLinearTexels = 1 << 28;

struct Request {
  cudaResourceDesc resource;
  cudaTextureDesc sampling;
};

/// The live objects of one kind.
class Objects {
 public:
  unsigned long long add(const std::vector<Image>& images, const Request& request) {
    std::byte* copy = allocate(images.size() * sizeof(Image), MemoryKind::Internal, "cudaCreateTextureObject");
    std::memcpy(copy, images.data(), images.size() * sizeof(Image));
    const auto lock = lockState();
    return requests_.emplace(reinterpret_cast<uintptr_t>(copy), request).first->first;
  }

  Request at(unsigned long long object) const {
    const auto lock = lockState();
    const auto found = requests_.find(object);
    require(found != requests_.end());
    return found->second;
  }

  void remove(unsigned long long object) {
    if (object == 0) return;
    synchronizeDevice();
    {
      const auto lock = lockState();
      require(requests_.erase(object) != 0);
    }
    release(reinterpret_cast<const void*>(object));
  }

 private:
  std::map<unsigned long long, Request> requests_;
  OnReset onReset_{[this] { requests_.clear(); }};
};

Objects textures;
Objects surfaces;

/// The program's own memory, seen as an array.
Levels overlay(void* data, const TexelFormat& format, size_t width, size_t height, size_t pitch) {
  const Pitched elements(data, pitch);
  const Box box{width * format.size(), height};
  const std::optional<Allocation> allocation = findAllocation(data);
  require(allocation && !box.empty() && box.width <= pitch && reinterpret_cast<uintptr_t>(data) % kPitchAlignment == 0);
  padToWord(allocation->data);
  return {std::make_shared<const Array>(Array{format, {width, height, 0}, 0, box, elements})};
}

Levels levelsOf(const cudaResourceDesc& resource) {
  switch (resource.resType) {
    case cudaResourceTypeArray: return {arrayOf(resource.res.array.array)};
    case cudaResourceTypeMipmappedArray: return cudart::levelsOf(resource.res.mipmap.mipmap);
    case cudaResourceTypeLinear: {
      const auto& [data, description, bytes] = resource.res.linear;
      const TexelFormat format(description);
      require(bytes / format.size() <= kMaxLinearTexels);
      return overlay(data, format, bytes / format.size(), 1, bytes);
    }
    case cudaResourceTypePitch2D: {
      const auto& [data, description, width, height, pitch] = resource.res.pitch2D;
      require(pitch % kPitchAlignment == 0 && width <= 131072 && height <= 65000);
      return overlay(data, TexelFormat(description), width, height, pitch);
    }
  }
  fail(cudaErrorInvalidValue);
}

/// What CUDA makes of the request, since some resources ignore parts of it.
cudaTextureDesc effective(cudaTextureDesc sampling, cudaResourceType type, unsigned arrayFlags) {
  if (type == cudaResourceTypeLinear) return {.addressMode = {cudaAddressModeBorder}, .readMode = sampling.readMode};
  if (type == cudaResourceTypeMipmappedArray || (arrayFlags & cudaArrayCubemap) != 0) sampling.normalizedCoords = 1;
  if ((arrayFlags & (cudaArrayLayered | cudaArrayCubemap)) != 0) sampling.addressMode[2] = cudaAddressModeClamp;
  return sampling;
}

Axis axisOf(size_t length, size_t stride, cudaTextureAddressMode mode, bool isNormalized) {
  require(mode >= cudaAddressModeWrap && mode <= cudaAddressModeBorder);
  // Only normalised coordinates repeat; others clamp.
  const bool wraps = isNormalized && mode == cudaAddressModeWrap;
  const bool mirrors = isNormalized && mode == cudaAddressModeMirror;
  const int last = static_cast<int>(length) - 1;
  return {.stride = stride,
          .last = last,
          .before = wraps ? last : 0,
          .after = wraps ? 0 : last,
          .hasBorder = mode == cudaAddressModeBorder,
          .scale = isNormalized ? static_cast<float>(length) : 1,
          .period = wraps     ? 1.0F
                    : mirrors ? 2.0F
                              : 0};
}

Image imageOf(const Array& array, const cudaTextureDesc& sampling, size_t levels) {
  const TexelFormat& format = array.format;
  const bool isFloat = format.description.f == cudaChannelFormatKindFloat;
  const bool isSigned = format.description.f == cudaChannelFormatKindSigned;
  const bool normalizes = sampling.readMode == cudaReadModeNormalizedFloat && !isFloat;
  const bool isFiltered = sampling.filterMode == cudaFilterModeLinear;
  require(sampling.readMode != cudaReadModeNormalizedFloat || format.channelBytes < 4, cudaErrorInvalidNormSetting);
  require(!isFiltered || isFloat || normalizes, cudaErrorInvalidFilterSetting);
  if (sampling.sRGB != 0 && normalizes) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "unsupported_construct", .message = "a texture cannot decode sRGB"});
  }

  const auto axis = [&](int index, size_t length, size_t stride) {
    return axisOf(length, stride, sampling.addressMode[index], sampling.normalizedCoords != 0);
  };
  const auto level = [&](float asked) { return std::min(asked > 0 ? asked : 0, static_cast<float>(levels - 1)); };
  Image image{.data = reinterpret_cast<char*>(array.elements.data),
              .axes = {axis(0, array.extent.width, format.size()), axis(1, array.box.height, array.elements.rowPitch),
                       axis(2, array.box.depth, array.elements.slicePitch)},
              .channels = format.channels,
              .channelBytes = format.channelBytes,
              .isSigned = isSigned,
              .isHalf = isFloat && format.channelBytes == 2,
              .greatest = normalizes ? static_cast<float>((1 << (format.description.x - (isSigned ? 1 : 0))) - 1) : 0,
              .isFiltered = isFiltered,
              .blendsLevels = sampling.mipmapFilterMode == cudaFilterModeLinear && (isFloat || normalizes),
              .levelBias = sampling.mipmapLevelBias,
              .firstLevel = level(sampling.minMipmapLevelClamp),
              .lastLevel = level(sampling.maxMipmapLevelClamp)};
  std::memcpy(image.border, sampling.borderColor, sizeof image.border);
  return image;
}

std::vector<Image> imagesOf(const Request& request) {
  const Levels levels = levelsOf(request.resource);
  const cudaTextureDesc sampling = effective(request.sampling, request.resource.resType, levels[0]->flags);
  std::vector<Image> images(levels.size());
  std::ranges::transform(levels, images.begin(),
                         [&](const auto& level) { return imageOf(*level, sampling, levels.size()); });
  return images;
}

}  // namespace
}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return guard([&] {
    require(object != nullptr && view == nullptr);
    const Request request{deref(resource), deref(sampling)};
    *object = textures.add(imagesOf(request), request);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
  return guard([&] { textures.remove(object); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t object) {
  return guard([&] { deref(resource) = textures.at(object).resource; });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t object) {
  return guard([&] { deref(sampling) = textures.at(object).sampling; });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object, const cudaResourceDesc* resource) {
  return guard([&] {
    require(object != nullptr && deref(resource).resType == cudaResourceTypeArray);
    const Request request{*resource, {}};
    *object = surfaces.add(imagesOf(request), request);
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) {
  return guard([&] { surfaces.remove(object); });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t object) {
  return guard([&] { deref(resource) = surfaces.at(object).resource; });
}
