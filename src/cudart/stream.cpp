#include "cudart/stream.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <thread>
#include <utility>

#include "cudart/allocator.h"
#include "cudart/framework.h"
#include "cudart/state.h"

namespace rewarp::cudart {
namespace {

using Lock = std::unique_lock<std::mutex>;
using Points = std::vector<Stream::Point>;

/// A GPU's queue is finite too, and holds up a host that is this far ahead.
constexpr size_t kLongestQueue = 16384;

/// A GPU takes this much from pageable memory at once, and does not make the host wait for the stream.
constexpr size_t kLargestStaged = size_t{64} << 10;

thread_local bool isServing = false;

}  // namespace

/// What the streams share. Its functions need the state's lock.
class Scheduler {
 public:
  const std::shared_ptr<Stream> legacy = std::make_shared<Stream>(cudaStreamDefault, 0);
  std::vector<std::shared_ptr<Stream>> capturing;

  static bool isReached(const Stream::Point& point) { return !point.stream || point.stream->finished_ >= point.count; }

  /// The unfinished work that new work in `stream` would follow; with null, all of it.
  Points workBefore(const Stream* stream) const {
    Points points;
    for (const std::shared_ptr<Stream>& other : busy_) {
      if (stream == nullptr || stream == other.get() || areOrdered(*stream, *other)) {
        points.push_back({other, other->submitted_});
      }
    }
    return points;
  }

  Stream::Point submit(Lock& lock, Stream& stream, Work work, Points after) {
    if (stream.queue_.size() >= kLongestQueue) wait(lock, [&] { return stream.queue_.size() < kLongestQueue; });
    std::erase_if(after, isReached);
    std::ranges::move(workBefore(&stream), std::back_inserter(after));
    const bool runsHere = after.empty() && (!mayWait(work) || isInFramework());
    if (!runsHere && !stream.hasThread_) assignThread(stream);

    Stream::Point end{stream.shared_from_this(), ++stream.submitted_};
    if (stream.finished_ + 1 == end.count) busy_.push_back(end.stream);
    if (runsHere) {
      perform(lock, stream, std::move(work));
    } else {
      stream.queue_.push_back({std::move(work), std::move(after)});
      // A framework's own operators follow no stream.
      if (isInFramework()) waitFor(lock, {end});
    }
    return end;
  }

  void waitFor(Lock& lock, const Points& points) {
    wait(lock, [&] { return std::ranges::all_of(points, isReached); });
  }

  /// Fails with `status` after invalidating the captures of the streams that `conflicts`, if there are any.
  template <typename Conflicts>
  void forbidCaptures(Lock& lock, cudaError_t status, const Conflicts& conflicts) const {
    std::vector<std::shared_ptr<Capture>> captures;
    for (const std::shared_ptr<Stream>& stream : capturing) {
      if (conflicts(*stream)) captures.push_back(stream->capture_);
    }
    if (captures.empty()) return;
    lock.unlock();
    for (const std::shared_ptr<Capture>& capture : captures) capture->invalidate();
    fail(status);
  }

  /// For a use of `stream` that no capture takes.
  void forbidCapturesOf(Lock& lock, const Stream& stream) const {
    forbidCaptures(lock, cudaErrorStreamCaptureUnsupported, [&](const Stream& other) { return &other == &stream; });
    if (&stream != legacy.get()) return;
    forbidCaptures(lock, cudaErrorStreamCaptureImplicit,
                   [&](const Stream& other) { return areOrdered(stream, other); });
  }

  /// The child of a fork has none of its parent's threads, and their unfinished work stays the parent's.
  void forgetOtherThreads() {
    for (const std::shared_ptr<Stream>& stream : std::exchange(busy_, {})) {
      stream->finished_ = stream->submitted_;
      stream->hasThread_ = false;
      // Destroying work may take the lock.
      std::construct_at(&stream->queue_);
    }
    unserved_.clear();
    idleThreads_ = 0;
    std::construct_at(&progress_);
    std::construct_at(&posted_);
  }

 private:
  /// The legacy stream takes turns with every blocking stream.
  bool areOrdered(const Stream& a, const Stream& b) const {
    return (&a == legacy.get() || &b == legacy.get()) && ((a.flags | b.flags) & cudaStreamNonBlocking) == 0;
  }

  /// A host function that waited might wait for itself.
  template <typename Condition>
  void wait(Lock& lock, const Condition& done) {
    require(!isServing || done(), cudaErrorNotPermitted);
    progress_.wait(lock, done);
  }

  void perform(Lock& lock, Stream& stream, Work&& work) {
    lock.unlock();
    run(Work(std::move(work)));
    lock.lock();
    if (++stream.finished_ == stream.submitted_) {
      std::erase_if(busy_, [&](auto& busy) { return busy.get() == &stream; });
    }
    progress_.notify_all();
  }

  void assignThread(Stream& stream) {
    if (idleThreads_ == 0) {
      std::thread([this] { serve(); }).detach();
    } else {
      --idleThreads_;
    }
    stream.hasThread_ = true;
    unserved_.push_back(stream.shared_from_this());
    posted_.notify_one();
  }

