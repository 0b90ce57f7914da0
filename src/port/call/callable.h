#pragma once

#include <tvm/ffi/c_api.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "port/call/signature.h"
#include "runtime/backend.h"
#include "runtime/globals.h"

namespace rewarp::port {

/// A kernel with its variables, which any number of threads may call on their own memory. Each call is checked by the
/// signature, and returns when the launch has finished.
class Callable {
 public:
  /// `binding` must outlive this.
  Callable(const Binding& binding, std::unique_ptr<runtime::Pipeline> pipeline);
  ~Callable();

  const Signature& signature() const { return signature_; }

  void call(std::span<const CallValue> positional, std::span<const Keyword> keywords);
  /// With an argument for each of Signature::packedSlots.
  void callPacked(const TVMFFIAny* arguments, int32_t count);
  /// With the address of each of those: of a pointer to a DLTensor, or of a scalar of its `plainTypeOf`.
  void callPlain(const void* const* addresses);

  /// All that a call does after its checks.
  void launch(const CheckedCall& checked);

 private:
  struct Frame;
  class Lease;

  void launch(Frame& frame, const CheckedCall& checked);

  const Binding& binding_;
  Signature signature_;
  runtime::Globals globals_;
  std::unique_ptr<runtime::Pipeline> pipeline_;
  std::mutex variables_;
  std::atomic<Frame*> spare_ = nullptr;  ///< Owned. The next call takes it, and so allocates nothing.
};

/// The type in which C passes a scalar: it lacks the narrow floats.
inline DataType plainTypeOf(DataType type) { return isFloat(type) && sizeOf(type) < 4 ? DataType::Float32 : type; }

}  // namespace rewarp::port
