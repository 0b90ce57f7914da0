#include "interpreter/scheduler.h"

#include <algorithm>
#include <chrono>
#include <list>
#include <unordered_set>

#include "interpreter/rendezvous.h"
#include "support/rounding.h"

namespace rewarp::interpreter {
namespace {

/// The operations in a thread's turn.
constexpr int32_t kQuantum = 1 << 14;
constexpr uint64_t kCheckpointInterval = 1 << 20;
/// How many more operations may show that an uninitialised read was a race.
constexpr uint64_t kSuspectGrace = 1 << 24;
/// After this many rounds with polls, threads are taken to be spinning even though their state does not repeat.
constexpr uint32_t kPatience = 256;
/// What an A100 holds at once.
constexpr uint64_t kMaxResidentBlocks = 108 * 32;
constexpr uint64_t kMaxResidentThreads = 108 * 2048;

bool isPaused(const Thread& thread) { return thread.state == State::Preempted || thread.state == State::Polling; }

/// Runs one block at a time, and more only when those that are running wait for others. In each round, every thread
/// of every resident block has a turn. A block at a grid barrier is parked, and the next one takes its place.
class Scheduler {
 public:
  Scheduler(Run& run, Executor& executor) : run_(run), executor_(executor), rendezvous_(run, executor) {}

  void runAll() {
    for (admit(); !resident_.empty(); admit()) {
      const size_t residentBefore = resident_.size();
      const Activity before = run_.activity;
      for (auto next = resident_.begin(); next != resident_.end();) {
        const auto current = next++;
        runRound(*current);
        if (current->block.liveThreads == 0 || current->block.waitsForGrid) setAside(current);
      }
      if (resident_.size() == residentBefore) {
        watchForSpinning(before);
      } else {
        watch_ = {};
      }
    }
  }

  uint64_t finished() const { return finished_; }

 private:
  struct Resident {
    Block block;
    uint32_t shuffle = 0;
  };

  /// What has happened since a block last finished or was parked.
  struct Watch {
    uint32_t pollingRounds = 0;
    bool memoryChanged = false;
    std::unordered_set<uint64_t> states;  ///< Samples, since memory last changed.
    uint64_t work = 0;                    ///< Since the last sample; so is `polled`.
    bool polled = false;
  };

  void admit() {
    while (resident_.size() < width_ && seatsTaken() < seats() && started_ < run_.blocks.size()) {
      if (spare_.empty()) spare_.emplace_back().block.seat = seatsTaken();
      resident_.splice(resident_.end(), spare_, spare_.begin());
      resident_.back().shuffle = run_.blocks.shuffleFor(started_);
      start(resident_.back().block);
    }
    if (resident_.empty() && !parked_.empty()) completeGridBarrier();
  }

  uint64_t seats() const { return std::min(kMaxResidentBlocks, kMaxResidentThreads / run_.launch.block.count()); }
  uint64_t seatsTaken() const { return resident_.size() + parked_.size(); }

  void setAside(std::list<Resident>::iterator resident) {
    const Block& block = resident->block;
    latestTime_ = std::max(latestTime_, block.ordering.time());
    if (block.waitsForGrid) {
      if (run_.blocks.isPartial()) throw Halt{Outcome::NeedsAllBlocks};
      return parked_.splice(parked_.end(), resident_, resident);
    }
    lastFinished_ = block.index;
    ++finished_;
    spare_.splice(spare_.begin(), resident_, resident);
  }

  void completeGridBarrier() {
    Block& block = parked_.front().block;
    const Step step = stepOf(block, *std::ranges::find(block.threads, State::AtBarrier, &Thread::state));
    if (started_ < run_.blocks.size()) run_.faults.fail(Fault::Deadlock, run_.wording.oversizedGrid(step, seats()));
    if (finished_ != 0) {
      run_.faults.report(Fault::DivergentBarrier, step.thread.site,
                         [&] { return run_.wording.absentBlock(step, lastFinished_); });
    }
    for (Resident& resident : parked_) rendezvous_.passGridBarrier(resident.block, latestTime_ + 1);
    resident_.swap(parked_);
  }

  void start(Block& block) {
    const uint32_t threads = run_.launch.block.count();
    block.index = run_.blocks[started_++];
    block.position = positionOf(block.index, run_.launch.grid);
    block.liveThreads = threads;
    block.threads.resize(roundUp(threads, kWarpSize));
    for (uint32_t index = 0; index < block.threads.size(); ++index) {
      block.threads[index] = {.state = index < threads ? State::Preempted : State::Exited, .index = index};
    }
    block.iterations.resize(threads * run_.code.loopDepth);
    block.variables = run_.memory.createVariables();
    block.ordering.start(started_, threads);
    block.arrivals = {};
    block.hasCompeted = false;
    executor_.start(block);
  }

  void runRound(Resident& resident) {
    Block& block = resident.block;
    for (Thread& thread : block.threads) {
      if (isPaused(thread)) thread.state = State::Ready;
      thread.fuel = kQuantum;
    }
    do {
      for (uint32_t i = 0; i < block.warpCount(); ++i) {
        runWarp(block, block.warp((i + resident.shuffle / kWarpSize) % block.warpCount()), resident.shuffle);
      }
    } while (rendezvous_.releaseBlock(block));
  }

