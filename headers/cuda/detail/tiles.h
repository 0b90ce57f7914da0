// The cooperative groups whose size is a constant: aligned runs of lanes, and of warps.
#pragma once

#include "groups.h"

namespace __rewarp {

/// An aligned run of lanes, whose shuffles and votes need no search of the mask.
template <unsigned kSize>
class LaneTile : public cooperative_groups::coalesced_group {
 public:
  __device__ explicit LaneTile(const thread_group& parent)
      : coalesced_group(lanes(), thread_rank(), kSize, parent.thread_rank() / kSize,
                        (parent.size() + kSize - 1) / kSize) {}

  __device__ static unsigned thread_rank() { return threadRank() % kSize; }
  __device__ static constexpr unsigned num_threads() { return kSize; }
  __device__ static constexpr unsigned size() { return kSize; }

  template <class Value>
  __device__ Value shfl(Value value, unsigned rank) const {
    return shuffleObject(value, [=](auto word) { return __shfl_sync(lanes(), word, rank, kSize); });
  }
  template <class Value>
  __device__ Value shfl_up(Value value, unsigned distance) const {
    return shuffleObject(value, [=](auto word) { return __shfl_up_sync(lanes(), word, distance, kSize); });
  }
  template <class Value>
  __device__ Value shfl_down(Value value, unsigned distance) const {
    return shuffleObject(value, [=](auto word) { return __shfl_down_sync(lanes(), word, distance, kSize); });
  }
  template <class Value>
  __device__ Value shfl_xor(Value value, unsigned bits) const {
    return shuffleObject(value, [=](auto word) { return __shfl_xor_sync(lanes(), word, bits, kSize); });
  }

  __device__ unsigned ballot(int predicate) const { return __ballot_sync(lanes(), predicate) >> firstLane(); }

 private:
  __device__ static unsigned firstLane() { return kSize == warpSize ? 0 : lane() & -kSize; }
  __device__ static unsigned lanes() { return lanesBelow(kSize) << firstLane(); }
};

/// Where the warps of any tile leave a value for each other.
template <size_t kWords>
__device__ unsigned* wordsOfWarp(unsigned warp) {
  __shared__ unsigned words[32][kWords];
  return words[warp];
}

/// An aligned run of warps, which exchange values through shared memory.
template <unsigned kSize>
class WarpTile : public cooperative_groups::thread_group {
 public:
  __device__ explicit WarpTile(const thread_group& parent)
      : thread_group(Extent::Warps, thread_rank(), kSize),
        metaRank_(parent.thread_rank() / kSize),
        metaSize_((parent.size() + kSize - 1) / kSize) {}

  __device__ static unsigned thread_rank() { return threadRank() % kSize; }
  __device__ static constexpr unsigned num_threads() { return kSize; }
  __device__ static constexpr unsigned size() { return kSize; }
  __device__ unsigned meta_group_rank() const { return metaRank_; }
  __device__ unsigned meta_group_size() const { return metaSize_; }
  __device__ static void sync() { syncWarps(kSize); }

  /// Every thread must give the same rank.
  template <class Value>
  __device__ static Value shfl(Value value, unsigned rank) {
    return __fold(value, thread_rank() == rank % kSize, rank % kSize / warpSize, 1, [](Value, Value b) { return b; });
  }
  __device__ static int any(int predicate) {
    return __fold(__any_sync(~0u, predicate), lane() == 0, 0, kSize / warpSize, [](int a, int b) { return a | b; });
  }
  __device__ static int all(int predicate) { return !any(!predicate); }

  /// Combines what `count` of the tile's warps, from `first` on, each give through the one lane that `speaks`.
  /// With none, the result is `value`.
  template <class Value, class Combine>
  __device__ static Value __fold(Value value, bool speaks, unsigned first, unsigned count, Combine combine) {
    const auto wordsOf = [](unsigned warp) {
      return wordsOfWarp<(sizeof(Value) + 3) / 4>(threadRank() / kSize * (kSize / warpSize) + warp);
    };
    if (speaks) memcpy(wordsOf(thread_rank() / warpSize), &value, sizeof(Value));
    sync();
    for (unsigned i = 0; i < count; ++i) {
      Value next = value;
      memcpy(&next, wordsOf(first + i), sizeof(Value));
      value = i == 0 ? next : Value(combine(value, next));
    }
    sync();
    return value;
  }

 private:
  unsigned metaRank_, metaSize_;
};

template <unsigned kSize>
using Tile = std::conditional_t<(kSize > warpSize), WarpTile<kSize>, LaneTile<kSize>>;

}  // namespace __rewarp

namespace cooperative_groups {

template <unsigned kSize, class Parent = void>
class thread_block_tile;

template <unsigned kSize>
class thread_block_tile<kSize, void> : public __rewarp::Tile<kSize> {
  static_assert(kSize != 0 && (kSize & (kSize - 1)) == 0 && kSize <= 1024,
                "the size of a tile must be a power of two, up to 1024");

 public:
  __device__ explicit thread_block_tile(const thread_group& parent) : __rewarp::Tile<kSize>(parent) {}
};

template <unsigned kSize, class Parent>
class thread_block_tile : public thread_block_tile<kSize> {
 public:
  __device__ explicit thread_block_tile(const Parent& parent)
      : thread_block_tile<kSize>(static_cast<const thread_group&>(parent)) {}
};

/// Tiles have shared memory of their own, as they do from sm_80 on.
template <unsigned kMostThreads = 1024>
struct block_tile_memory {};

}  // namespace cooperative_groups
