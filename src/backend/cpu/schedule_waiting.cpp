#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "backend/cpu/schedule.h"

namespace rewarp::cpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint32_t kSpinsPerRest = 32;
constexpr uint64_t kGrowth = 4;
/// With more blocks than cores, each waiting block sleeps this long for every block that shares its core, which leaves
/// most of the time to those that work. Yielding would share it equally.
constexpr std::chrono::microseconds kSleepPerNeighbour{20};

/// Starts blocks, and watches for the moment when none that runs can go on. Time is cut into rounds: a round starts
/// when a block starts or ends, and is a stall once it has lasted a while and every running block has waited in it.
class Residency {
 public:
  Residency(Execution& execution, uint32_t cores, const ResidencyLimits& limits)
      : execution_(execution), cores_(cores), limits_(limits) {}

  /// An extra thread runs one block, so that a passing stall does not crowd the cores for the rest of the launch.
  void work(bool extra) {
    Resident resident(*this, extra);
    execution_.work(resident);
  }

  /// An extra thread may start others before it ends.
  void joinExtraThreads() {
    std::unique_lock lock(mutex_);
    while (!extras_.empty()) {
      std::vector<std::unique_ptr<Thread>> joining = std::exchange(extras_, {});
      lock.unlock();
      joining.clear();
      lock.lock();
    }
  }

 private:
  class Resident final : public Execution::Source {
   public:
    Resident(Residency& residency, bool extra) : residency_(residency), extra_(extra) {}

    Execution::Blocks next() override {
      running_ = residency_.exchangeBlock(extra_, running_.count != 0);
      return running_;
    }

    void backOff() override {
      if (++spins_ % kSpinsPerRest != 0) return relax();
      const uint64_t neighbours = residency_.noteWaiting(lastRound_);
      if (neighbours == 0) return std::this_thread::yield();
      std::this_thread::sleep_for(kSleepPerNeighbour * neighbours);
    }

   private:
    Residency& residency_;
    const bool extra_;
    Execution::Blocks running_;
    uint32_t spins_ = 0;
    uint64_t lastRound_ = 0;
  };

  Execution::Blocks exchangeBlock(bool extra, bool finishedOne) {
    const std::scoped_lock lock(mutex_);
    if (finishedOne) --running_;
    if (extra && !finishedOne) --arriving_;
    const uint64_t count = room() > 0 && !(extra && finishedOne) ? 1 : 0;
    running_ += count;
    startRound();
    lastChange_ = roundStart_;
    return {std::exchange(started_, started_ + count), count};
  }

  /// Returns how many other blocks share the caller's core.
  uint64_t noteWaiting(uint64_t& lastRound) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(lastRound, round_) != round_) ++waiting_;
    if (waiting_ == running_ && arriving_ == 0 && Clock::now() - roundStart_ >= limits_.patience) {
      relieveStall();
      startRound();
    }
    return (running_ - 1) / cores_;
  }

  /// How many more blocks may start now.
  uint64_t room() const { return std::min(execution_.blockCount() - started_, limits_.blocks - running_ - arriving_); }

  void startRound() {
    ++round_;
    waiting_ = 0;
    roundStart_ = Clock::now();
  }

  void relieveStall() {
    // With every block started, a stall cannot be told from a long kernel that often meets at a barrier.
    const uint64_t unstarted = execution_.blockCount() - started_;
    if (unstarted == 0 || execution_.failed()) return;
    std::erase_if(extras_, [](const auto& thread) { return thread->hasEnded(); });
    for (uint64_t count = std::min(running_ * (kGrowth - 1), room()); count > 0; --count) {
      std::unique_ptr<Thread> thread = Thread::start([this] { work(true); });
      if (!thread) break;
      extras_.push_back(std::move(thread));
      ++arriving_;
    }
    if (arriving_ > 0 || Clock::now() - lastChange_ < limits_.deadlock) return;
    execution_.fail(Diagnostic{
        .code = "deadlock",
        .message = fmt::format("all {} running blocks are waiting, and there is no room to start the other {}",
                               running_, unstarted),
        .suggestedFix = "a block may wait only for one that is resident with it or has a lower index: "
                        "launch fewer blocks, or split the kernel"});
  }

  Execution& execution_;
  const uint32_t cores_;
  const ResidencyLimits limits_;
  std::mutex mutex_;
  uint64_t started_ = 0;
  uint64_t running_ = 0;
  uint64_t arriving_ = 0;  ///< Extra threads that have yet to take their block.
  uint64_t round_ = 0;
  uint64_t waiting_ = 0;
  Clock::time_point roundStart_;
  Clock::time_point lastChange_;
  std::vector<std::unique_ptr<Thread>> extras_;
};

}  // namespace

void runWaitingBlocks(Execution& execution, WorkerPool& pool, const ResidencyLimits& limits) {
  Residency residency(execution, pool.threads(), limits);
  pool.share(execution.blockCount() - 1, [&] { residency.work(false); });
  residency.joinExtraThreads();
}

}  // namespace rewarp::cpu
