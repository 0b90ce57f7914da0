#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "interpreter/code.h"
#include "interpreter/lanes.h"
#include "interpreter/vector_clock.h"

namespace rewarp::interpreter {

/// One access by one thread.
struct Event {
  uint32_t block = 0;  ///< Blocks are numbered from 1 as they start; 0 means no event.
  uint32_t time = 0;   ///< On that block's clock, which ticks whenever some of its threads synchronise.
  uint32_t site : kSiteBits = 0;
  uint32_t thread : 32 - kSiteBits = 0;

  explicit operator bool() const { return block != 0; }
};

/// What has been made known to whoever polls each address.
using Flags = std::unordered_map<uint64_t, VectorClock>;

/// Why an earlier event happens before a thread's next one.
enum class Ordered : uint8_t { No, Directly, ByFlag };

/// The happens-before relation, as one block's threads see it. Barriers and warp syncs are plain times, so only
/// kernels with fences pay for vector clocks.
class Ordering {
 public:
  void start(uint32_t block, uint32_t threads);

  Event now(uint32_t thread, Site site) const { return {block_, now_, site, thread}; }
  Ordered orders(const Event& earlier, bool wasRead, uint32_t thread) const;

  uint32_t time() const { return now_; }

  void barrier();
  /// Every block sets its clock to `time`, which is later than any of them has been.
  void gridBarrier(uint32_t time);
  /// What a warp has done or seen before it arrives at a named barrier is passed on to `waiting`, a bit for each warp.
  void arrive(uint32_t warp, uint32_t barrier);
  void release(uint32_t barrier, uint32_t waiting);
  /// A shuffle or a vote does not order memory. But its lanes do wait for each other, so a value that one has read
  /// before it cannot be one that another writes after it.
  void meet(uint32_t warp, Lanes lanes, bool ordersMemory);
  /// What `thread` has done or seen so far will be passed on by its later signals.
  void fence(uint32_t thread, ir::Scope scope);

  /// `device` is null where the address, or the access, does not reach other blocks.
  /// Returns whether anything was passed on to them.
  bool signal(uint32_t thread, uint64_t address, Flags* device);
  void poll(uint32_t thread, uint64_t address, const Flags* device);

 private:
  /// For each two lanes of a warp, the time before which one knows of all that the other did.
  class WarpClock {
   public:
    uint32_t known(uint32_t lane, uint32_t other) const;
    void join(Lanes lanes, uint32_t time);

   private:
    uint32_t all_ = 0;
    std::vector<std::array<uint32_t, kWarpSize>> pairs_;  ///< Empty until part of the warp synchronises.
  };

  struct Warp {
    WarpClock synchronised;
    WarpClock met;
    VectorClock heard;  ///< Of other warps, through named barriers.
  };

  struct Knowledge {
    VectorClock acquired;
    VectorClock fencedForBlock;
    VectorClock fencedForDevice;

    void join(const Knowledge& other);
  };

  struct Arrivals {
    VectorClock warps;
    Knowledge knowledge;
  };

  Knowledge& knowledgeOf(uint32_t thread);

  uint32_t block_ = 0;
  uint32_t now_ = 0;
  uint32_t lastBarrier_ = 0;
  uint32_t lastGridBarrier_ = 0;
  std::vector<Warp> warps_;
  std::vector<Knowledge> knowledge_;  ///< By thread; empty until one has any.
  bool knowledgeDiffers_ = false;
  Flags flags_;
  std::unordered_map<uint32_t, Arrivals> arrivals_;  ///< By named barrier.
};

}  // namespace rewarp::interpreter
