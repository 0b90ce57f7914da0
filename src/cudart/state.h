#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "cudart/status.h"

namespace rewarp::cudart {

/// Takes the one lock of the runtime's tables, which is also held across a fork. It is not recursive, and is never held
/// while work runs.
[[nodiscard]] std::unique_lock<std::mutex> lockState();

/// Has every cudaDeviceReset call `action`, on an idle device and without the lock. For objects at namespace scope.
struct OnReset {
  explicit OnReset(std::function<void()> action);
};

void resetState();

/// The live objects behind one type of opaque handle, for use at namespace scope. No handle is given out twice, so a
/// stale one is an error. A reset of the device drops them all.
template <typename Handle, typename Object>
class Handles {
 public:
  Handle add(std::shared_ptr<Object> object) {
    const auto lock = lockState();
    const auto handle = reinterpret_cast<Handle>(last_ += kStep);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  /// Null for a handle that is not live.
  std::shared_ptr<Object> find(Handle handle) const {
    const auto lock = lockState();
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }

  std::shared_ptr<Object> at(Handle handle, cudaError_t otherwise = cudaErrorInvalidResourceHandle) const {
    std::shared_ptr<Object> object = find(handle);
    require(object != nullptr, otherwise);
    return object;
  }

  std::shared_ptr<Object> remove(Handle handle, cudaError_t otherwise = cudaErrorInvalidResourceHandle) {
    const auto lock = lockState();
    auto node = objects_.extract(handle);
    require(!node.empty(), otherwise);
    return std::move(node.mapped());
  }

 private:
  /// Keeps handles clear of CUDA's special ones, such as cudaStreamLegacy.
  static constexpr uintptr_t kStep = 16;

  void clear() {
    // Objects die after the lock is released.
    decltype(objects_) dropped;
    const auto lock = lockState();
    dropped.swap(objects_);
  }

  std::unordered_map<Handle, std::shared_ptr<Object>> objects_;
  uintptr_t last_ = 0;
  OnReset onReset_{[this] { clear(); }};
};

}  // namespace rewarp::cudart
