// Prefix sums across some lanes of a warp, and the operators that collectives take.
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

template <class Group, class Value, class Combine = plus<Value>>
__device__ Value inclusive_scan(const Group& group, Value value, Combine combine = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    Value earlier = group.shfl_up(value, distance);
    if (group.thread_rank() >= distance) value = combine(earlier, value);
  }
  return value;
}

template <class Group, class Value, class Combine = plus<Value>>
__device__ Value exclusive_scan(const Group& group, Value value, Combine combine = {}) {
  Value earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? Value() : earlier;
}

}  // namespace cooperative_groups

#endif
