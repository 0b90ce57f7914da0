#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/cpu/thread.h"

namespace rewarp::cpu {

/// Threads that help whoever asks, and sleep otherwise. They start when they are first needed.
class WorkerPool {
 public:
  /// `threads` counts the caller.
  explicit WorkerPool(uint32_t threads) : threads_(threads) {}
  ~WorkerPool();

  /// The process's pool, of usableThreads(). The child of a fork gets a new one.
  static WorkerPool& shared();

  /// Another library's say over the process's threads.
  struct Framework {
    int (*threads)() = nullptr;
    /// OpenMP's GOMP_parallel, or null.
    void (*parallel)(void (*work)(void*), void* context, unsigned threads, unsigned flags) = nullptr;
  };

  /// Keeps every pool to that library's number of threads, and has OpenMP's help in the place of its own: those spin
  /// for milliseconds after each parallel region, on the cores that a worker would need. Only the first call counts.
  static void yieldTo(Framework framework);

  uint32_t threads() const;

  /// Calls `work` on this thread, and on up to `helpers` others that become free before that call returns, then waits
  /// for them. `work` must not throw. Any number of threads may do this at once.
  void share(uint64_t helpers, const std::function<void()>& work);

 private:
  struct Job {
    const std::function<void()>* work;
    uint64_t openSeats;
    std::atomic<uint32_t> helping = 0;
  };

  void startWorkers(uint64_t count);
  void keepWorkersOffThisCore();
  void serve();
  Job* takeSeat();

  const uint32_t threads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::vector<Job*> jobs_;  ///< Those with open seats, oldest first.
  std::atomic<bool> hasJobs_ = false;
  bool stopping_ = false;
  int avoidedCore_ = -1;
  std::vector<std::unique_ptr<Thread>> workers_;
};

}  // namespace rewarp::cpu
