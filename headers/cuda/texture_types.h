// Textures and surfaces.
#pragma once

#include "detail/host_textures.h"

#ifdef __cplusplus

#include <type_traits>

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

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return {16, 16, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return {16, 16, 16, 16, cudaChannelFormatKindFloat}; }

#endif

#ifdef __CUDA__
#include "detail/surface_access.h"
#include "detail/texture_fetch.h"
#endif
