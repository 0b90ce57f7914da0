// Reductions across a tile or a coalesced group.
#pragma once

#include "scan.h"

#ifdef __CUDA__

namespace cooperative_groups {

template <unsigned kSize, class Value, class Combine>
__device__ auto reduce(const __rewarp::LaneTile<kSize>& tile, Value value, Combine combine) {
  __rewarp::Combined<Value, Combine> total(value);
  for (unsigned distance = kSize / 2; distance != 0; distance /= 2)
    total = combine(total, tile.shfl_xor(total, distance));
  return total;
}

template <unsigned kSize, class Value, class Combine>
__device__ auto reduce(const __rewarp::WarpTile<kSize>& tile, Value value, Combine combine) {
  return tile.__fold(reduce(__rewarp::thisWarp(), value, combine), __rewarp::lane() == 0, 0, kSize / warpSize, combine);
}

template <class Value, class Combine>
__device__ auto reduce(const coalesced_group& group, Value value, Combine combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

// In these, one member writes the result at once.
template <class Group, class Atomic, class Value, class Combine>
__device__ void reduce_update_async(const Group& group, Atomic&& atomic, Value value, Combine combine) {
  auto total = reduce(group, value, combine);
  if (group.thread_rank() == 0) __rewarp::update(atomic, total, combine);
}

template <class Group, class Atomic, class Value, class Combine>
__device__ auto reduce_store_async(const Group& group, Atomic&& atomic, Value value, Combine combine)
    -> decltype(atomic.store(value)) {
  auto total = reduce(group, value, combine);
  if (group.thread_rank() == 0) atomic.store(total);
}

template <class Group, class Stored, class Value, class Combine>
__device__ void reduce_store_async(const Group& group, Stored* address, Value value, Combine combine) {
  auto total = reduce(group, value, combine);
  if (group.thread_rank() == 0) *address = total;
}

}  // namespace cooperative_groups

#endif
