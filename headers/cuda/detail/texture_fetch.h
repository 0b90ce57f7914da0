// Texture fetches. Format and modes are known only at run time, but are the same in every lane, so a branch on them
// is cheap. A channel travels as the 32 bits that the GPU's instruction returns, whatever type the caller asks for.
#pragma once

#include "bits.h"
#include "image.h"
#include "ops.h"

namespace __rewarp {

template <class Texel>
constexpr int kChannelsOf = sizeof(Texel) / sizeof(typename Channel<Texel>::Type);
template <class Texel>
constexpr bool kIsFloatTexel = std::is_same<typename Channel<Texel>::Type, float>::value;

struct Channels {
  unsigned bits[4];
};

__device__ inline const Image& imageOf(cudaTextureObject_t object) { return *reinterpret_cast<const Image*>(object); }

/// Reads the whole word, so that one gather serves every format.
template <class Texel>
__device__ unsigned readChannel(const Image& image, size_t texel, int channel) {
  const bool exists = channel == 0 || channel < image.channels;
  const size_t at = texel + (exists ? channel * image.channelBytes : 0);
  const int spare = 32 - 8 * image.channelBytes;
  const unsigned top = *reinterpret_cast<const unsigned*>(image.data + (at & -4)) << (spare - 8 * (unsigned(at) & 3));
  unsigned bits = image.isSigned ? int(top) >> spare : top >> spare;
  if (kIsFloatTexel<Texel> && spare != 0) {
    const float half = __rewarp_fconvert<float>(bitCast<_Float16>((unsigned short)bits));
    const float fraction = __rewarp_fmax(float(int(bits)) / image.greatest, -1.0f);
    bits = image.isHalf ? bitsOf(half) : image.greatest != 0 ? bitsOf(fraction) : bits;
  }
  return exists ? bits : 0;
}

/// A texel's place, built up an axis at a time.
struct Place {
  size_t offset;
  bool isBorder;

  __device__ Place along(const Axis& axis, int index) const {
    const int before = axis.before, after = axis.after, last = axis.last;
    const unsigned within = index < 0 ? before : index > last ? after : index;
    return {offset + within * axis.stride, bool(isBorder | (axis.hasBorder & (within != unsigned(index))))};
  }

  template <class Texel>
  __device__ unsigned read(const Image& image, int channel) const {
    const unsigned inside = readChannel<Texel>(image, offset, channel), border = image.border[channel];
    return isBorder ? border : inside;
  }

  template <class Texel>
  __device__ Channels read(const Image& image) const {
    constexpr int kCount = kChannelsOf<Texel>;
    return {{read<Texel>(image, 0), kCount > 1 ? read<Texel>(image, 1) : 0, kCount > 2 ? read<Texel>(image, 2) : 0,
             kCount > 3 ? read<Texel>(image, 3) : 0}};
  }
};

/// The first of the two texels that a coordinate lies between, and the second one's weight, which has 8 bits.
struct Span {
  int first;
  float weight;

  __device__ Span(const Axis& axis, float x, bool isFiltered) {
    if (axis.period != 0) {
      x -= axis.period * __rewarp_floor(x / axis.period);
      x = __rewarp_fmin(x, 2 - x);
    }
    x = __rewarp_fmul(x, axis.scale) - (isFiltered ? 0.5f : 0);
    const float whole = __rewarp_floor(x);
    first = __rewarp_ftos<int>(__rewarp_fmin(whole, 1e9f));
    weight = __rewarp_rint((x - whole) * 256) * (1.0f / 256);
  }

