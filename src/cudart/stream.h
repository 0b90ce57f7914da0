#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "cudart/work.h"

namespace rewarp::cudart {

class Stream;

/// What an event holds when it was last recorded in a capturing stream.
class CapturedEvent {
 public:
  virtual ~CapturedEvent() = default;

  /// cudaStreamWaitEvent, for a stream that may or may not be capturing.
  virtual void awaitIn(Stream& stream) = 0;
  /// The host asked about the event, which a capture forbids.
  virtual void invalidate() = 0;
};

/// Takes the place of a stream's queue while the stream is captured. It is called without the state's lock.
class Capture {
 public:
  virtual ~Capture() = default;

  virtual void add(Work work) = 0;
  virtual std::shared_ptr<CapturedEvent> recordEvent() = 0;
  /// These add nodes, for an event that is used outside the graph.
  virtual void recordExternal(cudaEvent_t event) = 0;
  virtual void awaitExternal(cudaEvent_t event) = 0;
  /// cudaMallocAsync and cudaFreeAsync.
  virtual void* allocate(size_t size) = 0;
  virtual void free(void* start) = 0;
  /// The program did what a capture forbids, such as synchronising. That call fails by itself.
  virtual void invalidate() = 0;
  /// The stream is being destroyed. If it began the capture, that is given up.
  virtual void leave() = 0;
};

/// Work in order. Work that cannot wait runs on the thread that submits it, if all that it follows has finished. Any
/// other runs on a thread of the stream's own. Any number of threads may share a stream.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  /// The moment when a stream has finished its first `count` tasks.
  struct Point {
    std::shared_ptr<Stream> stream;
    uint64_t count = 0;
  };

  Stream(unsigned flags, int priority) : flags(flags), priority(priority) {}

  /// Takes null and CUDA's special handles too. Fails for a handle that is not live.
  static std::shared_ptr<Stream> of(cudaStream_t handle);
  static const std::shared_ptr<Stream>& legacy();
  bool isLegacy() const;

  /// Runs `work` after this stream's earlier work and `after`, or hands it to the capture.
  Point submit(Work work, std::vector<Point> after = {});
  /// Submits a copy as cudaMemcpy does, or with `async` as cudaMemcpyAsync: it has ended on return if CUDA's has.
  void copy(const Copy& copy, bool async);

  /// These reveal a fault, and fail in a capture.
  void synchronize();
  bool isIdle();

  /// Null unless it is being captured.
  std::shared_ptr<Capture> capture() const;
  void setCapture(std::shared_ptr<Capture> capture);

  const unsigned flags;
  const int priority;

 private:
  friend class Scheduler;

  struct Task {
    Work work;
    std::vector<Point> after;
  };

  uint64_t submitted_ = 0;
  uint64_t finished_ = 0;
  std::deque<Task> queue_;
  bool hasThread_ = false;
  std::shared_ptr<Capture> capture_;
};

/// These reveal a fault.
bool isReached(const Stream::Point& point);
void waitFor(const Stream::Point& point);
void synchronizeDevice();

/// Waits for all work, whether or not it fails.
void drainDevice();
/// For a call that no capture allows: invalidates them all, and fails if there is any.
void forbidCaptures();

}  // namespace rewarp::cudart
