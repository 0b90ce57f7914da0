#pragma once

#include <cublas_v2.h>

#include <functional>

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointerMode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t mathMode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomicsMode = CUBLAS_ATOMICS_NOT_ALLOWED;
};

/// Defines the routine cublasNAME as an instance of a function template. The loader binds one to the other, so no
/// wrapper repeats the parameters, and the compiler checks them against the public header's.
#define REWARP_EXPORT(name, ...)                                                   \
  extern "C" decltype(&cublas##name) rewarpResolve##name() { return __VA_ARGS__; } \
  extern "C" __attribute__((ifunc("rewarpResolve" #name))) decltype(cublas##name) cublas##name;

namespace rewarp::cublas {

/// An alpha or a beta. One on the host is read at the call, and one on the device when the work runs.
template <class T>
class Scalar {
 public:
  Scalar(cublasHandle_t handle, const T* pointer) {
    if (handle == nullptr || pointer == nullptr) return;
    if (handle->pointerMode == CUBLAS_POINTER_MODE_DEVICE) {
      onDevice_ = pointer;
    } else {
      value_ = *pointer;
    }
  }

  const T& operator*() const { return onDevice_ != nullptr ? *onDevice_ : value_; }

 private:
  T value_{};
  const T* onDevice_ = nullptr;
};

/// The status of a call before it does anything.
cublasStatus_t check(const void* handle, bool valid);

using Work = std::function<void()>;

/// Runs the work in its turn on the handle's stream, if there is a handle and the call's arguments are `valid`.
cublasStatus_t enqueue(cublasHandle_t handle, bool valid, Work work);

/// The same for work that writes through a scalar's pointer. If that is the host's, the work ends before this returns.
cublasStatus_t enqueueForResult(cublasHandle_t handle, bool valid, Work work);

}  // namespace rewarp::cublas
