// Surface reads and writes, which move bytes and convert nothing. x counts bytes too.
#pragma once

#include "image.h"

namespace __rewarp {

/// Null where the access is to be skipped.
template <class Value>
__device__ Value* surfaceAddress(cudaSurfaceObject_t object, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
  const Image& image = *reinterpret_cast<const Image*>(object);
  const auto clamp = [](int index, int last) { return index > last ? last : index < 0 ? 0 : index; };
  const int column = clamp(x, int(image.axes[1].stride - sizeof(Value)));
  const int row = clamp(y, image.axes[1].last), slice = clamp(z, image.axes[2].last);
  char* address = image.data + slice * image.axes[2].stride + row * image.axes[1].stride + column;
  if (mode == cudaBoundaryModeClamp || (column == x) & (row == y) & (slice == z))
    return reinterpret_cast<Value*>(address);
  // Nothing is mapped so low, so the access fails as it does on a GPU.
  return mode == cudaBoundaryModeTrap ? reinterpret_cast<Value*>(alignof(Value)) : nullptr;
}

}  // namespace __rewarp

#define __REWARP_SURFACE(name, y, z, ...)                                            \
  template <class Value>                                                             \
  __device__ Value name##read(cudaSurfaceObject_t object, __VA_ARGS__,               \
                              cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
    const Value* address = __rewarp::surfaceAddress<Value>(object, x, y, z, mode);   \
    return mode != cudaBoundaryModeZero || address ? *address : Value();             \
  }                                                                                  \
  template <class Value, class... Rest>                                              \
  __device__ void name##read(Value* to, cudaSurfaceObject_t object, Rest... rest) {  \
    *to = name##read<Value>(object, rest...);                                        \
  }                                                                                  \
  template <class Value>                                                             \
  __device__ void name##write(Value value, cudaSurfaceObject_t object, __VA_ARGS__,  \
                              cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
    Value* address = __rewarp::surfaceAddress<Value>(object, x, y, z, mode);         \
    if (mode != cudaBoundaryModeZero || address) *address = value;                   \
  }

__REWARP_SURFACE(surf1D, 0, 0, int x)
__REWARP_SURFACE(surf2D, y, 0, int x, int y)
__REWARP_SURFACE(surf3D, y, z, int x, int y, int z)
__REWARP_SURFACE(surf1DLayered, 0, layer, int x, int layer)
__REWARP_SURFACE(surf2DLayered, y, layer, int x, int y, int layer)
__REWARP_SURFACE(surfCubemap, y, face, int x, int y, int face)
__REWARP_SURFACE(surfCubemapLayered, y, layerFace, int x, int y, int layerFace)
#undef __REWARP_SURFACE
