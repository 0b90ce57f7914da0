#pragma once

#include <memory>
#include <vector>

#include "api/check_call.h"

namespace rewarp::api {

/// A call whose arguments are where its kernel needs them. Its three steps may each be on another thread.
class StagedCall {
 public:
  /// Uploads.
  StagedCall(const Pipeline::State& pipeline, CheckedCall call);

  void run();
  /// Downloads.
  Report finish();

  const CheckedCall& call() const { return call_; }
  /// Whether `next` uses memory that this call has yet to bring up to date.
  bool feeds(const CheckedCall& next) const;

 private:
  void bindResident(size_t index);
  void uploadArrays(std::vector<size_t> indices);
  void uploadTogether(std::span<const size_t> indices, std::span<std::byte> whole);
  /// Each binding from its slot's start on.
  std::vector<Binding> pointedTo() const;

  const Pipeline::State& pipeline_;
  CheckedCall call_;
  std::vector<std::unique_ptr<DeviceMemory>> allocations_;
  std::vector<Binding> bindings_;
  Report report_;
};

}  // namespace rewarp::api
