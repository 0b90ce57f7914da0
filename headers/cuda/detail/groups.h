// The cooperative groups whose size is known only at run time: the grid, the block, and any lanes of a warp.
#pragma once

#include "../cuda_runtime.h"

namespace __rewarp {

/// Applies a shuffle of numbers to a value of any trivially copyable type.
template <class Value, class Shuffle>
__device__ EnableIf<std::is_arithmetic<Value>::value, Value> shuffleObject(Value value, Shuffle shuffle) {
  return Value(shuffle(value));
}

template <class Value, class Shuffle>
__device__ EnableIf<!std::is_arithmetic<Value>::value, Value> shuffleObject(Value value, Shuffle shuffle) {
  unsigned words[(sizeof(Value) + 3) / 4] = {};
  memcpy(words, &value, sizeof(Value));
  for (unsigned& word : words) word = shuffle(word);
  memcpy(&value, words, sizeof(Value));
  return value;
}

__device__ inline unsigned lanesBelow(unsigned lane) { return unsigned((1ull << lane) - 1); }

/// Syncs the aligned run of `size` threads that has this one. The runs of all sizes are the nodes of a binary tree, and
/// each has a named barrier of its own, above the 16 that programs use.
__device__ inline void syncWarps(unsigned size) { __rewarp_named_barrier(16 + (1024 + threadRank()) / size, size); }

}  // namespace __rewarp

namespace cooperative_groups {

/// Any group, where the type does not say which.
class thread_group {
 public:
  __device__ unsigned thread_rank() const { return rank_; }
  __device__ unsigned num_threads() const { return size_; }
  __device__ unsigned size() const { return size_; }
  __device__ void sync() const {
    switch (extent_) {
      case Extent::Lanes: return __syncwarp(mask_);
      case Extent::Warps: return __rewarp::syncWarps(size_);
      case Extent::Block: return __syncthreads();
      case Extent::Grid: return __rewarp_grid_barrier();
    }
  }

 protected:
  enum class Extent { Lanes, Warps, Block, Grid };

  __device__ thread_group(Extent extent, unsigned rank, unsigned size, unsigned mask = 0)
      : extent_(extent), rank_(rank), size_(size), mask_(mask) {}

  Extent extent_;
  unsigned rank_, size_, mask_;

  friend class coalesced_group;
};

class thread_block : public thread_group {
 public:
  struct arrival_token {};

  __device__ thread_block() : thread_group(Extent::Block, thread_rank(), size()) {}

  __device__ static unsigned thread_rank() { return __rewarp::threadRank(); }
  __device__ static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  __device__ static unsigned size() { return num_threads(); }
  __device__ static void sync() { __syncthreads(); }
  // Every thread makes both calls, so the second can do the work of both.
  __device__ static arrival_token barrier_arrive() { return {}; }
  __device__ static void barrier_wait(arrival_token&&) { sync(); }
  __device__ static dim3 group_index() { return blockIdx; }
  __device__ static dim3 thread_index() { return threadIdx; }
  __device__ static dim3 dim_threads() { return blockDim; }
  __device__ static dim3 group_dim() { return blockDim; }
};

class grid_group : public thread_group {
 public:
  struct arrival_token {};

  __device__ grid_group() : thread_group(Extent::Grid, thread_rank(), size()) {}

  /// Any launch may sync its grid.
  __device__ static bool is_valid() { return true; }
  __device__ static unsigned long long block_rank() {
    return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  __device__ static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  __device__ static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  __device__ static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  __device__ static unsigned long long size() { return num_threads(); }
  __device__ static void sync() { __rewarp_grid_barrier(); }
  __device__ static arrival_token barrier_arrive() { return {}; }
  __device__ static void barrier_wait(arrival_token&&) { sync(); }
  __device__ static dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }
  __device__ static dim3 dim_threads() {
    return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
  }
  __device__ static dim3 block_index() { return blockIdx; }
  __device__ static dim3 dim_blocks() { return gridDim; }
  __device__ static dim3 group_dim() { return gridDim; }
};

/// Any lanes of one warp, ranked in order.
class coalesced_group : public thread_group {
 public:
  __device__ explicit coalesced_group(unsigned mask, unsigned metaRank = 0, unsigned metaSize = 1)
      : thread_group(Extent::Lanes, __popc(mask & __rewarp::lanesBelow(__rewarp::lane())), __popc(mask), mask),
        metaRank_(metaRank),
        metaSize_(metaSize) {}

