#pragma once

#include <type_traits>

#include "cudart/api.h"

namespace rewarp::cudart {

/// Ends the API call in progress, which returns `status`.
[[noreturn]] void fail(cudaError_t status);

inline void require(bool condition, cudaError_t status = cudaErrorInvalidValue) {
  if (!condition) fail(status);
}

/// What a caller's pointer refers to. Fails if it is null.
template <typename T>
T& deref(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// Makes the exception being handled this thread's last error. A rewarp::Error is also printed.
cudaError_t noteException() noexcept;

/// Runs the body of an API call that works even after a kernel's fault. A body that returns a status, such as
/// cudaErrorNotReady, leaves the last error alone.
template <typename Body>
cudaError_t guardQuery(const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return cudaSuccess;
    } else {
      return body();
    }
  } catch (...) {
    return noteException();
  }
}

/// Fails with a kernel's fault that some call has already returned.
void requireNoStickyError();

/// Runs the body of any other API call: `return guard([&] { ... });`
template <typename Body>
cudaError_t guard(const Body& body) noexcept {
  return guardQuery([&] {
    requireNoStickyError();
    return body();
  });
}

/// Keeps the exception being handled as the device's fault, unless it has one. No work runs from then on.
void noteFault() noexcept;
/// cudaSuccess if there is none.
cudaError_t currentFault();
/// Clears the fault, and this thread's last error.
void forgetErrors();
/// For a call that synchronises: fails with the device's fault, which is sticky from then on.
void revealFault();

}  // namespace rewarp::cudart
