// Prefix sums across a tile or a coalesced group, and the operators that collectives take.
#pragma once

#include "../cooperative_groups.h"

#ifdef __CUDA__

namespace cooperative_groups {

#define __REWARP_OPERATOR(name, result)                                    \
  template <class Value>                                                   \
  struct name {                                                            \
    __device__ Value operator()(Value a, Value b) const { return result; } \
  };

// Unlike their namesakes in std, less and greater give the chosen value.
__REWARP_OPERATOR(plus, a + b)
__REWARP_OPERATOR(less, b < a ? b : a)
__REWARP_OPERATOR(greater, a < b ? b : a)
__REWARP_OPERATOR(bit_and, (a & b))
__REWARP_OPERATOR(bit_or, a | b)
__REWARP_OPERATOR(bit_xor, a ^ b)
#undef __REWARP_OPERATOR

}  // namespace cooperative_groups

namespace __rewarp {

namespace cg = cooperative_groups;

template <class Value, class Combine>
using Combined = std::decay_t<decltype((*(Combine*)nullptr)(*(Value*)nullptr, *(Value*)nullptr))>;

__device__ inline LaneTile<warpSize> thisWarp() { return LaneTile<warpSize>(cg::this_thread_block()); }

/// What the members up to this one combine to, and what those before it do.
template <class Value>
struct Prefixes {
  Value inclusive, exclusive;
};

/// The pointer picks the overload. The first member's exclusive prefix is its own value.
template <class Lanes, class Value, class Combine>
__device__ Prefixes<Value> scan(const Lanes& group, const cg::coalesced_group*, Value value, Combine& combine) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    Value earlier = group.shfl_up(value, distance);
    if (group.thread_rank() >= distance) value = combine(earlier, value);
  }
  return {value, group.shfl_up(value, 1)};
}

template <class Warps, unsigned kSize, class Value, class Combine>
__device__ Prefixes<Value> scan(const Warps& tile, const WarpTile<kSize>*, Value value, Combine& combine) {
  const auto warp = thisWarp();
  Prefixes<Value> own = scan(warp, &warp, value, combine);
  const unsigned earlierWarps = tile.thread_rank() / warpSize;
  Value earlier = tile.__fold(own.inclusive, lane() == warpSize - 1, 0, earlierWarps, combine);
  if (earlierWarps == 0) return own;
  return {combine(earlier, own.inclusive), lane() == 0 ? earlier : Value(combine(earlier, own.exclusive))};
}

/// Combines `value` into a cuda::atomic or cuda::atomic_ref, and returns what that held.
template <class Atomic, class Value, class Combine>
__device__ Value update(Atomic& atomic, Value value, Combine combine) {
  Value old = atomic.load();
  while (!atomic.compare_exchange_weak(old, combine(old, value))) {
  }
  return old;
}

template <class Atomic, class Value>
__device__ Value update(Atomic& atomic, Value value, cg::plus<Value>) {
  return atomic.fetch_add(value);
}

/// Adds the group's total to `atomic`, and gives every member what that held.
template <class Group, class Atomic, class Value, class Combine>
__device__ Value updateWithTotal(const Group& group, Atomic& atomic, Value inclusive, Combine& combine) {
  if (group.thread_rank() == group.size() - 1) inclusive = update(atomic, inclusive, combine);
  return group.shfl(inclusive, group.size() - 1);
}

}  // namespace __rewarp

namespace cooperative_groups {

template <class Group, class Value, class Combine = plus<Value>>
__device__ auto inclusive_scan(const Group& group, Value value, Combine combine = {}) {
  return __rewarp::scan(group, &group, __rewarp::Combined<Value, Combine>(value), combine).inclusive;
}

template <class Group, class Value, class Combine = plus<Value>>
__device__ auto exclusive_scan(const Group& group, Value value, Combine combine = {}) {
  using Result = __rewarp::Combined<Value, Combine>;
  Result earlier = __rewarp::scan(group, &group, Result(value), combine).exclusive;
  return group.thread_rank() == 0 ? Result() : earlier;
}

template <class Group, class Atomic, class Value, class Combine = plus<Value>>
__device__ auto inclusive_scan_update(const Group& group, Atomic&& atomic, Value value, Combine combine = {}) {
  auto own = inclusive_scan(group, value, combine);
  return combine(__rewarp::updateWithTotal(group, atomic, own, combine), own);
}

template <class Group, class Atomic, class Value, class Combine = plus<Value>>
__device__ auto exclusive_scan_update(const Group& group, Atomic&& atomic, Value value, Combine combine = {}) {
  auto own = __rewarp::scan(group, &group, __rewarp::Combined<Value, Combine>(value), combine);
  auto old = __rewarp::updateWithTotal(group, atomic, own.inclusive, combine);
  return group.thread_rank() == 0 ? old : combine(old, own.exclusive);
}

}  // namespace cooperative_groups

#endif
