#pragma once

#include <c10/core/DeviceGuard.h>
#include <c10/core/Stream.h>
#include <c10/cuda/CUDAFunctions.h>

#include <array>
#include <ostream>
#include <tuple>

namespace c10::cuda {

/// Its id is the runtime's handle.
class CUDAStream {
 public:
  enum Unchecked { UNCHECKED };

  explicit CUDAStream(Stream stream) : stream_(stream) {}
  explicit CUDAStream(Unchecked, Stream stream) : stream_(stream) {}

  cudaStream_t stream() const { return reinterpret_cast<cudaStream_t>(id()); }
  Stream unwrap() const { return stream_; }
  operator cudaStream_t() const { return stream(); }
  operator Stream() const { return stream_; }
  bool operator==(const CUDAStream& other) const noexcept { return id() == other.id(); }
  bool operator!=(const CUDAStream& other) const noexcept { return id() != other.id(); }

  StreamId id() const { return stream_.id(); }
  Device device() const { return kCUDA; }
  DeviceType device_type() const { return kCUDA; }
  DeviceIndex device_index() const { return 0; }

  bool query() const { return cudaStreamQuery(stream()) == cudaSuccess; }
  void synchronize() const { stream_synchronize(stream()); }

  int priority() const {
    int priority = 0;
    C10_CUDA_CHECK(cudaStreamGetPriority(stream(), &priority));
    return priority;
  }

  static std::tuple<int, int> priority_range() {
    int least = 0, greatest = 0;
    C10_CUDA_CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    return {least, greatest};
  }

  StreamData3 pack3() const { return stream_.pack3(); }
  static CUDAStream unpack3(StreamId id, DeviceIndex, DeviceType) {
    return CUDAStream(Stream(Stream::UNSAFE, kCUDA, id));
  }

 private:
  Stream stream_;
};

inline CUDAStream getStreamFromExternal(cudaStream_t stream, DeviceIndex) {
  return CUDAStream::unpack3(reinterpret_cast<StreamId>(stream), 0, kCUDA);
}

namespace detail {
inline cudaStream_t& currentStream() {
  static thread_local cudaStream_t stream = nullptr;
  return stream;
}
}  // namespace detail

inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) { return getStreamFromExternal(nullptr, 0); }
inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) { return getStreamFromExternal(detail::currentStream(), 0); }
inline void setCurrentCUDAStream(CUDAStream stream) { detail::currentStream() = stream; }

/// Work ends before its call returns, so a priority changes nothing.
inline CUDAStream getStreamFromPool(int /*priority*/ = 0, DeviceIndex = -1) {
  static thread_local std::array<cudaStream_t, 32> pool{};
  static thread_local size_t next = 0;
  cudaStream_t& stream = pool[next++ % pool.size()];
  if (stream == nullptr) C10_CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return getStreamFromExternal(stream, 0);
}

inline std::ostream& operator<<(std::ostream& out, const CUDAStream& stream) {
  return out << "stream " << stream.id() << " on device cuda:0";
}

}  // namespace c10::cuda

template <>
struct std::hash<c10::cuda::CUDAStream> {
  size_t operator()(c10::cuda::CUDAStream stream) const noexcept { return stream.id(); }
};