  __device__ float weightOf(int step) const { return step ? weight : 1 - weight; }
};

/// Adds a share of `texel` to `sum`. A share of nothing adds no NaN, and the whole keeps every bit.
__device__ inline Channels blend(Channels sum, Channels texel, float share) {
  const auto add = [&](int i) {
    const unsigned mixed = bitsOf(__rewarp_fma(share, bitCast<float>(texel.bits[i]), bitCast<float>(sum.bits[i])));
    return share == 1 ? texel.bits[i] : share == 0 ? sum.bits[i] : mixed;
  };
  return {{add(0), add(1), add(2), add(3)}};
}

struct Point {
  float x, y, z;
  int layer;
};

/// Filtering loops over the corners, since programs unroll dozens of fetches and each is inlined.
template <class Texel, int kAxes>
__device__ Channels sample(const Image& image, Point at) {
  const bool isFiltered = kIsFloatTexel<Texel> && image.isFiltered;
  const Axis* axes = image.axes;
  const Span x(axes[0], at.x, isFiltered), y(axes[1], kAxes > 1 ? at.y : 0, isFiltered), z(axes[2], at.z, isFiltered);
  const auto corner = [&](int steps) {
    Place place = Place{}.along(axes[0], x.first + (steps & 1));
    if (kAxes > 1) place = place.along(axes[1], y.first + (steps >> 1 & 1));
    return place.along(axes[2], kAxes > 2 ? z.first + (steps >> 2) : at.layer).template read<Texel>(image);
  };
  if (!kIsFloatTexel<Texel>) return corner(0);

  Channels sum{};
  int steps = 0;
  do {
    const float share =
        x.weightOf(steps & 1) * (kAxes > 1 ? y.weightOf(steps & 2) : 1) * (kAxes > 2 ? z.weightOf(steps & 4) : 1);
    sum = blend(sum, corner(steps), isFiltered ? share : 1);
  } while (++steps < (isFiltered ? 1 << kAxes : 1));
  return sum;
}

template <class Texel, int kAxes>
__device__ Channels sample(const Image& base, Point at, float level) {
  level = __rewarp_fmin(__rewarp_fmax(level + base.levelBias, base.firstLevel), base.lastLevel);
  const float lower = __rewarp_floor(base.blendsLevels ? level : level + 0.5f);
  const float weight = base.blendsLevels ? __rewarp_rint((level - lower) * 256) * (1.0f / 256) : 0;
  Channels sum{};
  for (int step = 0; step <= (weight > 0); ++step) {
    sum = blend(sum, sample<Texel, kAxes>((&base)[int(lower) + step], at), step ? weight : 1 - weight);
  }
  return sum;
}

/// The level at which the longer of two steps in the coordinates spans one texel.
__device__ inline float levelOf(const Image& image, float4 dx, float4 dy) {
  const auto squared = [&](float4 step) {
    const float x = step.x * image.axes[0].scale, y = step.y * image.axes[1].scale, z = step.z * image.axes[2].scale;
    return x * x + y * y + z * z;
  };
  return __rewarp_log2(__rewarp_fmax(squared(dx), squared(dy))) / 2;
}
__device__ inline float levelOf(const Image& image, float2 dx, float2 dy) {
  return levelOf(image, float4{dx.x, dx.y}, float4{dy.x, dy.y});
}
__device__ inline float levelOf(const Image& image, float dx, float dy) {
  return levelOf(image, float4{dx}, float4{dy});
}

/// Where a direction meets the faces +x, -x, +y, -y, +z and -z.
__device__ inline Point onCube(float x, float y, float z, int layer) {
  const float ax = __rewarp_fabs(x), ay = __rewarp_fabs(y), az = __rewarp_fabs(z);
  const int axis = ax > ay && ax > az ? 0 : ay > az ? 1 : 2;
  const float major = axis == 0 ? x : axis == 1 ? y : z, sign = major < 0 ? -1 : 1;
  const float s = axis == 0 ? -sign * z : axis == 1 ? x : sign * x, t = axis == 1 ? sign * z : -y;
  return {(s / (sign * major) + 1) / 2, (t / (sign * major) + 1) / 2, 0, 6 * layer + 2 * axis + (major < 0)};
}

template <class Texel>
__device__ Texel toTexel(Channels from) {
  using Type = typename Channel<Texel>::Type;
  static_assert(sizeof(Type) <= 4 && (std::is_integral<Type>::value || std::is_same<Type, float>::value),
                "a texture gives floats, or integers of up to 32 bits");
  const auto get = [&](int i) {
    return kIsFloatTexel<Texel> ? Type(bitCast<float>(from.bits[i])) : Type(from.bits[i]);
  };
  const Type channels[4] = {get(0), get(1), get(2), get(3)};
  Texel texel;
  __builtin_memcpy(&texel, channels, sizeof texel);
  return texel;
}

}  // namespace __rewarp

