#include <algorithm>

#include "cudart/device.h"
#include "cudart/null_stream.h"
#include "cudart/state.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

Handles<cudaStream_t, Stream> streams;
thread_local cudaStream_t perThread = nullptr;

}  // namespace

std::shared_ptr<Stream> Stream::of(cudaStream_t handle) {
  handle = resolveNull(handle);
  if (handle == cudaStreamLegacy) return legacy();
  if (handle != cudaStreamPerThread) return streams.at(handle);
  if (!streams.find(perThread)) perThread = streams.add(std::make_shared<Stream>(cudaStreamDefault, 0));
  return streams.at(perThread);
}

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return guard([&] {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = streams.add(std::make_shared<Stream>(flags, std::clamp(priority, kGreatestPriority, 0)));
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return guard([&] {
    const std::shared_ptr<Stream> removed = streams.remove(stream);
    if (const std::shared_ptr<Capture> capture = removed->capture()) capture->leave();
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return guard([&] { deref(flags) = Stream::of(stream)->flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return guard([&] { deref(priority) = Stream::of(stream)->priority; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return guard([&] {
    Stream::of(stream);
    stream = resolveNull(stream);
    deref(id) = reinterpret_cast<uintptr_t>(stream == cudaStreamPerThread ? perThread : stream);
  });
}

// The attributes that a stream may have are hints.
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue* value) {
  return guard([&] {
    Stream::of(stream);
    require(value != nullptr && (attribute == cudaLaunchAttributeAccessPolicyWindow ||
                                 attribute == cudaLaunchAttributeSynchronizationPolicy));
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return guard([&] { return Stream::of(stream)->isIdle() ? cudaSuccess : cudaErrorNotReady; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return guard([&] { Stream::of(stream)->synchronize(); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* userData, unsigned flags) {
  return guard([&] {
    require(callback != nullptr && flags == 0);
    const std::shared_ptr<Stream> target = Stream::of(stream);
    if (const std::shared_ptr<Capture> capture = target->capture()) {
      capture->invalidate();
      fail(cudaErrorStreamCaptureUnsupported);
    }
    target->submit(HostCall{.function = [=] { callback(stream, currentFault(), userData); }, .runsAfterFault = true});
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* userData) {
  return guard([&] {
    require(function != nullptr);
    Stream::of(stream)->submit(HostCall{HostFunction{{function, userData}}});
  });
}
