#pragma once

#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include <memory>
#include <optional>
#include <type_traits>

namespace c10::cuda {

/// The runtime's event is made when it is first recorded.
class CUDAEvent {
 public:
  CUDAEvent(unsigned flags = cudaEventDisableTiming) noexcept : flags_(flags) {}

  cudaEvent_t event() const { return event_.get(); }
  operator cudaEvent_t() const { return event(); }
  bool isCreated() const { return event_ != nullptr; }
  DeviceIndex device_index() const { return isCreated() ? 0 : -1; }
  std::optional<Device> device() const { return isCreated() ? std::optional<Device>(kCUDA) : std::nullopt; }

  void record(const CUDAStream& stream = getCurrentCUDAStream()) {
    if (!isCreated()) {
      cudaEvent_t created = nullptr;
      C10_CUDA_CHECK(cudaEventCreateWithFlags(&created, flags_));
      event_.reset(created);
    }
    C10_CUDA_CHECK(cudaEventRecord(event(), stream));
  }

  void recordOnce(const CUDAStream& stream) {
    if (!isCreated()) record(stream);
  }

  void block(const CUDAStream& stream) {
    if (isCreated()) C10_CUDA_CHECK(cudaStreamWaitEvent(stream, event(), 0));
  }

  bool query() const { return !isCreated() || cudaEventQuery(event()) == cudaSuccess; }

  void synchronize() const {
    if (isCreated()) C10_CUDA_CHECK(cudaEventSynchronize(event()));
  }

  float elapsed_time(const CUDAEvent& end) const {
    float milliseconds = 0;
    C10_CUDA_CHECK(cudaEventElapsedTime(&milliseconds, event(), end.event()));
    return milliseconds;
  }

 private:
  struct Destroy {
    void operator()(cudaEvent_t event) const { static_cast<void>(cudaEventDestroy(event)); }
  };

  unsigned flags_;
  std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Destroy> event_;
};

}  // namespace c10::cuda
