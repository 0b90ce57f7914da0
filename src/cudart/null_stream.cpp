#include "cudart/null_stream.h"

#include <utility>

namespace rewarp::cudart {
namespace {

thread_local bool isPerThread = false;

template <auto call, typename Result, typename... Parameters>
Result callPerThread(Parameters... arguments) {
  const bool outer = std::exchange(isPerThread, true);
  const Result result = call(arguments...);
  isPerThread = outer;
  return result;
}

}  // namespace

cudaStream_t resolveNull(cudaStream_t handle) {
  if (handle != nullptr) return handle;
  return isPerThread ? cudaStreamPerThread : cudaStreamLegacy;
}

}  // namespace rewarp::cudart

// A template's instance cannot have a C name, so each twin is an indirect function that resolves to one.
#define __REWARP_STREAM_CALL(name)                                                              \
  extern "C" decltype(&(name)) resolve_##name() { return rewarp::cudart::callPerThread<name>; } \
  extern "C" [[gnu::visibility("default"), gnu::ifunc("resolve_" #name)]] decltype(name) name##_ptsz;
#include <detail/host_stream_calls.def>