// Each fetch also has a form that stores its result.
#define __REWARP_STORING(name)                                                \
  template <class Texel, class... Rest>                                       \
  __device__ void name(Texel* to, cudaTextureObject_t object, Rest... rest) { \
    *to = name<Texel>(object, rest...);                                       \
  }
#define __REWARP_LIST(...) __VA_ARGS__
#define __REWARP_FETCH(name, axes, parameters, ...)                                     \
  template <class Texel>                                                                \
  __device__ Texel name(cudaTextureObject_t object, __REWARP_LIST parameters) {         \
    const __rewarp::Image& image = __rewarp::imageOf(object);                           \
    return __rewarp::toTexel<Texel>(__rewarp::sample<Texel, axes>(image, __VA_ARGS__)); \
  }                                                                                     \
  __REWARP_STORING(name)
#define __REWARP_LEVELS(name, axes, parameters, ...)  \
  __REWARP_FETCH(name, axes, parameters, __VA_ARGS__) \
  __REWARP_FETCH(name##Lod, axes, (__REWARP_LIST parameters, float level), __VA_ARGS__, level)
#define __REWARP_GRADIENTS(name, axes, Step, parameters, ...)                                 \
  __REWARP_LEVELS(name, axes, parameters, __VA_ARGS__)                                        \
  __REWARP_FETCH(name##Grad, axes, (__REWARP_LIST parameters, Step dx, Step dy), __VA_ARGS__, \
                 __rewarp::levelOf(image, dx, dy))

__REWARP_GRADIENTS(tex1D, 1, float, (float x), {x})
__REWARP_GRADIENTS(tex2D, 2, float2, (float x, float y), {x, y})
__REWARP_GRADIENTS(tex3D, 3, float4, (float x, float y, float z), {x, y, z})
__REWARP_GRADIENTS(tex1DLayered, 1, float, (float x, int layer), {x, 0, 0, layer})
__REWARP_GRADIENTS(tex2DLayered, 2, float2, (float x, float y, int layer), {x, y, 0, layer})
__REWARP_LEVELS(texCubemap, 2, (float x, float y, float z), __rewarp::onCube(x, y, z, 0))
__REWARP_LEVELS(texCubemapLayered, 2, (float x, float y, float z, int layer), __rewarp::onCube(x, y, z, layer))

template <class Texel>
__device__ Texel tex1Dfetch(cudaTextureObject_t object, int x) {
  const __rewarp::Image& image = __rewarp::imageOf(object);
  return __rewarp::toTexel<Texel>(__rewarp::Place{}.along(image.axes[0], x).read<Texel>(image));
}
__REWARP_STORING(tex1Dfetch)

/// One channel of the four texels that filtering would read.
template <class Texel>
__device__ Texel tex2Dgather(cudaTextureObject_t object, float x, float y, int channel = 0) {
  const __rewarp::Image& image = __rewarp::imageOf(object);
  const int left = __rewarp::Span(image.axes[0], x, true).first, top = __rewarp::Span(image.axes[1], y, true).first;
  const auto read = [&](int i, int j) {
    return __rewarp::Place{}
        .along(image.axes[0], left + i)
        .along(image.axes[1], top + j)
        .read<Texel>(image, channel & 3);
  };
  return __rewarp::toTexel<Texel>({{read(0, 1), read(1, 1), read(1, 0), read(0, 0)}});
}
__REWARP_STORING(tex2Dgather)

#undef __REWARP_STORING
#undef __REWARP_LIST
#undef __REWARP_FETCH
#undef __REWARP_LEVELS
#undef __REWARP_GRADIENTS
