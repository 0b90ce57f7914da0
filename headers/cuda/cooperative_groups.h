// Cooperative groups: the grid, the block, its tiles, and subsets of a warp.
#pragma once

// Programs count on these, which NVIDIA's header brings too.
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "cuda_fp16.h"
#include "cuda_runtime.h"

#ifdef __CUDA__

#include "detail/tiles.h"

namespace cooperative_groups {

__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block this_thread_block() { return {}; }
template <unsigned kMostThreads>
__device__ thread_block this_thread_block(block_tile_memory<kMostThreads>&) {
  return {};
}
__device__ inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(this_thread_block()); }
__device__ inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned kSize, class Parent>
__device__ thread_block_tile<kSize, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<kSize, Parent>(parent);
}
__device__ inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  return coalesced_group::__tile(parent, size);
}

template <class Label>
__device__ coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  return parent.__labelled((unsigned long long)label);
}
__device__ inline coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  return parent.__sided(side);
}

template <class Group>
__device__ void sync(const Group& group) {
  group.sync();
}
template <class Group>
__device__ auto barrier_arrive(const Group& group) {
  return group.barrier_arrive();
}
template <class Group>
__device__ void barrier_wait(const Group& group, typename Group::arrival_token&&) {
  group.sync();
}
template <class Group>
__device__ auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
__device__ auto group_size(const Group& group) {
  return group.size();
}

template <class Group, class Function, class... Arguments>
__device__ void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__device__ auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) {
  using Result = std::decay_t<decltype(function(static_cast<Arguments&&>(arguments)...))>;
  // The result's type need not have a default constructor.
  struct Bytes {
    unsigned char bytes[sizeof(Result)];
  } result{};
  if (group.thread_rank() == 0) result = __builtin_bit_cast(Bytes, function(static_cast<Arguments&&>(arguments)...));
  return __builtin_bit_cast(Result, group.shfl(result, 0));
}

}  // namespace cooperative_groups

#endif
