// Textures and surfaces. Code that uses them parses, so that the rest of its file can run; a kernel that reads or
// writes one is rejected.
#pragma once

#include <type_traits>

#include "driver_types.h"

using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;
using cudaMipmappedArray_t = struct cudaMipmappedArray*;

enum cudaChannelFormatKind {
  cudaChannelFormatKindSigned,
  cudaChannelFormatKindUnsigned,
  cudaChannelFormatKindFloat,
  cudaChannelFormatKindNone,
};

enum cudaResourceType {
  cudaResourceTypeArray,
  cudaResourceTypeMipmappedArray,
  cudaResourceTypeLinear,
  cudaResourceTypePitch2D,
};

enum cudaTextureAddressMode {
  cudaAddressModeWrap,
  cudaAddressModeClamp,
  cudaAddressModeMirror,
  cudaAddressModeBorder,
};

enum cudaTextureFilterMode {
  cudaFilterModePoint,
  cudaFilterModeLinear,
};

enum cudaTextureReadMode {
  cudaReadModeElementType,
  cudaReadModeNormalizedFloat,
};

enum cudaSurfaceBoundaryMode {
  cudaBoundaryModeZero,
  cudaBoundaryModeClamp,
  cudaBoundaryModeTrap,
};

struct cudaChannelFormatDesc {
  int x, y, z, w;
  cudaChannelFormatKind f;
};

struct cudaResourceDesc {
  cudaResourceType resType;
  union {
    struct {
      cudaArray_t array;
    } array;
    struct {
      cudaMipmappedArray_t mipmap;
    } mipmap;
    struct {
      void* devPtr;
      cudaChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
    struct {
      void* devPtr;
      cudaChannelFormatDesc desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
};

struct cudaTextureDesc {
  cudaTextureAddressMode addressMode[3];
  cudaTextureFilterMode filterMode;
  cudaTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
  unsigned maxAnisotropy;
  cudaTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
};

inline cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

namespace __rewarp {

template <class Texel, class = void>
struct Channel {
  using Type = Texel;
};

template <class Texel>
struct Channel<Texel, decltype(void(Texel::x))> {
  using Type = decltype(Texel::x);
};

}  // namespace __rewarp

template <class Texel>
cudaChannelFormatDesc cudaCreateChannelDesc() {
  using Channel = typename __rewarp::Channel<Texel>::Type;
  auto bits = [](size_t channel) { return channel * sizeof(Channel) < sizeof(Texel) ? int(8 * sizeof(Channel)) : 0; };
  auto integer = std::is_signed<Channel>::value ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
  return {bits(0), bits(1), bits(2), bits(3), std::is_integral<Channel>::value ? integer : cudaChannelFormatKindFloat};
}

extern "C" {
cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height = 0,
                            unsigned flags = 0);
cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags = 0);
cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array);
cudaError_t cudaFreeArray(cudaArray_t array);
cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t fromPitch, size_t width,
                                size_t height, cudaMemcpyKind kind);
cudaError_t cudaMemcpy2DFromArray(void* to, size_t toPitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind);
cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const struct cudaResourceViewDesc* view);
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object);
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object, const cudaResourceDesc* resource);
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object);
}

#ifdef __CUDA__
#include "detail/ops.h"

#define __REWARP_READ(name, what)                              \
  template <class Texel, class... Rest>                        \
  __device__ Texel name(cudaTextureObject_t, Rest...) {        \
    return __rewarp_unsupported(what), Texel();                \
  }                                                            \
  template <class Texel, class... Rest>                        \
  __device__ void name(Texel*, cudaTextureObject_t, Rest...) { \
    __rewarp_unsupported(what);                                \
  }
#define __REWARP_SURFACE(name)                                       \
  __REWARP_READ(name##read, "surface read")                          \
  template <class Texel, class... Rest>                              \
  __device__ void name##write(Texel, cudaSurfaceObject_t, Rest...) { \
    __rewarp_unsupported("surface write");                           \
  }

__REWARP_READ(tex1Dfetch, "texture fetch")
__REWARP_READ(tex1D, "texture fetch")
__REWARP_READ(tex2D, "texture fetch")
__REWARP_READ(tex3D, "texture fetch")
__REWARP_READ(tex1DLod, "texture fetch")
__REWARP_READ(tex2DLod, "texture fetch")
__REWARP_READ(tex3DLod, "texture fetch")
__REWARP_READ(tex1DLayered, "texture fetch")
__REWARP_READ(tex2DLayered, "texture fetch")
__REWARP_READ(texCubemap, "texture fetch")
__REWARP_READ(tex2Dgather, "texture fetch")
__REWARP_SURFACE(surf1D)
__REWARP_SURFACE(surf2D)
__REWARP_SURFACE(surf3D)
__REWARP_SURFACE(surf1DLayered)
__REWARP_SURFACE(surf2DLayered)
#undef __REWARP_READ
#undef __REWARP_SURFACE
#endif
