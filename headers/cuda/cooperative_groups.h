// Cooperative groups: the grid, the block, and tiles and other subsets of a warp.
#pragma once

// Programs count on these, which NVIDIA's header brings too.
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "cuda_runtime.h"

#ifdef __CUDA__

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

}  // namespace __rewarp

namespace cooperative_groups {

/// A block, or some lanes of a warp, where the type does not say which.
class thread_group {
 public:
  __device__ unsigned thread_rank() const { return rank_; }
  __device__ unsigned num_threads() const { return size_; }
  __device__ unsigned size() const { return size_; }
  __device__ void sync() const { mask_ == kWholeBlock ? __syncthreads() : __syncwarp(mask_); }

 protected:
  static constexpr unsigned kWholeBlock = 0;

  __device__ thread_group(unsigned mask, unsigned rank, unsigned size) : mask_(mask), rank_(rank), size_(size) {}

  unsigned mask_, rank_, size_;

  friend class coalesced_group;
};

class thread_block : public thread_group {
 public:
  __device__ thread_block() : thread_group(kWholeBlock, thread_rank(), size()) {}

  __device__ static unsigned thread_rank() { return __rewarp::threadRank(); }
  __device__ static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  __device__ static unsigned size() { return num_threads(); }
  __device__ static void sync() { __syncthreads(); }
  __device__ static dim3 group_index() { return blockIdx; }
  __device__ static dim3 thread_index() { return threadIdx; }
  __device__ static dim3 dim_threads() { return blockDim; }
  __device__ static dim3 group_dim() { return blockDim; }
};

class grid_group {
 public:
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
  __device__ static dim3 block_index() { return blockIdx; }
  __device__ static dim3 dim_blocks() { return gridDim; }
  __device__ static dim3 group_dim() { return gridDim; }
};

/// Any lanes of one warp, ranked in order.
class coalesced_group : public thread_group {
 public:
  __device__ explicit coalesced_group(unsigned mask, unsigned metaRank = 0, unsigned metaSize = 1)
      : thread_group(mask, __popc(mask & __rewarp::lanesBelow(__rewarp::lane())), __popc(mask)),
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

  /// The members that give the same label as this one.
  template <class Label>
  __device__ coalesced_group __labelled(Label label) const {
    return coalesced_group(__match_any_sync(mask_, label));
  }

  /// This thread's run of `size` consecutive members of `parent`.
  __device__ static coalesced_group __tile(const thread_group& parent, unsigned size) {
    unsigned mask = parent.mask_, rank = parent.rank_, count = parent.size_;
    if (mask == kWholeBlock) {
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
      : thread_group(mask, rank, size), metaRank_(metaRank), metaSize_(metaSize) {}

 private:
  __device__ unsigned ranksOf(unsigned lanes) const {
    unsigned ranks = 0;
    for (int lane = warpSize - 1; lane >= 0; --lane)
      ranks = mask_ >> lane & 1 ? ranks << 1 | (lanes >> lane & 1) : ranks;
    return ranks;
  }

  unsigned metaRank_, metaSize_;
};

template <unsigned kSize, class Parent = void>
class thread_block_tile;

/// An aligned run of lanes, whose shuffles and votes need no search of the mask.
template <unsigned kSize>
class thread_block_tile<kSize, void> : public coalesced_group {
  static_assert(kSize != 0 && (kSize & (kSize - 1)) == 0, "the size of a tile must be a power of two");

 public:
  __device__ explicit thread_block_tile(const thread_group& parent)
      : coalesced_group(lanes(), thread_rank(), kSize, parent.thread_rank() / kSize,
                        (parent.size() + kSize - 1) / kSize) {
    if (kSize > warpSize) __rewarp_unsupported("tile larger than a warp");
  }

  __device__ static unsigned thread_rank() { return __rewarp::threadRank() % kSize; }
  __device__ static constexpr unsigned num_threads() { return kSize; }
  __device__ static constexpr unsigned size() { return kSize; }

  template <class Value>
  __device__ Value shfl(Value value, unsigned rank) const {
    return __rewarp::shuffleObject(value, [=](auto word) { return __shfl_sync(lanes(), word, rank, kSize); });
  }
  template <class Value>
  __device__ Value shfl_up(Value value, unsigned distance) const {
    return __rewarp::shuffleObject(value, [=](auto word) { return __shfl_up_sync(lanes(), word, distance, kSize); });
  }
  template <class Value>
  __device__ Value shfl_down(Value value, unsigned distance) const {
    return __rewarp::shuffleObject(value, [=](auto word) { return __shfl_down_sync(lanes(), word, distance, kSize); });
  }
  template <class Value>
  __device__ Value shfl_xor(Value value, unsigned bits) const {
    return __rewarp::shuffleObject(value, [=](auto word) { return __shfl_xor_sync(lanes(), word, bits, kSize); });
  }

  __device__ unsigned ballot(int predicate) const { return __ballot_sync(lanes(), predicate) >> firstLane(); }

 private:
  __device__ static unsigned firstLane() { return kSize >= warpSize ? 0 : __rewarp::lane() & -kSize; }
  __device__ static unsigned lanes() { return __rewarp::lanesBelow(min(kSize, warpSize)) << firstLane(); }
};

template <unsigned kSize, class Parent>
class thread_block_tile : public thread_block_tile<kSize> {
 public:
  __device__ explicit thread_block_tile(const Parent& parent)
      : thread_block_tile<kSize>(static_cast<const thread_group&>(parent)) {}
};

__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block this_thread_block() { return {}; }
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
  return parent.__labelled(side);
}

template <class Group>
__device__ void sync(const Group& group) {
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

}  // namespace cooperative_groups

#endif