  void runWarp(Block& block, Warp warp, uint32_t shuffle) {
    do {
      for (uint32_t i = 0; i < kWarpSize; ++i) {
        Thread& thread = warp[(i ^ shuffle) % kWarpSize];
        if (thread.state != State::Ready) continue;
        if (run_.activity.operations >= nextCheckpoint_) checkpoint(stepOf(block, thread));
        executor_.run(block, thread);
      }
    } while (rendezvous_.releaseWarp(block, warp));
  }

  void checkpoint(const Step& step) {
    const Options& options = run_.options;
    const uint64_t operations = run_.activity.operations;
    const uint64_t budget = options.operationBudget.value_or(UINT64_MAX);
    if (operations >= budget) throw Halt{Outcome::BudgetExpired};
    if (!run_.faults.hasSuspect()) lastUnsuspected_ = operations;
    if (operations - lastUnsuspected_ > kSuspectGrace) throw Halt{Outcome::Faulted};
    if (options.timeout && operations != 0 && std::chrono::steady_clock::now() - startTime_ > *options.timeout) {
      run_.faults.fail(Fault::Timeout, run_.wording.timeout(step, options.timeout->count(), finished_));
    }
    if (options.progress) options.progress({finished_, run_.blocks.size(), operations});
    nextCheckpoint_ = std::min(budget, operations + kCheckpointInterval);
  }

  void watchForSpinning(const Activity& before) {
    const bool polled = run_.activity.polls != before.polls;
    const bool changed = run_.activity.changes != before.changes;
    watch_.polled |= polled;
    watch_.memoryChanged |= changed;
    if (changed) {
      watch_.states.clear();
      watch_.work = 0;
    } else if (stateRepeats(run_.activity.operations - before.operations)) {
      const bool widened = watch_.polled && widen();
      if (!abandonConvergence() && !widened) reportStandstill();
      watch_ = {};
    }
    if (polled && ++watch_.pollingRounds == kPatience) {
      if (!watch_.memoryChanged) abandonConvergence();
      widen();
      watch_ = {};
    }
  }

  /// A round is a function of the state alone, so a state that comes back will do so for ever. Samples are far enough
  /// apart that hashing costs no more than running.
  bool stateRepeats(uint64_t operations) {
    constexpr size_t kMaxSamples = 1 << 16;
    const uint64_t threads = resident_.size() * run_.launch.block.count();
    watch_.work += operations + threads;
    if (watch_.work < threads * run_.code.frameSize) return false;
    if (watch_.states.size() == kMaxSamples) watch_.states.clear();
    if (!watch_.states.insert(fingerprint()).second) return true;
    watch_.work = 0;
    watch_.polled = false;
    return false;
  }

  uint64_t fingerprint() {
    uint64_t hash = 0;
    for (const Resident& resident : resident_) {
      for (const uint32_t arrivals : resident.block.arrivals) hash = mixHash(hash, arrivals);
      for (const Thread& thread : resident.block.threads) {
        hash = mixHash(mixHash(hash, thread.site), static_cast<uint64_t>(thread.state));
        if (thread.state != State::Exited) hash = mixHash(hash, executor_.fingerprint(resident.block, thread));
      }
    }
    return hash;
  }

  bool abandonConvergence() {
    bool released = false;
    for (Resident& resident : resident_) released |= rendezvous_.abandonConvergence(resident.block);
    return released;
  }

  /// Makes room for more blocks, if there are any and a GPU would have it.
  bool widen() {
    if (started_ == run_.blocks.size() || width_ == seats()) return false;
    width_ = std::min(2 * width_, seats());
    return true;
  }

  [[noreturn]] void reportStandstill() {
    if (watch_.polled && run_.blocks.isPartial()) throw Halt{Outcome::NeedsAllBlocks};
    Block& block = resident_.front().block;
    const Step step = stepOf(block, *std::ranges::find_if(block.threads, isPaused));
    if (!watch_.polled) run_.faults.fail(Fault::Timeout, run_.wording.endlessLoop(step));
    run_.faults.fail(Fault::Deadlock, run_.wording.deadlock(step, run_.blocks.size() - started_));
  }

  Step stepOf(Block& block, Thread& thread) const { return {block, thread, run_.code[thread.site]}; }

  Run& run_;
  Executor& executor_;
  Rendezvous rendezvous_;
  std::list<Resident> resident_;
  std::list<Resident> parked_;
  std::list<Resident> spare_;
  uint64_t width_ = 1;  ///< How many blocks may be resident.
  uint64_t started_ = 0;
  uint64_t finished_ = 0;
  uint64_t lastFinished_ = 0;  ///< A block's index.
  uint32_t latestTime_ = 0;    ///< On the clock of any block that is parked or finished.
  Watch watch_;
  uint64_t nextCheckpoint_ = 0;
  uint64_t lastUnsuspected_ = 0;
  std::chrono::steady_clock::time_point startTime_ = std::chrono::steady_clock::now();
};

}  // namespace

Result schedule(Run& run, Executor& executor) {
  Result result;
  Scheduler scheduler(run, executor);
  try {
    scheduler.runAll();
  } catch (const Halt& halt) {
    result.outcome = halt.outcome;
  }
  result.operations = run.activity.operations;
  result.floatOperations = run.floatOperations;
  result.blocksFinished = scheduler.finished();
  run.faults.finish(result);
  run.memory.describeEffects(result, run.blocksCommunicate ? kOtherBlocks : 0);
  return result;
}

}  // namespace rewarp::interpreter