  [[noreturn]] void serve() {
    isServing = true;
    for (Lock lock = lockState();; ++idleThreads_) {
      posted_.wait(lock, [&] { return !unserved_.empty(); });
      const std::shared_ptr<Stream> stream = std::move(unserved_.front());
      unserved_.pop_front();
      while (!stream->queue_.empty()) {
        Stream::Task task = std::move(stream->queue_.front());
        stream->queue_.pop_front();
        progress_.wait(lock, [&] { return std::ranges::all_of(task.after, isReached); });
        perform(lock, *stream, std::move(task.work));
      }
      stream->hasThread_ = false;
    }
  }

  std::vector<std::shared_ptr<Stream>> busy_;
  std::deque<std::shared_ptr<Stream>> unserved_;
  size_t idleThreads_ = 0;
  std::condition_variable progress_;
  std::condition_variable posted_;
};

namespace {

Scheduler scheduler;

[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { scheduler.forgetOtherThreads(); });

const OnReset kOnReset([] {
  while (!scheduler.capturing.empty()) std::shared_ptr(scheduler.capturing.back())->setCapture(nullptr);
});

/// What decides whether a copy makes the host wait.
enum class Residence : uint8_t {
  Pageable,  ///< The program may use it again as soon as a call that copies it has returned.
  Pinned,
  Both,
  Device,
};

Residence residenceOf(const Pitched& place) {
  const std::optional<Allocation> allocation = findAllocation(place.data);
  if (!allocation || !allocation->holds(place.data, 1)) return Residence::Pageable;
  if (allocation->isOnHost()) return Residence::Pinned;
  const bool isDeviceOnly = allocation->kind == MemoryKind::Device || allocation->kind == MemoryKind::Internal;
  return isDeviceOnly ? Residence::Device : Residence::Both;
}

Copy staged(Copy copy) {
  copy.staging = std::make_shared<std::byte[]>(copy.box.width);
  std::copy_n(copy.from.data, copy.box.width, copy.staging.get());
  copy.from.data = copy.staging.get();
  return copy;
}

}  // namespace

const std::shared_ptr<Stream>& Stream::legacy() { return scheduler.legacy; }

bool Stream::isLegacy() const { return this == scheduler.legacy.get(); }

Stream::Point Stream::submit(Work work, std::vector<Point> after) {
  Lock lock = lockState();
  if (const std::shared_ptr<Capture> capture = capture_) {
    lock.unlock();
    capture->add(std::move(work));
    return {};
  }
  scheduler.forbidCapturesOf(lock, *this);
  return scheduler.submit(lock, *this, std::move(work), std::move(after));
}

void Stream::copy(const Copy& copy, bool async) {
  if (copy.box.empty()) return;
  using enum Residence;
  const Residence to = residenceOf(copy.to);
  const Residence from = residenceOf(copy.from);
  const bool isSmall = copy.box.width <= kLargestStaged && copy.box.height == 1 && copy.box.depth == 1;
  if (async && isSmall && from == Pageable && (to == Device || to == Both) && !capture()) {
    submit(staged(copy));
    return;
  }
  const Point end = submit(copy);
  const bool waits =
      async ? to == Pageable || from == Pageable || (to == Pinned && from == Pinned) : to != Device || from != Device;
  if (waits && end.stream) waitFor(end);
}

void Stream::synchronize() {
  Lock lock = lockState();
  scheduler.forbidCapturesOf(lock, *this);
  scheduler.waitFor(lock, scheduler.workBefore(this));
  lock.unlock();
  revealFault();
}

bool Stream::isIdle() {
  Lock lock = lockState();
  scheduler.forbidCapturesOf(lock, *this);
  const bool idle = finished_ == submitted_ && (!isLegacy() || scheduler.workBefore(this).empty());
  lock.unlock();
  revealFault();
  return idle;
}

std::shared_ptr<Capture> Stream::capture() const {
  const Lock lock = lockState();
  return capture_;
}

void Stream::setCapture(std::shared_ptr<Capture> capture) {
  const Lock lock = lockState();
  capture_.swap(capture);
  std::erase(scheduler.capturing, shared_from_this());
  if (capture_) scheduler.capturing.push_back(shared_from_this());
}

bool isReached(const Stream::Point& point) {
  Lock lock = lockState();
  const bool reached = Scheduler::isReached(point);
  lock.unlock();
  revealFault();
  return reached;
}

void waitFor(const Stream::Point& point) {
  Lock lock = lockState();
  scheduler.waitFor(lock, {point});
  lock.unlock();
  revealFault();
}

void synchronizeDevice() {
  drainDevice();
  revealFault();
}

void drainDevice() {
  Lock lock = lockState();
  scheduler.waitFor(lock, scheduler.workBefore(nullptr));
}

void forbidCaptures() {
  Lock lock = lockState();
  scheduler.forbidCaptures(lock, cudaErrorStreamCaptureUnsupported, [](const Stream&) { return true; });
}

}  // namespace rewarp::cudart
