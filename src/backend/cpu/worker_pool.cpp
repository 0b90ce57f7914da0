#include "backend/cpu/worker_pool.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "backend/cpu/host.h"

namespace rewarp::cpu {
namespace {

/// Long enough to bridge the gap between two launches, and shorter than a sleeper takes to wake. On a loaded machine, a
/// longer spin takes the core from the thread that it waits for.
constexpr std::chrono::microseconds kSpin{20};

template <typename Condition>
void spinBriefly(const Condition& done) {
  const auto end = std::chrono::steady_clock::now() + kSpin;
  while (!done() && std::chrono::steady_clock::now() < end) relax();
}

/// Never destroyed: other threads may be launching while the process exits, and after a fork its threads do not exist.
std::atomic<WorkerPool*> sharedPool = nullptr;
std::atomic<const WorkerPool::Framework*> theFramework = nullptr;

/// The whole team meets, as libgomp ends the threads that a smaller one leaves out.
void shareWithOpenMp(const WorkerPool::Framework& framework, uint64_t threads, const std::function<void()>& work) {
  struct Team {
    const std::function<void()>& work;
    std::atomic<int64_t> seats;
  } team{work, static_cast<int64_t>(threads)};
  const auto join = [](void* context) {
    if (Team& joined = *static_cast<Team*>(context); joined.seats-- > 0) joined.work();
  };
  framework.parallel(join, &team, 0, 0);
}

}  // namespace

WorkerPool::~WorkerPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_all();
  workers_.clear();
}

WorkerPool& WorkerPool::shared() {
  WorkerPool* pool = sharedPool;
  if (pool != nullptr) return *pool;
  [[maybe_unused]] static const int kRegistered = pthread_atfork(nullptr, nullptr, [] { sharedPool = nullptr; });
  auto fresh = std::make_unique<WorkerPool>(usableThreads());
  return sharedPool.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
}

void WorkerPool::yieldTo(Framework framework) {
  static const Framework kKept = framework;
  theFramework = &kKept;
}

uint32_t WorkerPool::threads() const {
  const Framework* framework = theFramework;
  return framework != nullptr ? std::clamp<uint32_t>(framework->threads(), 1, threads_) : threads_;
}

void WorkerPool::share(uint64_t helpers, const std::function<void()>& work) {
  helpers = std::min<uint64_t>(helpers, threads() - 1);
  if (helpers == 0) return work();
  const Framework* framework = theFramework;
  if (framework != nullptr && framework->parallel != nullptr) return shareWithOpenMp(*framework, helpers + 1, work);

  Job job{&work, helpers};
  std::unique_lock lock(mutex_);
  startWorkers(helpers);
  keepWorkersOffThisCore();
  jobs_.push_back(&job);
  hasJobs_ = true;
  lock.unlock();
  if (helpers == threads_ - 1) {
    posted_.notify_all();
  } else {
    for (uint64_t i = 0; i < helpers; ++i) posted_.notify_one();
  }

  work();

  const auto alone = [&] { return job.helping == 0; };
  spinBriefly(alone);
  lock.lock();
  std::erase(jobs_, &job);
  hasJobs_ = !jobs_.empty();
  finished_.wait(lock, alone);
}

void WorkerPool::startWorkers(uint64_t count) {
  while (workers_.size() < count) {
    std::unique_ptr<Thread> worker = Thread::start([this] { serve(); });
    if (!worker) return;  // The work still gets done, by fewer threads.
    workers_.push_back(std::move(worker));
    avoidedCore_ = -1;
  }
}

/// In a virtual machine, Linux often wakes a worker on its waker's core, where it waits out the launch while another
/// core idles.
void WorkerPool::keepWorkersOffThisCore() {
  const int core = sched_getcpu();
  if (core < 0 || std::exchange(avoidedCore_, core) == core) return;
  for (const std::unique_ptr<Thread>& worker : workers_) worker->avoidCore(core);
}

void WorkerPool::serve() {
  while (Job* job = takeSeat()) {
    (*job->work)();
    const std::scoped_lock lock(mutex_);
    if (--job->helping == 0) finished_.notify_all();
  }
}

WorkerPool::Job* WorkerPool::takeSeat() {
  spinBriefly([&] { return hasJobs_.load(); });
  std::unique_lock lock(mutex_);
  posted_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
  if (stopping_) return nullptr;
  Job* job = jobs_.front();
  ++job->helping;
  if (--job->openSeats == 0) jobs_.erase(jobs_.begin());
  hasJobs_ = !jobs_.empty();
  return job;
}

}  // namespace rewarp::cpu
