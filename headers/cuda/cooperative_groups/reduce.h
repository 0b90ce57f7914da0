// Reductions across some lanes of a warp. Every member gets the result.
#pragma once

#include "scan.h"

#ifdef __CUDA__

namespace cooperative_groups {

template <unsigned kSize, class Parent, class Value, class Combine>
__device__ Value reduce(const thread_block_tile<kSize, Parent>& tile, Value value, Combine combine) {
  for (unsigned distance = kSize / 2; distance != 0; distance /= 2)
    value = combine(value, tile.shfl_xor(value, distance));
  return value;
}

template <class Value, class Combine>
__device__ Value reduce(const coalesced_group& group, Value value, Combine combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

}  // namespace cooperative_groups

#endif