  __device__ unsigned meta_group_rank() const { return metaRank_; }
  __device__ unsigned meta_group_size() const { return metaSize_; }
  __device__ void sync() const { __syncwarp(mask_); }

  template <class Value>
  __device__ Value shfl(Value value, unsigned rank) const {
    unsigned source = __rewarp::nthSetBit(mask_, rank % size_);
    return __rewarp::shuffleObject(value, [&](auto word) { return __shfl_sync(mask_, word, source); });
  }
  template <class Value>
  __device__ Value shfl_up(Value value, unsigned distance) const {
    return shfl(value, distance <= rank_ ? rank_ - distance : rank_);
  }
  template <class Value>
  __device__ Value shfl_down(Value value, unsigned distance) const {
    return shfl(value, distance < size_ - rank_ ? rank_ + distance : rank_);
  }

  __device__ int any(int predicate) const { return __any_sync(mask_, predicate); }
  __device__ int all(int predicate) const { return __all_sync(mask_, predicate); }
  __device__ unsigned ballot(int predicate) const { return ranksOf(__ballot_sync(mask_, predicate)); }
  template <class Value>
  __device__ unsigned match_any(Value value) const {
    return ranksOf(__match_any_sync(mask_, value));
  }
  template <class Value>
  __device__ unsigned match_all(Value value, int& same) const {
    return ranksOf(__match_all_sync(mask_, value, &same));
  }

  /// The members that give the same label as this one. The groups are ranked by their first lanes.
  __device__ coalesced_group __labelled(unsigned long long label) const {
    unsigned peers = __match_any_sync(mask_, label), first = __rewarp_ctz(peers);
    unsigned firsts = __ballot_sync(mask_, __rewarp::lane() == first);
    return coalesced_group(peers, __popc(firsts & __rewarp::lanesBelow(first)), __popc(firsts));
  }

  /// The members that are on the same side as this one.
  __device__ coalesced_group __sided(bool side) const {
    unsigned chosen = __ballot_sync(mask_, side), others = __ballot_sync(mask_, !side);
    bool splits = (chosen != 0) & (others != 0);
    return coalesced_group(side ? chosen : others, splits & side, 1 + splits);
  }

  /// This thread's run of `size` consecutive members of `parent`.
  __device__ static coalesced_group __tile(const thread_group& parent, unsigned size) {
    unsigned mask = parent.mask_, rank = parent.rank_, count = parent.size_;
    if (parent.extent_ != Extent::Lanes) {
      rank = __rewarp::lane();
      count = min(parent.size_ - (parent.rank_ - rank), warpSize);
      mask = __rewarp::lanesBelow(count);
    }
    unsigned first = rank - rank % size, last = min(first + size, count) - 1;
    mask &= ~__rewarp::lanesBelow(__rewarp::nthSetBit(mask, first)) &
            __rewarp::lanesBelow(__rewarp::nthSetBit(mask, last) + 1);
    return coalesced_group(mask, parent.rank_ / size, (parent.size_ + size - 1) / size);
  }

 protected:
  __device__ coalesced_group(unsigned mask, unsigned rank, unsigned size, unsigned metaRank, unsigned metaSize)
      : thread_group(Extent::Lanes, rank, size, mask), metaRank_(metaRank), metaSize_(metaSize) {}

 private:
  __device__ unsigned ranksOf(unsigned lanes) const {
    unsigned ranks = 0;
    for (int lane = warpSize - 1; lane >= 0; --lane)
      ranks = mask_ >> lane & 1 ? ranks << 1 | (lanes >> lane & 1) : ranks;
    return ranks;
  }

  unsigned metaRank_, metaSize_;
};

}  // namespace cooperative_groups
