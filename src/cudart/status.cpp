#include "cudart/status.h"

#include <atomic>
#include <new>
#include <utility>

#include "cudart/output.h"
#include "cudart/state.h"

namespace rewarp::cudart {
namespace {

struct Refusal {
  cudaError_t status;
};

thread_local cudaError_t lastError = cudaSuccess;
std::atomic<cudaError_t> fault = cudaSuccess;
std::atomic<cudaError_t> sticky = cudaSuccess;

const OnReset kOnReset(forgetErrors);

cudaError_t statusOfFault(const Diagnostic& diagnostic) {
  const std::string& code = diagnostic.code;
  if (code == "out_of_bounds") return cudaErrorIllegalAddress;
  if (code == "misaligned_access") return cudaErrorMisalignedAddress;
  if (code == "deadlock" || code == "timeout") return cudaErrorLaunchTimeout;
  // A bare trap has the code of an assertion.
  if (code == "assertion_failed" && diagnostic.message.find("assertion `") != std::string::npos) return cudaErrorAssert;
  return cudaErrorLaunchFailure;
}

cudaError_t statusOf(const Error& error) {
  switch (error.failure()) {
    case Failure::KernelFault: return statusOfFault(error.diagnostics().front());
    case Failure::BadInput: return cudaErrorInitializationError;
    case Failure::Unsupported: return cudaErrorNotSupported;
    case Failure::Internal: break;
  }
  return cudaErrorUnknown;
}

cudaError_t reportException() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const std::bad_alloc&) {
    return cudaErrorMemoryAllocation;
  } catch (const Error& error) {
    report(error);
    return statusOf(error);
  } catch (const std::exception& error) {
    report(Error(Failure::Internal, Diagnostic{.code = "internal_error", .message = error.what()}));
    return cudaErrorUnknown;
  }
}

}  // namespace

void fail(cudaError_t status) { throw Refusal{status}; }

cudaError_t noteException() noexcept { return lastError = reportException(); }

void requireNoStickyError() { require(sticky == cudaSuccess, sticky); }

void noteFault() noexcept {
  cudaError_t none = cudaSuccess;
  fault.compare_exchange_strong(none, reportException());
}

cudaError_t currentFault() { return fault; }

void forgetErrors() {
  fault = cudaSuccess;
  sticky = cudaSuccess;
  lastError = cudaSuccess;
}

void revealFault() {
  flushOutput();
  if (const cudaError_t status = fault; status != cudaSuccess) fail(sticky = status);
}

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaPeekAtLastError() { return sticky != cudaSuccess ? sticky.load() : lastError; }

cudaError_t cudaGetLastError() {
  const cudaError_t status = cudaPeekAtLastError();
  lastError = cudaSuccess;
  return status;
}
