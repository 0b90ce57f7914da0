#include "library/stream_work.h"

#include <cuda_runtime_api.h>

#include <cstdio>
#include <memory>

#include "backend/cpu/worker_pool.h"
#include "support/diagnostic.h"

namespace rewarp::library {
namespace {

using Work = std::function<void()>;

void run(void* work) { (*static_cast<Work*>(work))(); }

void runAndDelete(void* work) { (*std::unique_ptr<Work>(static_cast<Work*>(work)))(); }

}  // namespace

bool canRun() {
  try {
    cpu::WorkerPool::shared();
    return true;
  } catch (const Error& error) {
    std::fprintf(stderr, "rewarp: %s\n", error.what());
    return false;
  }
}

bool enqueue(cudaStream_t stream, Work work) {
  cudaStreamCaptureStatus capture;
  if (cudaStreamIsCapturing(stream, &capture) != cudaSuccess) return false;
  // A graph runs its work any number of times, and its copies outlive it, so captured work is kept for good.
  const cudaHostFn_t function = capture == cudaStreamCaptureStatusNone ? runAndDelete : run;
  // The runtime may report a failure after the work has run, so it alone may delete the work.
  return cudaLaunchHostFunc(stream, function, new Work(std::move(work))) == cudaSuccess;
}

}  // namespace rewarp::library
