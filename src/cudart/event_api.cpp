#include <chrono>

#include "cudart/state.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

using Clock = std::chrono::steady_clock;

/// What one cudaEventRecord leaves. Whoever waits for it is not affected by the next.
struct Record {
  Stream::Point point;
  std::shared_ptr<Clock::time_point> time;  ///< Written by the stream, on reaching `point`.
  std::shared_ptr<CapturedEvent> captured;
};

class Event {
 public:
  explicit Event(unsigned flags) : flags(flags) {}

  Record last() const {
    const auto lock = lockState();
    return last_;
  }

  /// For the host, which can learn nothing of an event in a capture.
  Record lastRun() const {
    Record record = last();
    if (record.captured) record.captured->invalidate();
    require(!record.captured, cudaErrorCapturedEvent);
    return record;
  }

  void set(Record record) {
    const auto lock = lockState();
    std::swap(last_, record);
  }

  const unsigned flags;

 private:
  Record last_;
};

Handles<cudaEvent_t, Event> events;

}  // namespace
}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return guard([&] {
    require(event != nullptr && flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
    *event = events.add(std::make_shared<Event>(flags));
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return guard([&] { events.remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return guard([&] {
    require(flags <= cudaEventRecordExternal);
    const std::shared_ptr<Event> target = events.at(event);
    const std::shared_ptr<Stream> source = Stream::of(stream);
    const std::shared_ptr<Capture> capture = source->capture();
    require(flags == cudaEventRecordDefault || capture, cudaErrorIllegalState);
    if (flags == cudaEventRecordExternal) return capture->recordExternal(event);
    if (capture) return target->set({.captured = capture->recordEvent()});
    const auto time = std::make_shared<Clock::time_point>();
    target->set({source->submit(HostCall{.function = [time] { *time = Clock::now(); }, .mayWait = false}), time});
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return guard([&] { return isReached(events.at(event)->lastRun().point) ? cudaSuccess : cudaErrorNotReady; });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return guard([&] { waitFor(events.at(event)->lastRun().point); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return guard([&] {
    const auto timed = [](cudaEvent_t handle) {
      const std::shared_ptr<Event> event = events.at(handle);
      Record record = event->lastRun();
      require(record.time && (event->flags & cudaEventDisableTiming) == 0, cudaErrorInvalidResourceHandle);
      return record;
    };
    float& result = deref(milliseconds);
    const Record first = timed(start);
    const Record second = timed(end);
    if (!isReached(first.point) || !isReached(second.point)) return cudaErrorNotReady;
    result = std::chrono::duration<float, std::milli>(*second.time - *first.time).count();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return guard([&] {
    require(flags <= cudaEventWaitExternal);
    const std::shared_ptr<Stream> waiter = Stream::of(stream);
    const Record record = events.at(event)->last();
    const std::shared_ptr<Capture> capture = waiter->capture();
    require(flags == cudaEventWaitDefault || capture, cudaErrorIllegalState);
    if (flags == cudaEventWaitExternal) return capture->awaitExternal(event);
    if (record.captured) return record.captured->awaitIn(*waiter);
    if (!record.point.stream) return;
    if (capture) {
      capture->invalidate();
      fail(cudaErrorStreamCaptureIsolation);
    }
    waiter->submit(HostCall{.function = [] {}, .mayWait = false}, {record.point});
  });
}
